#include "inject/dump/selection.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "inject/system/message.h"
#include "reports/delivery/output_path.h"

static char *pattern, *parent;
static uint64_t wanted_call;
static _Atomic uint64_t most_calls; // of any operator that is named

static char *choose_parent(const Settings *settings) {
    if (settings->dump_folder) {
        return strdup(settings->dump_folder);
    }
    const char *error;
    char *report = output_path_expand(settings->output, &error);
    char *folder = report ? dump_folder_beside(report) : NULL;
    free(report);
    return folder;
}

void dump_selection_open(const Settings *settings) {
    if (!settings->dump.text) {
        return;
    }
    wanted_call = settings->dump.call;
    parent = choose_parent(settings);
    pattern = parent ? strndup(settings->dump.text, settings->dump.name_length) : NULL;
    if (!pattern) {
        message_print("--dump will save nothing, since it has no folder");
    }
}

void dump_selection_close(void) {
    if (pattern && most_calls == 0) {
        message_print("--dump saved nothing: no op outside a CUDA graph is named '%s'", pattern);
    } else if (pattern && most_calls < wanted_call) {
        message_print("--dump saved nothing: '%s' never got past call %" PRIu64
                      " outside a CUDA graph",
                      pattern, (uint64_t)most_calls);
    }
}

// A template's name may have brackets, which a glob would not match as they stand.
bool dump_names(const char *op) {
    return pattern && (strcmp(pattern, op) == 0 || fnmatch(pattern, op, 0) == 0);
}

bool dump_wants_call(uint64_t call) {
    for (uint64_t most = most_calls; most < call; most = most_calls) {
        atomic_compare_exchange_weak(&most_calls, &most, call);
    }
    return call == wanted_call;
}

const char *dump_parent_folder(void) {
    return parent;
}
