#include "tests/unit/twins/snippet.h"

#include "base/text.h"

char *snippet_text(Snippet snippet) {
    return rig_keep(text_format(
        ".version 8.4\n.target %s\n.address_size 64\n%s\n"
        ".visible .entry _Z7snippet%s(.param .u64 first, .param .u64 second) {\n"
        ".reg .pred %%p<8>; .reg .b16 %%h<8>; .reg .b32 %%r<8>, %%i; .reg .f32 %%f<8>;\n"
        ".reg .b64 %%d<8>, %%out, %%in;\n"
        "ld.param.u64 %%out, [first]; ld.param.u64 %%in, [second];\n"
        "mov.u32 %%i, %%ctaid.x; mov.u32 %%r7, %%tid.x; mad.lo.u32 %%i, %%i, %d, %%r7;\n"
        "%s\n}\n",
        snippet.target ? snippet.target : "sm_90", snippet.before ? snippet.before : "",
        snippet.params ? snippet.params : "PfPKf", RIG_THREADS, snippet.body));
}

Subject *snippet_subject(Snippet snippet) {
    return rig_subject(rig_program(snippet_text(snippet)), "snippet");
}

const char *snippet_repeat(const char *part, unsigned times) {
    Text text = {0};
    for (unsigned i = 0; i < times; i++) {
        for (const char *at = part; *at; at++) {
            if (*at == '#' || *at == '^') {
                text_printf(&text, "%u", i + (*at == '^'));
            } else {
                text_add_bytes(&text, at, 1);
            }
        }
    }
    return rig_keep(text_finish(&text));
}
