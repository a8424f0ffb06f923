// Integer and bit instructions, against C's own operators.
#include "tests/unit/ptx_interpreter/snippet.h"

#include <criterion/criterion.h>
#include <stdlib.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define U16(snippet, expected) CHECK_SNIPPET(samples, snippet, uint16_t, uint16_t, expected)
#define S16(snippet, expected) CHECK_SNIPPET(samples, snippet, int16_t, uint16_t, expected)
#define U32(snippet, expected) CHECK_SNIPPET(samples, snippet, uint32_t, uint32_t, expected)
#define S32(snippet, expected) CHECK_SNIPPET(samples, snippet, int32_t, uint32_t, expected)
#define U64(snippet, expected) CHECK_SNIPPET(samples, snippet, uint64_t, uint64_t, expected)
#define S64(snippet, expected) CHECK_SNIPPET(samples, snippet, int64_t, uint64_t, expected)

static Samples samples;

// Random bits, small numbers, and the neighbours of powers of two.
static uint64_t draw(size_t index) {
    (void)index;
    uint64_t bits = rig_random();
    const uint64_t kinds[] = {bits, bits, bits % 70, (UINT64_C(1) << bits % 64) - (bits >> 63),
                              0 - bits % 3};
    return kinds[rig_random() % COUNT_OF(kinds)];
}

static void draw_samples(void) {
    samples = snippet_draw(5000, draw);
}

TestSuite(integer, .init = draw_samples);

static int64_t clamp(int64_t value, int64_t low, int64_t high) {
    return MIN(MAX(value, low), high);
}

Test(integer, adds_and_multiplies) {
    U16("add.u16 hd, ha, hb", a + b);
    U32("sub.s32 rd, ra, rb", a - b);
    U64("mad.lo.s64 xd, xa, xb, xc", a * b + c);
    U32("mad.lo.s32 rd, ra, rb, rc", a * b + c);
    S16("mul.hi.s16 hd, ha, hb", a * b >> 16);
    S32("mul.hi.s32 rd, ra, rb", (int64_t)a * b >> 32);
    U32("mad.hi.u32 rd, ra, rb, rc", ((uint64_t)a * b >> 32) + c);
    S64("mul.hi.s64 xd, xa, xb", (__int128)a * b >> 64);
    U64("mul.hi.u64 xd, xa, xb", (unsigned __int128)a * b >> 64);
    U64("mad.wide.s32 xd, ra, rb, xc", (uint64_t)((int64_t)(int32_t)a * (int32_t)b) + c);
    U32("mul.wide.u16 rd, ha, hb", (a & 0xffff) * (b & 0xffff));
    U32("mul24.hi.u32 rd, ra, rb", (uint64_t)(a & 0xffffff) * (b & 0xffffff) >> 16);
    S32("add.sat.s32 rd, ra, rb", clamp((int64_t)a + b, INT32_MIN, INT32_MAX));
    S32("sub.sat.s32 rd, ra, rb", clamp((int64_t)a - b, INT32_MIN, INT32_MAX));
    S32("sad.s32 rd, ra, rb, rc", llabs((int64_t)a - b) + c);
    S32("abs.s32 rd, ra", llabs(a));
    U64("neg.s64 xd, xa", 0 - a);
}

Test(integer, divides) {
    U32("div.u32 rd, ra, rb", b ? a / b : UINT32_MAX);
    S32("div.s32 rd, ra, rb", b ? (int64_t)a / b : -1);
    S16("rem.s16 hd, ha, hb", b ? a % b : a);
    U64("rem.u64 xd, xa, xb", b ? a % b : a);
    S64("div.s64 xd, xa, xb", b ? (__int128)a / b : -1);
}

#define SPLIT "mov.b64 {r0, r1}, xa; mov.b64 {r2, r3}, xb;"
#define JOIN "; mov.b64 xd, {r4, r5}"

Test(integer, carries) {
    U64(SPLIT "add.cc.u32 r4, r0, r2; addc.u32 r5, r1, r3" JOIN, a + b);
    U64(SPLIT "sub.cc.u32 r4, r0, r2; subc.u32 r5, r1, r3" JOIN, a - b);
    U64(SPLIT "mad.lo.cc.u32 r4, rc, rc, r2; madc.hi.u32 r5, rc, rc, r3" JOIN,
        (c & UINT32_MAX) * (c & UINT32_MAX) + b);
    U64("add.cc.u64 x0, xa, xb; addc.cc.u64 x1, xc, 0; addc.u64 xd, 0, 0",
        a + b < a && c == UINT64_MAX);
}

Test(integer, compares_and_selects) {
    S32("min.s32 rd, ra, rb", MIN(a, b));
    U64("max.u64 xd, xa, xb", MAX(a, b));
    S32("max.relu.s32 rd, ra, rb", MAX(MAX(a, b), 0));
    S16("setp.le.s16 p1, ha, hb; selp.b16 hd, hc, 5, p1", a <= b ? c : 5);
    U32("setp.hi.u32 p1, ra, rb; @!p1 mov.b32 rd, 1", a <= b);
    S64("setp.ne.s64 p1, xa, 0; setp.ge.xor.s64 p2|p3, xb, xc, !p1; selp.b64 xd, 1, 2, p3",
        (b < c) != (a == 0) ? 1 : 2);
    S32("set.lt.u32.s32 rd, ra, rb", a < b ? -1 : 0);
    U32("set.eq.f32.u32 rd, ra, rb", a == b ? 0x3f800000 : 0);
    S32("slct.b32.s32 rd, ra, rb, rc", c >= 0 ? a : b);
}

Test(integer, shifts_and_fields) {
    U32("shl.b32 rd, ra, rb", b < 32 ? a << b : 0);
    U32("shr.u32 rd, ra, rb", b < 32 ? a >> b : 0);
    S32("shr.s32 rd, ra, rb", a >> MIN((uint32_t)b, 31));
    S64("shr.s64 xd, xa, rb", a >> MIN((uint32_t)b, 63));
    U32("shf.l.wrap.b32 rd, ra, ra, rb", a << b % 32 | a >> (32 - b % 32) % 32);
    U32("shf.r.clamp.b32 rd, ra, rb, rc", ((uint64_t)b << 32 | a) >> MIN(c, 32));
    U32("lop3.b32 rd, ra, rb, rc, 0xca", (a & b) | (~a & c));
    U32("popc.b32 rd, ra", __builtin_popcount(a));
    U64("clz.b64 rd, xa", a ? __builtin_clzll(a) : 64);
    U32("brev.b32 r1, ra; bfind.shiftamt.u32 rd, r1", __builtin_ffs((int)a) - 1);
    S32("bfind.s32 rd, ra", 30 - __builtin_clrsb(a));
    U32("bfe.u32 rd, ra, 7, 9", a >> 7 & 0x1ff);
    U32("bfe.s32 rd, ra, 8, 8", (int8_t)(a >> 8));
    S32("bfe.s32 rd, ra, 28, 9", a >> 28);
    U64("bfi.b64 xd, xa, xb, 56, 16", a << 56 | (b << 8 >> 8));
    U32("prmt.b32 rd, ra, 0, 0x0123", __builtin_bswap32(a));
    U32("prmt.b32 rd, ra, rb, 0xccc4", (int8_t)b);
    U32("prmt.b32.f4e rd, ra, rb, rc", ((uint64_t)b << 32 | a) >> 8 * (c % 4));
    U32("szext.wrap.s32 rd, ra, 48", (int16_t)a);
    U32("cnot.b32 rd, ra", !a);
}

#define HALVES(Half, f)                                                                            \
    ((uint16_t)f((Half)a, (Half)b) | (uint32_t)f((Half)(a >> 16), (Half)(b >> 16)) << 16)
#define SUM(a, b) ((a) + (b))
#define SATURATED_SUM(a, b) clamp((a) + (b), INT16_MIN, INT16_MAX)
#define DISTANCE(shift) abs((uint8_t)(a >> (shift)) - (uint8_t)(b >> (shift)))
#define PRODUCT(shift) ((int8_t)(a >> (shift)) * (uint8_t)(b >> (shift)))

Test(integer, works_on_packed_elements) {
    U32("add.u16x2 rd, ra, rb", HALVES(uint16_t, SUM));
    U32("max.u16x2 rd, ra, rb", HALVES(uint16_t, MAX));
    U32("min.s16x2 rd, ra, rb", HALVES(int16_t, MIN));
    U32("vmax2.u32.u32.u32 rd, ra, rb, rc", HALVES(uint16_t, MAX));
    U32("vadd2.s32.s32.s32.sat rd, ra, rb, rc", HALVES(int16_t, SATURATED_SUM));
    U32("vabsdiff4.u32.u32.u32.add rd, ra, rb, rc",
        c + DISTANCE(0) + DISTANCE(8) + DISTANCE(16) + DISTANCE(24));
    U32("dp4a.s32.u32 rd, ra, rb, rc", c + PRODUCT(0) + PRODUCT(8) + PRODUCT(16) + PRODUCT(24));
    U32("dp2a.hi.u32.u32 rd, ra, rb, rc",
        c + (a & 0xffff) * (b >> 16 & 0xff) + (a >> 16) * (b >> 24));
    U64("mov.b64 xd, {ha, hb, hc, ha}",
        (a & 0xffff) | (b & 0xffff) << 16 | (c & 0xffff) << 32 | a << 48);
}

Test(integer, changes_width) {
    S64("cvt.s64.s32 xd, ra", (int32_t)a);
    U32("cvt.s32.s8 rd, ra", (int8_t)a);
    U32("cvt.u8.u32 rd, ra", a & 0xff);
    S32("cvt.sat.u8.s32 rd, ra", clamp(a, 0, 255));
    U64("cvt.sat.s32.u64 rd, xa", MIN(a, INT32_MAX));
    U32("ld.global.s8 rd, [out+1]", (int8_t)(a >> 8));
}

Test(integer, handles_edges) {
    static const Example EXAMPLES[] = {
        {"bfe.s32 rd, ra, rb, rc", {0x80000000, 40, 3, 0xffffffff}},
        {"bfe.s32 rd, ra, rb, rc", {0xffffffff, 4, 0, 0}},
        {"bmsk.clamp.b32 rd, ra, rb", {4, 40, 0, 0xfffffff0}},
        {"fns.b32 rd, ra, rb, rc", {0xaaaaaaaa, 3, 2, 5}},
        {"fns.b32 rd, ra, rb, rc", {0xaaaaaaaa, 2, UINT32_MAX, 1}},
        {"fns.b32 rd, ra, rb, rc", {0xaaaaaaaa, 2, 0, UINT32_MAX}},
        {"vavrg2.s32.s32.s32 rd, ra, rb, 0", {0xfffd0001, 0x00000002, 0, 0xfffe0002}},
        {"vset4.u32.u32.lt rd, ra, rb, 0", {0x01ff0203, 0x02000303, 0, 0x01000100}},
        {"add.u32 rd, 010, 0b101U; add.u32 rd, rd, WARP_SZ", {0, 0, 0, 45}},
    };
    snippet_check_examples(EXAMPLES, COUNT_OF(EXAMPLES));
}
