// One thread a sample.
#include "tests/unit/ptx_interpreter/snippet.h"

#include <criterion/criterion.h>
#include <stdio.h>

enum {
    THREADS = 96
};

Samples snippet_draw(size_t count, uint64_t (*draw)(size_t index)) {
    Samples samples = {RIG_NEW(Sample, count), count};
    for (size_t i = 0; i < count; i++) {
        samples.items[i].a = draw(i);
        samples.items[i].b = draw(i);
        samples.items[i].c = draw(i);
    }
    return samples;
}

void snippet_run(const char *snippet, Samples samples) {
    char body[2048];
    snprintf(body, sizeof body,
             ".reg .b64 xa, xb, xc, xd; .reg .b32 ra, rb, rc, rd; .reg .b16 ha, hb, hc, hd;"
             "mad.lo.u32 r0, bid, %d, tid; cvt.u64.u32 x0, r0; setp.ge.u64 p0, x0, in; @p0 exit;"
             "mad.wide.u32 out, r0, 32, out; ld.v2.u64 {xa, xb}, [out]; ld.u64 xc, [out+16];"
             "mov.b64 {ra, _}, xa; mov.b64 {rb, _}, xb; mov.b64 {rc, _}, xc;"
             "mov.b32 {ha, _}, ra; mov.b32 {hb, _}, rb; mov.b32 {hc, _}, rc;"
             "mov.b64 xd, 0; mov.b32 rd, 0; mov.b16 hd, 0;"
             "%s;"
             "cvt.u64.u32 x0, rd; cvt.u64.u16 x1, hd; or.b64 x0, x0, x1; or.b64 xd, xd, x0;"
             "st.u64 [out+24], xd;",
             THREADS, snippet);
    rig_load_body(body);
    unsigned blocks = (unsigned)(samples.count / THREADS + 1);
    rig_run("k", (PtxLaunch){SHAPE(blocks, THREADS), PARAMS(AT(samples.items), samples.count)});
}

// Criterion's assertions are too slow to make millions of.
void snippet_compare(const char *snippet, const Sample *sample, uint64_t expected) {
    if (sample->result != expected) {
        cr_assert_fail("%s on %#" PRIx64 ", %#" PRIx64 ", %#" PRIx64 " gave %#" PRIx64
                       ", not %#" PRIx64,
                       snippet, sample->a, sample->b, sample->c, sample->result, expected);
    }
}

void snippet_check_examples(const Example *examples, size_t count) {
    Samples one = {RIG_NEW(Sample, 1), 1};
    for (const Example *example = examples; example < examples + count; example++) {
        *one.items = example->sample;
        one.items->result = ~example->sample.result;
        snippet_run(example->snippet, one);
        snippet_compare(example->snippet, one.items, example->sample.result);
    }
}
