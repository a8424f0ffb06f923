// The words of routines.def. Whoever includes that file defines
//   PARAMETER(Type, role, member, name)   one parameter, and its member of BlasCall
//   ROUTINE and ROUTINE_32            one row
// A type is written with T for the routine's elements, R for its reals and Int for its sizes.
#ifndef FIRSTNAN_INJECT_HOOKS_LIBRARIES_BLAS_VOCABULARY_H
#define FIRSTNAN_INJECT_HOOKS_LIBRARIES_BLAS_VOCABULARY_H

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and members

// Sets of letters. Each calls EACH with a variant and the prefix of the name.
#define ANY(EACH, ...) EACH(S, , __VA_ARGS__)
#define COMPLEX(EACH, ...) EACH(C, C, __VA_ARGS__)
#define HALF(EACH, ...) EACH(H, H, __VA_ARGS__)
#define SC(EACH, ...) EACH(S, S, __VA_ARGS__) EACH(C, C, __VA_ARGS__)
#define SD(EACH, ...) EACH(S, S, __VA_ARGS__) EACH(D, D, __VA_ARGS__)
#define CZ(EACH, ...) EACH(C, C, __VA_ARGS__) EACH(Z, Z, __VA_ARGS__)
#define SDCZ(...) SD(__VA_ARGS__) CZ(__VA_ARGS__)
#define SDCZH(...) SDCZ(__VA_ARGS__) HALF(__VA_ARGS__)
#define CS_ZD(EACH, ...) EACH(C, Cs, __VA_ARGS__) EACH(Z, Zd, __VA_ARGS__)
#define S_D_SC_DZ(EACH, ...) SD(EACH, __VA_ARGS__) EACH(C, Sc, __VA_ARGS__) EACH(Z, Dz, __VA_ARGS__)
#define HSH_TST(EACH, ...) EACH(H, HSH, __VA_ARGS__) EACH(T, TST, __VA_ARGS__)
#define HSS_TSS(EACH, ...) EACH(H, HSS, __VA_ARGS__) EACH(T, TSS, __VA_ARGS__)
#define INDEX(EACH, ...) EACH(S, Is, __VA_ARGS__) EACH(D, Id, __VA_ARGS__)                         \
                         EACH(C, Ic, __VA_ARGS__) EACH(Z, Iz, __VA_ARGS__)

#define OTHER(Type) PARAMETER(Type, BLAS_OTHER, m, )
#define SIZE(name) PARAMETER(Int, BLAS_SIZE, name, name)
#define STEP(array, name) PARAMETER(Int, BLAS_SIZE, array.step, name)
#define STRIDE(array) PARAMETER(long long, BLAS_STRIDE, array.stride, stride##array)
#define TYPE(array) PARAMETER(cudaDataType, BLAS_TYPE, array, )
#define TRANS(member, name) PARAMETER(cublasOperation_t, BLAS_OPERATION, member, name)
#define UPLO PARAMETER(cublasFillMode_t, BLAS_FILL, uplo, uplo)
#define SIDE PARAMETER(cublasSideMode_t, BLAS_SIDE, side, side)
#define DIAG PARAMETER(cublasDiagType_t, BLAS_DIAGONAL, diag, diag)
#define COMPUTE PARAMETER(cublasComputeType_t, BLAS_COMPUTE, compute_type, )
#define GROUPS(Type, name) PARAMETER(const Type *, BLAS_GROUPS, groups.name, name)

#define ARRAY(Type, flags, member, name) PARAMETER(Type, BLAS_ARRAY | (flags), member, name)
#define IN(name) ARRAY(const T *, 0, name, name)
#define OUT(name) ARRAY(T *, 0, name, name)
#define REAL_OUT(name) ARRAY(R *, BLAS_OF_REALS, name, name)
#define ANY_IN(name) ARRAY(const void *, 0, name, name), TYPE(name)
#define ANY_OUT(name) ARRAY(void *, 0, name, name), TYPE(name)

#define EACH_IN(name) ARRAY(const T *const *, BLAS_INDIRECT, name, name)
#define EACH_OUT(name) ARRAY(T *const *, BLAS_INDIRECT, name, name)
#define EACH_REAL_OUT(name) ARRAY(R *const *, BLAS_INDIRECT | BLAS_OF_REALS, name, name)
#define EACH_ANY_IN(name) ARRAY(const void *const *, BLAS_INDIRECT, name, name), TYPE(name)
#define EACH_ANY_OUT(name) ARRAY(void *const *, BLAS_INDIRECT, name, name), TYPE(name)

#define SCALAR(name) ARRAY(const T *, BLAS_SCALAR, name, name)
#define REAL_SCALAR(name) ARRAY(const R *, BLAS_SCALAR | BLAS_OF_REALS, name, name)
#define ANY_SCALAR(name) ARRAY(const void *, BLAS_SCALAR, name, name)

#define RESULT ARRAY(T *, BLAS_RESULT, result, result)
#define REAL_RESULT ARRAY(R *, BLAS_RESULT | BLAS_OF_REALS, result, result)
#define ANY_RESULT ARRAY(void *, BLAS_RESULT, result, result), TYPE(result)
#define INDEX_RESULT ARRAY(Int *, BLAS_RESULT, result, result)

// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

#endif
