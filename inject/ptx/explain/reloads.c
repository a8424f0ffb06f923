#include "inject/ptx/explain/reloads.h"

static void note_load(Twin *twin, uint32_t input, uint32_t stored) {
    for (size_t i = 0; i < twin->outputs.count; i++) {
        twin->outputs.items[i].reloads &= stored >> i & 1 ? UINT32_MAX : ~(1U << input);
    }
}

// `stored` has a bit for each output that a path to the statement may have stored to. Backward
// branches are not followed, since a loop's first round loads what was there before.
static void follow(Job *job, const ProbePlan *plan, const Instance *instance, Twin *twin) {
    Map labels = {0};
    uint32_t stored = 0;
    for (size_t at = 0; at < instance->function->statements.count; at++) {
        const Statement *statement = &instance->function->statements.items[at];
        const Probe *probe = plan->probes[instance->first_statement + at];
        if (statement->kind == STATEMENT_LABEL) {
            const uint32_t *brought = map_find(&labels, statement->text, 0);
            stored |= brought ? *brought : 0;
        } else if (probe && probe->is_store) {
            stored |= 1U << probe->operand;
        } else if (probe) {
            note_load(twin, probe->operand, stored);
        } else if (statement_has_role(statement, ROLE_BRANCH) && statement->operands.count == 1) {
            void **slot = map_slot(job, &labels, statement->operands.items->text, 0);
            *slot = *slot ? *slot : JOB_NEW(job, uint32_t, 1);
            *(uint32_t *)*slot |= stored;
        }
        if (statement->kind == STATEMENT_INSTRUCTION && statement->opcode->role >= ROLE_BRANCH &&
            !statement->guard.symbol) {
            stored = 0;
        }
    }
}

void reloads_find(Job *job, const ProbePlan *plan, Twin *twin) {
    for (size_t i = 0; i < twin->outputs.count; i++) {
        TwinOperand *output = &twin->outputs.items[i];
        for (size_t j = 0; output->base != BASE_UNKNOWN && j < twin->inputs.count; j++) {
            output->reloads |= (uint32_t)twin_is_same_buffer(output, &twin->inputs.items[j]) << j;
        }
    }
    const CallTree *tree = plan->analysis->tree;
    for (size_t i = 0; i < tree->instances.count; i++) {
        follow(job, plan, tree->instances.items[i], twin);
    }
}
