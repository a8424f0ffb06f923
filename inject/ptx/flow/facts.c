#include "inject/ptx/flow/facts.h"

#include <string.h>

enum {
    SMALL_NEGATIVE = 4096
};

const Pointer pointer_unknown = {
    .reach = REACH_GLOBAL | REACH_UNSURE, .base = {.kind = BASE_UNKNOWN}, .pointee = KIND_UNTYPED};

Kinds kinds_fitting(Kinds kinds, unsigned bytes) {
    Kinds fitting = 0;
    for (int format = 0; format < KIND_FORMAT_COUNT; format++) {
        if (format_scalar_bytes(format) <= bytes) {
            fitting |= kinds & kinds_of_format(format);
        }
    }
    return fitting;
}

bool kinds_single_format(Kinds formats, FloatFormat *format) {
    bool is_single = (formats & KIND_FORMATS) && !(formats & (formats - 1));
    if (is_single) {
        *format = __builtin_ctz(formats);
    }
    return is_single;
}

// Inf, the quiet NaN, or CUDA's own NaN, which has every bit but the sign.
static bool is_usual_nonfinite(uint64_t bits, FloatFormat format) {
    uint64_t all = UINT64_MAX >> (65 - 8 * format_scalar_bytes(format));
    uint64_t inf = format_first_nonfinite(format);
    return (bits & all) == inf || (bits & all) == (inf | inf >> 1) ||
           (bits & (all << 1 | 1)) == all;
}

Kinds kinds_of_literal(uint64_t bits, unsigned bytes) {
    // No compiler writes a float constant as -1, but programs do write indices so.
    uint64_t negated = bytes == 4 ? (uint32_t)-bits : -bits;
    if (bytes >= 4 && negated > 0 && negated <= SMALL_NEGATIVE) {
        return KIND_INTEGER | KIND_SMALL_NEGATIVE;
    }
    for (FloatFormat format = FORMAT_F64; format <= FORMAT_BF16; format++) {
        unsigned size = format_scalar_bytes(format);
        for (unsigned at = 0; at + size <= bytes && at < sizeof bits; at += size) {
            if (is_usual_nonfinite(bits >> 8 * at, format)) {
                return KIND_NONFINITE_LITERAL;
            }
        }
    }
    return KIND_LITERAL;
}

Pointer pointer_within(const Pointer *pointer, uint32_t reach) {
    Pointer part = {.reach = pointer->reach & reach};
    if (part.reach & REACH_GLOBAL) {
        part.base = pointer->base;
        part.pointee = pointer->pointee;
    }
    if (part.reach & (REACH_PRIVATE | REACH_SHARED)) {
        part.object = pointer->object;
        part.offset = pointer->offset;
    }
    return part;
}

static void join_global_part(Pointer *into, const Pointer *other) {
    if (!(into->reach & REACH_GLOBAL)) {
        into->base = other->base;
    } else if (memcmp(&into->base, &other->base, sizeof into->base) != 0) {
        into->base = pointer_unknown.base;
    }
    into->pointee |= other->pointee;
}

static void join_object_part(Pointer *into, const Pointer *other) {
    if (!(into->reach & (REACH_PRIVATE | REACH_SHARED))) {
        into->object = other->object;
        into->offset = other->offset;
    } else if (into->object != other->object) {
        into->object = OBJECT_ANY;
        into->offset = OFFSET_ANY;
    } else if (into->offset != other->offset) {
        into->offset = OFFSET_ANY;
    }
}

bool pointer_join(Pointer *into, const Pointer *other) {
    Pointer before = *into;
    if (other->reach & REACH_GLOBAL) {
        join_global_part(into, other);
    }
    if (other->reach & (REACH_PRIVATE | REACH_SHARED)) {
        join_object_part(into, other);
    }
    into->reach |= other->reach;
    return memcmp(&before, into, sizeof before) != 0;
}

bool facts_join(Facts *into, const Facts *other) {
    bool grows = other->kinds & ~into->kinds;
    into->kinds |= other->kinds;
    return pointer_join(&into->pointer, &other->pointer) || grows;
}
