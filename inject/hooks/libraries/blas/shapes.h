// Exactly what each kind of BLAS routine reads and writes. Each serves its Hermitian and batched
// relatives too.
#ifndef FIRSTNAN_INJECT_HOOKS_LIBRARIES_BLAS_SHAPES_H
#define FIRSTNAN_INJECT_HOOKS_LIBRARIES_BLAS_SHAPES_H

#include "inject/hooks/libraries/blas/call.h"

BlasShapes shapes_nrm2, shapes_dot, shapes_scal, shapes_axpy, shapes_copy, shapes_swap, shapes_rotm,
    shapes_rotg;

BlasShapes shapes_gemv, shapes_gbmv, shapes_symv, shapes_sbmv, shapes_spmv, shapes_trmv,
    shapes_tbmv, shapes_tpmv, shapes_ger, shapes_syr, shapes_spr;

BlasShapes shapes_gemm, shapes_grouped_gemm, shapes_syrk, shapes_symm, shapes_trsm, shapes_trmm;

BlasShapes shapes_geam, shapes_dgmm, shapes_tpttr, shapes_trttp, shapes_getrf, shapes_getri,
    shapes_getrs, shapes_geqrf, shapes_gels;

#endif
