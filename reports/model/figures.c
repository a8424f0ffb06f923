#include "reports/model/figures.h"

#include "reports/model/float_format.h"

enum {
    NEAR_LIMIT_RATIO = 64
};

double figures_headroom_bits(Figures figures, FloatFormat format) {
    return format_headroom_bits(format, figures.absmax);
}

bool figures_near_limit(Figures figures, FloatFormat format) {
    return figures.absmax >= format_limit(format) / NEAR_LIMIT_RATIO;
}
