// Keeps the counts and writes them as JSON. It prints that by hand because a program may carry a
// cJSON of its own, which would capture the driver's calls; kernel names need no escaping.
#include "tests/sim/driver/core/stats.h"

#include "tests/sim/common/support.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

Stats stats;
static LIST(KernelStats *) kernels;

void stats_raise(Gauge *gauge, uint64_t amount) {
    gauge->now += amount;
    if (gauge->now > gauge->peak) {
        gauge->peak = gauge->now;
    }
}

KernelStats *stats_of_kernel(const char *name) {
    for (size_t i = 0; i < kernels.count; i++) {
        if (strcmp(kernels.items[i]->name, name) == 0) {
            return kernels.items[i];
        }
    }
    KernelStats *kernel = sim_alloc(sizeof *kernel);
    kernel->name = sim_format("%s", name);
    LIST_PUSH(&kernels, kernel);
    return kernel;
}

void stats_add(PtxCounters *total, const PtxCounters *launch) {
    total->thread_instructions += launch->thread_instructions;
    total->global_bytes_read += launch->global_bytes_read;
    total->global_bytes_written += launch->global_bytes_written;
    total->global_atomics += launch->global_atomics;
    total->planted |= launch->planted;
    if (launch->most_atomics_on_one_address > total->most_atomics_on_one_address) {
        total->most_atomics_on_one_address = launch->most_atomics_on_one_address;
    }
}

static void print_count(FILE *file, const char *key, uint64_t count) {
    fprintf(file, "\"%s\": %" PRIu64 ", ", key, count);
}

static void print_kernel(FILE *file, const KernelStats *kernel) {
    const PtxCounters *counters = &kernel->counters;
    print_count(file, "launches", kernel->launches);
    print_count(file, "thread_instructions", counters->thread_instructions);
    print_count(file, "bytes", counters->global_bytes_read + counters->global_bytes_written);
    print_count(file, "bytes_read", counters->global_bytes_read);
    print_count(file, "bytes_written", counters->global_bytes_written);
    print_count(file, "atomics", counters->global_atomics);
    print_count(file, "most_atomics_on_one_address", counters->most_atomics_on_one_address);
    fprintf(file, "\"planted\": %s", counters->planted ? "true" : "false");
}

static void print_stats(FILE *file) {
    KernelStats total = {0};
    for (size_t i = 0; i < kernels.count; i++) {
        total.launches += kernels.items[i]->launches;
        stats_add(&total.counters, &kernels.items[i]->counters);
    }
    fputs("{", file);
    print_count(file, "waits", stats.waits);
    print_count(file, "allocations", stats.allocations);
    print_count(file, "device_bytes_peak", stats.device_bytes.peak);
    print_count(file, "pinned_bytes_peak", stats.pinned_bytes.peak);
    print_count(file, "module_loads", stats.module_loads);
    print_count(file, "graph_builds", stats.graph_builds);
    print_count(file, "copies", stats.copies);
    print_count(file, "memsets", stats.memsets);
    print_kernel(file, &total);
    fputs(",\n \"kernels\": {", file);
    for (size_t i = 0; i < kernels.count; i++) {
        fprintf(file, "%s\n  \"%s\": {", i ? "," : "", kernels.items[i]->name);
        print_kernel(file, kernels.items[i]);
        fputs("}", file);
    }
    fputs("}}\n", file);
}

void stats_write(const char *path) {
    FILE *file = fopen(path, "we");
    if (file) {
        print_stats(file);
    }
    if (!file || fclose(file) != 0) {
        sim_complain("cannot write %s: %s", path, strerror(errno));
    }
}
