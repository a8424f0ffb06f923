#include "inject/hooks/libraries/blas/shapes.h"

#include <sys/param.h>

#include "inject/hooks/libraries/blas/names.h"
#include "inject/hooks/libraries/blas/storage.h"

static void reads(Op *op, Part part) {
    op_add_typed_input(op, part.type, part.tensor);
}

static void writes(Op *op, Part part) {
    op_add_typed_output(op, part.type, part.tensor);
}

static void updates(Op *op, Part part) {
    reads(op, part);
    writes(op, part);
}

// An operand that is multiplied by zero is not read, and may hold anything.
static void reads_times(Op *op, const BlasCall *call, const BlasArray *factor, Part part) {
    if (!scalar_is_zero(blas_scalar(call, factor))) {
        reads(op, part);
    }
}

static void reads_times_alpha(Op *op, const BlasCall *call, Part first, Part second) {
    reads_times(op, call, &call->alpha, first);
    reads_times(op, call, &call->alpha, second);
}

// result = alpha first second + beta result
static void multiplies(Op *op, const BlasCall *call, Part first, Part second, Part result) {
    reads_times_alpha(op, call, first, second);
    reads_times(op, call, &call->beta, result);
    writes(op, result);
}

static Part x_of(const BlasCall *call) {
    return part_vector(call, &call->x, call->n);
}

static Part y_of(const BlasCall *call) {
    return part_vector(call, &call->y, call->n);
}

// Routines with only one vector take it to be empty unless its increment is positive.
static Part lone_x_of(const BlasCall *call) {
    return part_vector(call, &call->x, call->x.step > 0 ? call->n : 0);
}

static Part m_by_n(const BlasCall *call, const BlasArray *array) {
    return part_matrix(call, array, call->m, call->n);
}

static Part n_by_n(const BlasCall *call, const BlasArray *array) {
    return part_matrix(call, array, call->n, call->n);
}

// Level 1

void shapes_nrm2(Op *op, const BlasCall *call) {
    reads(op, lone_x_of(call));
    writes(op, part_scalar(call, &call->result));
}

void shapes_dot(Op *op, const BlasCall *call) {
    reads(op, x_of(call));
    reads(op, y_of(call));
    writes(op, part_scalar(call, &call->result));
}

void shapes_scal(Op *op, const BlasCall *call) {
    updates(op, lone_x_of(call));
}

void shapes_axpy(Op *op, const BlasCall *call) {
    reads_times(op, call, &call->alpha, x_of(call));
    updates(op, y_of(call));
}

void shapes_copy(Op *op, const BlasCall *call) {
    reads(op, x_of(call));
    writes(op, y_of(call));
}

void shapes_swap(Op *op, const BlasCall *call) {
    updates(op, x_of(call));
    updates(op, y_of(call));
}

// The rotation parameter is left out, since a flag among its entries decides which of them are set.
void shapes_rotm(Op *op, const BlasCall *call) {
    shapes_swap(op, call);
    op->has_unseen_inputs = true;
}

// In host pointer mode, rotg does no work on the GPU. The complex forms leave b as it was.
void shapes_rotg(Op *op, const BlasCall *call) {
    if (call->scalars_on_host) {
        return;
    }
    updates(op, part_scalar(call, &call->x));
    (call->y.type == call->c.type ? updates : reads)(op, part_scalar(call, &call->y));
    writes(op, part_scalar(call, &call->c));
    writes(op, part_scalar(call, &call->s));
}

// Level 2

// Unlike a GEMM, it leaves y alone when there is nothing to add up.
static void multiplies_vector(Op *op, const BlasCall *call, Part a) {
    bool is_plain = call->transa == CUBLAS_OP_N;
    if (call->m > 0 && call->n > 0) {
        multiplies(op, call, a, part_vector(call, &call->x, is_plain ? call->n : call->m),
                   part_vector(call, &call->y, is_plain ? call->m : call->n));
    }
}

void shapes_gemv(Op *op, const BlasCall *call) {
    multiplies_vector(op, call, m_by_n(call, &call->A));
}

void shapes_gbmv(Op *op, const BlasCall *call) {
    multiplies_vector(op, call, part_band(call, &call->A));
}

void shapes_symv(Op *op, const BlasCall *call) {
    multiplies(op, call, part_triangle(call, &call->A, call->n), x_of(call), y_of(call));
}

void shapes_sbmv(Op *op, const BlasCall *call) {
    multiplies(op, call, part_banded_triangle(call, &call->A), x_of(call), y_of(call));
}

void shapes_spmv(Op *op, const BlasCall *call) {
    multiplies(op, call, part_packed_triangle(call, &call->A), x_of(call), y_of(call));
}

void shapes_trmv(Op *op, const BlasCall *call) {
    reads(op, part_triangle(call, &call->A, call->n));
    updates(op, x_of(call));
}

void shapes_tbmv(Op *op, const BlasCall *call) {
    reads(op, part_banded_triangle(call, &call->A));
    updates(op, x_of(call));
}

// A packed unit diagonal may hold anything, and no Tensor can leave it out.
void shapes_tpmv(Op *op, const BlasCall *call) {
    if (call->diag == CUBLAS_DIAG_UNIT) {
        op->has_unseen_inputs = true;
    } else {
        reads(op, part_packed_triangle(call, &call->A));
    }
    updates(op, x_of(call));
}

void shapes_ger(Op *op, const BlasCall *call) {
    reads_times_alpha(op, call, part_vector(call, &call->x, call->m), y_of(call));
    updates(op, m_by_n(call, &call->A));
}

void shapes_syr(Op *op, const BlasCall *call) {
    reads_times_alpha(op, call, x_of(call), y_of(call));
    updates(op, part_triangle(call, &call->A, call->n));
}

void shapes_spr(Op *op, const BlasCall *call) {
    reads_times_alpha(op, call, x_of(call), y_of(call));
    updates(op, part_packed_triangle(call, &call->A));
}

// Level 3

void shapes_gemm(Op *op, const BlasCall *call) {
    multiplies(op, call, part_operated(call, &call->A, call->transa, call->m, call->k),
               part_operated(call, &call->B, call->transb, call->k, call->n),
               m_by_n(call, &call->C));
}

static int64_t entry(const BlasCall *call, const void *sizes, int64_t group) {
    return call->is_wide ? ((const int64_t *)sizes)[group] : ((const int *)sizes)[group];
}

void shapes_grouped_gemm(Op *op, const BlasCall *call) {
    const BlasGroups *groups = &call->groups;
    BlasCall one = *call;
    for (int64_t group = 0; group < call->group_count; group++) {
        one.transa = groups->transa[group];
        one.transb = groups->transb[group];
        if (!blas_operation_is_known(one.transa) || !blas_operation_is_known(one.transb)) {
            op_mark_unchecked(op, UNKNOWN_MODE);
            return;
        }
        one.m = entry(call, groups->m, group);
        one.n = entry(call, groups->n, group);
        one.k = entry(call, groups->k, group);
        one.A.step = entry(call, groups->lda, group);
        one.B.step = entry(call, groups->ldb, group);
        one.C.step = entry(call, groups->ldc, group);
        one.batches = entry(call, groups->sizes, group);
        shapes_gemm(op, &one);
        one.A.data += one.batches * sizeof(void *);
        one.B.data += one.batches * sizeof(void *);
        one.C.data += one.batches * sizeof(void *);
        one.alpha.data += data_type_bytes(one.alpha.type);
        one.beta.data += data_type_bytes(one.beta.type);
    }
}

void shapes_syrk(Op *op, const BlasCall *call) {
    multiplies(op, call, part_operated(call, &call->A, call->transa, call->n, call->k),
               part_operated(call, &call->B, call->transa, call->n, call->k),
               part_triangle(call, &call->C, call->n));
}

static int64_t order_by_side(const BlasCall *call) {
    return call->side == CUBLAS_SIDE_LEFT ? call->m : call->n;
}

void shapes_symm(Op *op, const BlasCall *call) {
    multiplies(op, call, part_triangle(call, &call->A, order_by_side(call)), m_by_n(call, &call->B),
               m_by_n(call, &call->C));
}

static void applies_triangle(Op *op, const BlasCall *call, const BlasArray *result) {
    reads_times_alpha(op, call, part_triangle(call, &call->A, order_by_side(call)),
                      m_by_n(call, &call->B));
    writes(op, m_by_n(call, result));
}

void shapes_trsm(Op *op, const BlasCall *call) {
    applies_triangle(op, call, &call->B);
}

void shapes_trmm(Op *op, const BlasCall *call) {
    applies_triangle(op, call, &call->C);
}

// NVIDIA's extensions

void shapes_geam(Op *op, const BlasCall *call) {
    reads_times(op, call, &call->alpha,
                part_operated(call, &call->A, call->transa, call->m, call->n));
    reads_times(op, call, &call->beta,
                part_operated(call, &call->B, call->transb, call->m, call->n));
    writes(op, m_by_n(call, &call->C));
}

void shapes_dgmm(Op *op, const BlasCall *call) {
    reads(op, m_by_n(call, &call->A));
    reads(op, part_vector(call, &call->x, order_by_side(call)));
    writes(op, m_by_n(call, &call->C));
}

void shapes_tpttr(Op *op, const BlasCall *call) {
    reads(op, part_packed_triangle(call, &call->B));
    writes(op, part_triangle(call, &call->A, call->n));
}

void shapes_trttp(Op *op, const BlasCall *call) {
    reads(op, part_triangle(call, &call->A, call->n));
    writes(op, part_packed_triangle(call, &call->B));
}

void shapes_getrf(Op *op, const BlasCall *call) {
    updates(op, n_by_n(call, &call->A));
}

void shapes_getri(Op *op, const BlasCall *call) {
    reads(op, n_by_n(call, &call->A));
    writes(op, n_by_n(call, &call->C));
}

void shapes_getrs(Op *op, const BlasCall *call) {
    reads(op, n_by_n(call, &call->A));
    updates(op, part_matrix(call, &call->B, call->n, call->nrhs));
}

void shapes_geqrf(Op *op, const BlasCall *call) {
    BlasArray tau = call->x;
    tau.step = 1;
    updates(op, m_by_n(call, &call->A));
    writes(op, part_vector(call, &tau, MIN(call->m, call->n)));
}

void shapes_gels(Op *op, const BlasCall *call) {
    updates(op, m_by_n(call, &call->A));
    updates(op, part_matrix(call, &call->C, call->m, call->nrhs));
}
