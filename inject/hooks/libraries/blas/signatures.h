// Fails to compile unless each row of routines.def has the signature in NVIDIA's header. That
// declares the routines for half and bf16 to C++ alone, so a test includes this file for those.
#ifndef FIRSTNAN_INJECT_HOOKS_LIBRARIES_BLAS_SIGNATURES_H
#define FIRSTNAN_INJECT_HOOKS_LIBRARIES_BLAS_SIGNATURES_H

#include <assert.h>
#include <cublas_v2.h>

#include "inject/hooks/libraries/blas/vocabulary.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define CHECK_TYPES(Element, Real, Size, symbol, ...)                                              \
    {                                                                                              \
        typedef Element T __attribute__((unused));                                                 \
        typedef Real R __attribute__((unused));                                                    \
        typedef Size Int __attribute__((unused));                                                  \
        static_assert(HAS_TYPE(symbol, cublasStatus_t(cublasHandle_t, __VA_ARGS__)), #symbol);     \
    }

#ifdef __cplusplus
#include <type_traits>
#define HAS_TYPE(symbol, Type) std::is_same<decltype(symbol), Type>::value
#define IN_C(...)
#define IN_CXX CHECK_TYPES
#else
#define HAS_TYPE(symbol, Type) __builtin_types_compatible_p(__typeof__(symbol), Type)
#define IN_C CHECK_TYPES
#define IN_CXX(...)
#endif
// NOLINTEND(bugprone-macro-parentheses)

#define CHECK_S(...) IN_C(float, float, __VA_ARGS__)
#define CHECK_D(...) IN_C(double, double, __VA_ARGS__)
#define CHECK_C(...) IN_C(cuComplex, float, __VA_ARGS__)
#define CHECK_Z(...) IN_C(cuDoubleComplex, double, __VA_ARGS__)
#define CHECK_H(...) IN_CXX(__half, float, __VA_ARGS__)
#define CHECK_T(...) IN_CXX(__nv_bfloat16, float, __VA_ARGS__)
#define CHECK_LETTER(letter, prefix, Size, name, ...)                                              \
    CHECK_##letter(Size, cublas##prefix##name, __VA_ARGS__)

#define CHECKING_SIGNATURES
#define PARAMETER(Type, role, member, name) Type
#define ROUTINE_32(LETTERS, name, suffix, shapes, ...)                                             \
    LETTERS(CHECK_LETTER, int, name##suffix, __VA_ARGS__)
#define ROUTINE(LETTERS, name, suffix, shapes, ...)                                                \
    LETTERS(CHECK_LETTER, int, name##suffix, __VA_ARGS__)                                          \
    LETTERS(CHECK_LETTER, int64_t, name##suffix##_64, __VA_ARGS__)

static inline void check_blas_signatures(void) {
#include "inject/hooks/libraries/blas/routines.def"
}

#undef CHECKING_SIGNATURES
#undef PARAMETER
#undef ROUTINE_32
#undef ROUTINE

#endif
