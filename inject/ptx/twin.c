// A twin is made in five stages, each in its own folder: read the kernel, follow its data flow,
// plan the probes, work out what they can explain, and write it out again with them.
#include "inject/ptx/twin.h"

#include <stdlib.h>

#include "inject/ptx/explain/stores.h"
#include "inject/ptx/plan/loops.h"
#include "inject/ptx/plan/spinning.h"
#include "inject/ptx/plan/test_points.h"
#include "inject/ptx/write/module.h"

struct Assembly {
    Job job; // holds all its memory, and the refusal if it was not understood
    Slice text;
    Outline outline;
};

typedef struct {
    const Assembly *assembly;
    const char *kernel;
    Signature signature;
    Text module, scratch;
    Twin *twin;
} Order;

static void read_assembly(Job *job, void *context) {
    Assembly *assembly = context;
    if (assembly->text.length > ASSEMBLY_MAX_BYTES) {
        job_refuse(job, "its module's PTX is larger than %d MiB", ASSEMBLY_MAX_BYTES >> 20);
    }
    outline_read(job, assembly->text, &assembly->outline);
}

Assembly *assembly_read(const char *text, size_t size) {
    size = size ? strnlen(text, size) : 0;
    size_t kept = size > ASSEMBLY_MAX_BYTES ? 0 : size;
    Assembly *assembly = malloc(sizeof *assembly + kept);
    if (!assembly) {
        return NULL;
    }
    *assembly = (Assembly){.text = {(const char *)(assembly + 1), size}};
    if (kept) {
        memcpy(assembly + 1, text, kept);
    }
    if (!job_run(&assembly->job, read_assembly, assembly)) {
        job_free(&assembly->job);
        assembly->outline = (Outline){0};
    }
    if (assembly->job.out_of_memory) {
        free(assembly);
        return NULL;
    }
    return assembly;
}

void assembly_free(Assembly *assembly) {
    if (assembly) {
        job_free(&assembly->job);
        free(assembly);
    }
}

const char *assembly_kernel(const Assembly *assembly, size_t index) {
    return index < assembly->outline.kernels.count ? assembly->outline.kernels.items[index] : NULL;
}

static bool may_round_otherwise(Job *job, const ProbePlan *plan, Probe *const *probes,
                                const bool *in_loop) {
    const CallTree *tree = plan->analysis->tree;
    bool *is_changed = JOB_NEW(job, bool, tree->statement_count);
    for (size_t at = 0; at < tree->statement_count; at++) {
        is_changed[at] = probes[at] || plan->shadows->writers[at];
    }
    return !plan->twin->is_debug &&
           test_points_meet_carried_product(job, tree, is_changed, in_loop);
}

static void write_twin(Job *job, Order *order, const ProbePlan *plan, const bool *in_loop) {
    if (may_round_otherwise(job, plan, plan->probes, in_loop)) {
        job_refuse(job, "a loop adds the last round's product, and might round otherwise");
    }
    if (may_round_otherwise(job, plan, plan->detailed_probes, in_loop)) {
        order->twin->detail_count = 0;
    }
    const Outline *outline = &order->assembly->outline;
    Gathering gathering = exits_choose_gathering(plan, function_can_vote(job, outline));
    order->twin->takes_desk = gathering == GATHER_AT_DESK;
    twin_module_write(
        (TwinWriter){job, outline, plan, &order->module, &order->scratch, gathering, false});
    order->twin->ptx = text_finish(&order->module);
    job_need(job, order->twin->ptx);
}

static void build(Job *job, void *context) {
    Order *order = context;
    const Outline *outline = &order->assembly->outline;
    if (*order->assembly->job.refusal) {
        job_refuse(job, "%s", order->assembly->job.refusal);
    }
    const Item *kernel = map_find(&outline->items, slice_of(order->kernel), 0);
    if (!kernel || kernel->kind != ITEM_KERNEL || !kernel->body.length) {
        job_refuse(job, "it is not in its module's PTX");
    }
    job_need(job, signature_parse(order->kernel, &order->signature));
    CallTree tree = {0};
    calls_expand(job, outline, kernel, &tree);
    Analysis analysis;
    analysis_run(job, &tree, &order->signature, outline->is_debug, &analysis);
    ProbePlan plan;
    probes_plan(job, &analysis, &order->signature, &plan, order->twin);
    order->twin->is_debug = outline->is_debug;
    const bool *in_loop = loops_find(job, &tree);
    order->twin->may_spin = spinning_is_possible(&plan, in_loop);
    if (order->twin->outputs.count) {
        stores_explain(&analysis, &plan, order->twin);
        probes_pass_argument_down(&plan);
        write_twin(job, order, &plan, in_loop);
    }
}

bool twin_build(const Assembly *assembly, const char *kernel, Twin *twin) {
    *twin = (Twin){0};
    Order order = {.assembly = assembly, .kernel = kernel, .twin = twin};
    Job job = {0};
    bool is_built = job_run(&job, build, &order);
    job_free(&job);
    signature_free(&order.signature);
    free(order.module.bytes);
    free(order.scratch.bytes);
    if (!is_built) {
        twin_free(twin);
        twin->refusal = job.out_of_memory ? NULL : strdup(job.refusal);
    }
    return is_built || twin->refusal;
}

void twin_free(Twin *twin) {
    free(twin->refusal);
    free(twin->ptx);
    free(twin->outputs.items);
    free(twin->inputs.items);
    free(twin->integers.items);
    for (size_t i = 0; i < twin->sites.count; i++) {
        free(twin->sites.items[i].file);
    }
    free(twin->sites.items);
    strings_free(&twin->variables);
    *twin = (Twin){0};
}
