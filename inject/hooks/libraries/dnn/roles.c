#include "inject/hooks/libraries/dnn/roles.h"

#include <stddef.h>

#define ROLE(use, attribute, name)                                                                 \
    case CUDNN_ATTR_OPERATION_##attribute:                                                         \
        return (Role) {                                                                            \
            USE_##use, name                                                                        \
        }

Role role_of(cudnnBackendAttributeName_t attribute) {
    // NOLINTBEGIN(bugprone-branch-clone): it is a table
    switch (attribute) {
        ROLE(READ, CONVOLUTION_FORWARD_X, "x");
        ROLE(READ, CONVOLUTION_FORWARD_W, "w");
        ROLE(WRITE, CONVOLUTION_FORWARD_Y, "y");
        ROLE(READ, CONVOLUTION_BWD_DATA_W, "w");
        ROLE(READ, CONVOLUTION_BWD_DATA_DY, "dy");
        ROLE(WRITE, CONVOLUTION_BWD_DATA_DX, "dx");
        ROLE(READ, CONVOLUTION_BWD_FILTER_X, "x");
        ROLE(READ, CONVOLUTION_BWD_FILTER_DY, "dy");
        ROLE(WRITE, CONVOLUTION_BWD_FILTER_DW, "dw");
        ROLE(READ, POINTWISE_XDESC, "x");
        ROLE(READ, POINTWISE_BDESC, "b");
        ROLE(READ, POINTWISE_TDESC, "t");
        ROLE(READ, POINTWISE_DYDESC, "dy");
        ROLE(WRITE, POINTWISE_YDESC, "y");
        ROLE(WRITE, POINTWISE_DXDESC, "dx");
        ROLE(READ, MATMUL_ADESC, "A");
        ROLE(READ, MATMUL_BDESC, "B");
        ROLE(WRITE, MATMUL_CDESC, "C");
        ROLE(LIMIT, MATMUL_GEMM_M_OVERRIDE_DESC, "m");
        ROLE(LIMIT, MATMUL_GEMM_N_OVERRIDE_DESC, "n");
        ROLE(LIMIT, MATMUL_GEMM_K_OVERRIDE_DESC, "k");
        ROLE(READ, REDUCTION_XDESC, "x");
        ROLE(WRITE, REDUCTION_YDESC, "y");
        ROLE(READ, GENSTATS_XDESC, "x");
        ROLE(WRITE, GENSTATS_SUMDESC, "sum");
        ROLE(WRITE, GENSTATS_SQSUMDESC, "sq_sum");
        ROLE(READ, BN_FINALIZE_Y_SUM_DESC, "sum");
        ROLE(READ, BN_FINALIZE_Y_SQ_SUM_DESC, "sq_sum");
        ROLE(READ, BN_FINALIZE_SCALE_DESC, "scale");
        ROLE(READ, BN_FINALIZE_BIAS_DESC, "bias");
        ROLE(READ, BN_FINALIZE_PREV_RUNNING_MEAN_DESC, "running_mean");
        ROLE(READ, BN_FINALIZE_PREV_RUNNING_VAR_DESC, "running_var");
        ROLE(READ, BN_FINALIZE_ACCUM_COUNT_DESC, "count");
        ROLE(READ, BN_FINALIZE_EPSILON_DESC, "epsilon");
        ROLE(READ, BN_FINALIZE_EXP_AVERATE_FACTOR_DESC, "momentum");
        ROLE(WRITE, BN_FINALIZE_UPDATED_RUNNING_MEAN_DESC, "running_mean");
        ROLE(WRITE, BN_FINALIZE_UPDATED_RUNNING_VAR_DESC, "running_var");
        ROLE(WRITE, BN_FINALIZE_SAVED_MEAN_DESC, "mean");
        ROLE(WRITE, BN_FINALIZE_SAVED_INV_STD_DESC, "inv_std");
        ROLE(WRITE, BN_FINALIZE_EQ_SCALE_DESC, "eq_scale");
        ROLE(WRITE, BN_FINALIZE_EQ_BIAS_DESC, "eq_bias");
        ROLE(READ, BN_BWD_WEIGHTS_MEAN_DESC, "mean");
        ROLE(READ, BN_BWD_WEIGHTS_INVSTD_DESC, "inv_std");
        ROLE(READ, BN_BWD_WEIGHTS_BN_SCALE_DESC, "scale");
        ROLE(READ, BN_BWD_WEIGHTS_X_DESC, "x");
        ROLE(READ, BN_BWD_WEIGHTS_DY_DESC, "dy");
        ROLE(WRITE, BN_BWD_WEIGHTS_DBN_SCALE_DESC, "dscale");
        ROLE(WRITE, BN_BWD_WEIGHTS_DBN_BIAS_DESC, "dbias");
        ROLE(WRITE, BN_BWD_WEIGHTS_EQ_DY_SCALE_DESC, "eq_dy_scale");
        ROLE(WRITE, BN_BWD_WEIGHTS_EQ_X_SCALE_DESC, "eq_x_scale");
        ROLE(WRITE, BN_BWD_WEIGHTS_EQ_BIAS, "eq_bias");
        ROLE(READ, NORM_FWD_XDESC, "x");
        ROLE(READ, NORM_FWD_SCALE_DESC, "scale");
        ROLE(READ, NORM_FWD_BIAS_DESC, "bias");
        ROLE(READ, NORM_FWD_EPSILON_DESC, "epsilon");
        ROLE(READ, NORM_FWD_EXP_AVG_FACTOR_DESC, "momentum");
        ROLE(READ, NORM_FWD_INPUT_RUNNING_MEAN_DESC, "running_mean");
        ROLE(READ, NORM_FWD_INPUT_RUNNING_VAR_DESC, "running_var");
        ROLE(STATISTIC, NORM_FWD_MEAN_DESC, "mean");
        ROLE(STATISTIC, NORM_FWD_INV_VARIANCE_DESC, "inv_variance");
        ROLE(WRITE, NORM_FWD_OUTPUT_RUNNING_MEAN_DESC, "running_mean");
        ROLE(WRITE, NORM_FWD_OUTPUT_RUNNING_VAR_DESC, "running_var");
        ROLE(WRITE, NORM_FWD_YDESC, "y");
        ROLE(NONE, NORM_FWD_PEER_STAT_DESCS, "peer_stats");
        ROLE(READ, NORM_BWD_XDESC, "x");
        ROLE(READ, NORM_BWD_MEAN_DESC, "mean");
        ROLE(READ, NORM_BWD_INV_VARIANCE_DESC, "inv_variance");
        ROLE(READ, NORM_BWD_DYDESC, "dy");
        ROLE(READ, NORM_BWD_SCALE_DESC, "scale");
        ROLE(READ, NORM_BWD_EPSILON_DESC, "epsilon");
        ROLE(WRITE, NORM_BWD_DSCALE_DESC, "dscale");
        ROLE(WRITE, NORM_BWD_DBIAS_DESC, "dbias");
        ROLE(WRITE, NORM_BWD_DXDESC, "dx");
        ROLE(NONE, NORM_BWD_PEER_STAT_DESCS, "peer_stats");
        ROLE(READ, RESAMPLE_FWD_XDESC, "x");
        ROLE(WRITE, RESAMPLE_FWD_YDESC, "y");
        ROLE(NONE, RESAMPLE_FWD_IDXDESC, "index");
        ROLE(READ, RESAMPLE_BWD_XDESC, "x");
        ROLE(READ, RESAMPLE_BWD_YDESC, "y");
        ROLE(READ, RESAMPLE_BWD_DYDESC, "dy");
        ROLE(WRITE, RESAMPLE_BWD_DXDESC, "dx");
        ROLE(NONE, RESAMPLE_BWD_IDXDESC, "index");
        ROLE(READ, CONCAT_INPUT_DESCS, "x");
        ROLE(WRITE, CONCAT_OUTPUT_DESC, "y");
        ROLE(READ, RESHAPE_XDESC, "x");
        ROLE(WRITE, RESHAPE_YDESC, "y");
        ROLE(NONE, RNG_SEED, "seed");
        ROLE(NONE, RNG_OFFSET_DESC, "offset");
        ROLE(WRITE, RNG_YDESC, "y");
#if CUDNN_VERSION >= 91900 // the version in whose header these were found
        ROLE(READ, SDPA_FWD_QDESC, "Q");
        ROLE(READ, SDPA_FWD_KDESC, "K");
        ROLE(READ, SDPA_FWD_VDESC, "V");
        ROLE(READ, SDPA_FWD_SCALEDESC, "scale");
        ROLE(WRITE, SDPA_FWD_ODESC, "O");
        ROLE(WRITE, SDPA_FWD_STATSDESC, "stats");
        ROLE(LIMIT, SDPA_FWD_SEQ_LEN_QDESC, "seq_len_q");
        ROLE(LIMIT, SDPA_FWD_SEQ_LEN_KVDESC, "seq_len_kv");
        ROLE(READ, SDPA_BWD_QDESC, "Q");
        ROLE(READ, SDPA_BWD_KDESC, "K");
        ROLE(READ, SDPA_BWD_VDESC, "V");
        ROLE(READ, SDPA_BWD_ODESC, "O");
        ROLE(READ, SDPA_BWD_DODDESC, "dO");
        ROLE(READ, SDPA_BWD_STATSDESC, "stats");
        ROLE(READ, SDPA_BWD_SCALEDESC, "scale");
        ROLE(WRITE, SDPA_BWD_DQDESC, "dQ");
        ROLE(WRITE, SDPA_BWD_DKDESC, "dK");
        ROLE(WRITE, SDPA_BWD_DVDESC, "dV");
        ROLE(LIMIT, SDPA_BWD_SEQ_LEN_QDESC, "seq_len_q");
        ROLE(LIMIT, SDPA_BWD_SEQ_LEN_KVDESC, "seq_len_kv");
#endif
    default:
        return (Role){USE_UNKNOWN, NULL};
    }
    // NOLINTEND(bugprone-branch-clone)
}
