// A cycle is what ran between two calls of one operator, and is led by that operator if it is the
// oldest of them. The step is the cycle with the most distinct names: a step has kernels that its
// layers lack, while a validation pass has none that the step lacks.
#include "reports/diagnosis/steps.h"

#include <stdlib.h>

enum {
    MOST_LAYERS = 64, // a loop that runs longer is not taken for an inner one
    MOST_TIES = 16,
    NAME_BITS = 4096,
    STEPS_TO_JUDGE = 6,
    REGULAR_RATIO = 4, // between the lengths of neighbouring steps
    OVERLONG_RATIO = 8,
    OVERLONG_SLACK = 64
};

typedef struct {
    unsigned names; // 0 when another operator leads it
    bool holds_head;
} Cycle;

static unsigned hash_name(const char *name) {
    uint32_t hash = 2166136261U;
    for (; *name; name++) {
        hash = (hash ^ (unsigned char)*name) * 16777619U;
    }
    return (hash ^ hash >> 16) % NAME_BITS;
}

static void move_to_front(StepClock *clock, size_t index) {
    Visit *visits = clock->visits.items, *visit = &visits[index];
    if (clock->newest == index + 1) {
        return;
    }
    if (visit->newer) {
        visits[visit->newer - 1].older = visit->older;
    }
    if (visit->older) {
        visits[visit->older - 1].newer = visit->newer;
    }
    if (clock->newest) {
        visits[clock->newest - 1].newer = index + 1;
    }
    visit->older = clock->newest;
    visit->newer = 0;
    clock->newest = index + 1;
}

// The head keeps its lead even when an older operator, such as validation's, has run in between.
static Cycle measure_cycle(const StepClock *clock, size_t leader) {
    uint64_t seen[NAME_BITS / 64] = {0};
    bool is_head = clock->loop.names > 0 && leader == clock->loop.head;
    Cycle cycle = {0};
    for (size_t index = clock->newest - 1;; index = clock->visits.items[index].older - 1) {
        if (index < leader && !is_head) {
            return (Cycle){0};
        }
        unsigned hash = clock->visits.items[index].name_hash;
        cycle.names += !(seen[hash / 64] >> hash % 64 & 1);
        seen[hash / 64] |= UINT64_C(1) << hash % 64;
        cycle.holds_head |= clock->loop.names > 0 && index == clock->loop.head;
        if (index == leader) {
            return cycle;
        }
    }
}

bool steps_are_settled(const StepClock *clock) {
    return clock->basis != STEPS_SEQUENCE || clock->step > MOST_LAYERS ||
           2 * clock->loop.reading_steps >= clock->step - 1;
}

// A step that also runs the optimiser, after some that skipped it, is not much wider than they.
static bool is_much_wider(unsigned names, unsigned inner) {
    return 2 * names >= 3 * inner && names >= inner + 2;
}

static void give_up(StepClock *clock) {
    clock->loop.is_unclear = true;
    clock->basis = STEPS_NONE;
    clock->numbered_at = clock->first_serial = clock->serial;
    clock->step = 0;
}

static void next_step(StepClock *clock) {
    Loop *loop = &clock->loop;
    uint64_t length = clock->serial - loop->step_began;
    loop->reading_steps += clock->read_at >= loop->step_began;
    loop->irregular_steps += loop->last_length > 0 && (length > REGULAR_RATIO * loop->last_length ||
                                                       loop->last_length > REGULAR_RATIO * length);
    loop->last_length = length;
    loop->longest = length > loop->longest ? length : loop->longest;
    loop->step_began = clock->serial;
    clock->step++;
    if (clock->step >= STEPS_TO_JUDGE && 2 * loop->irregular_steps > clock->step) {
        give_up(clock);
    }
}

// Takes the leader's cycle as the step. All that ran since the leader's first call becomes step 1.
static void adopt(StepClock *clock, size_t leader, unsigned names, bool has_inner_loop) {
    const Visit *visit = &clock->visits.items[leader];
    clock->loop = (Loop){.head = leader,
                         .names = names,
                         .inner_names = has_inner_loop ? visit->names : 0,
                         .step_began = visit->first_serial};
    clock->basis = STEPS_SEQUENCE;
    clock->numbered_at = clock->serial;
    clock->first_serial = visit->first_serial;
    clock->step = 1;
    next_step(clock);
}

// A validation pass begins with the same kernel as a step, but at another call site.
static bool has_run_head_elsewhere(const StepClock *clock) {
    const Visit *visits = clock->visits.items, *head = &visits[clock->loop.head];
    for (const Visit *visit = &visits[clock->newest - 1]; visit != head;
         visit = &visits[visit->older - 1]) {
        if (visit->name_hash == head->name_hash && visit->first_serial > clock->loop.step_began) {
            return true;
        }
    }
    return false;
}

// The supposed steps were layers or micro-batches if the cycle has grown much wider, or if new
// kernels come together with the first read by the host.
static bool ends_inner_loop(const StepClock *clock, unsigned names) {
    const Loop *loop = &clock->loop;
    return is_much_wider(names, loop->names) ||
           (names > loop->names && loop->reading_steps == 0 && clock->read_at >= loop->step_began &&
            !has_run_head_elsewhere(clock));
}

static unsigned revisit_head(StepClock *clock) {
    const Loop *loop = &clock->loop;
    bool is_settled = steps_are_settled(clock);
    unsigned names =
        is_settled && !loop->inner_names ? loop->names : measure_cycle(clock, loop->head).names;
    if (!is_settled && ends_inner_loop(clock, names)) {
        adopt(clock, loop->head, names, true);
    } else if (names > loop->inner_names && !loop->is_unclear) {
        next_step(clock);
    }
    return names;
}

// Of two equal loops in a row, the first is taken for initialisation.
static unsigned revisit_other(StepClock *clock, size_t leader) {
    Cycle cycle = measure_cycle(clock, leader);
    bool is_settled = steps_are_settled(clock);
    bool wins_tie = cycle.names == clock->loop.names && !cycle.holds_head && !is_settled &&
                    clock->visits.items[leader].first_serial > clock->loop.step_began &&
                    clock->ties < MOST_TIES;
    if (wins_tie || (cycle.names > clock->loop.names && !(cycle.holds_head && is_settled))) {
        clock->ties += wins_tie;
        adopt(clock, leader, cycle.names,
              is_much_wider(cycle.names, clock->visits.items[leader].names));
    }
    return cycle.names;
}

static void follow_loops(StepClock *clock, size_t index) {
    unsigned names = 0;
    if (clock->loop.names > 0 && index == clock->loop.head) {
        names = revisit_head(clock);
    } else if (index < clock->newest) {
        names = revisit_other(clock, index);
    }
    Visit *visit = &clock->visits.items[index];
    visit->names = names > visit->names ? names : visit->names;
}

// What runs long after the loop's head last did is some other phase of the program.
static bool has_left_loop(const StepClock *clock) {
    return clock->basis == STEPS_SEQUENCE &&
           clock->serial - clock->loop.step_began >
               OVERLONG_RATIO * clock->loop.longest + OVERLONG_SLACK;
}

bool steps_count(StepClock *clock, size_t operator_index, const char *name, Moment *moment) {
    while (clock->visits.count <= operator_index) {
        if (!LIST_APPEND(&clock->visits)) {
            return false;
        }
    }
    Visit *visit = &clock->visits.items[operator_index];
    clock->serial++;
    if (!visit->first_serial) {
        visit->first_serial = clock->serial;
        visit->name_hash = hash_name(name);
    } else if (clock->basis <= STEPS_SEQUENCE) {
        follow_loops(clock, operator_index);
    }
    visit->last_serial = clock->serial;
    move_to_front(clock, operator_index);
    *moment = (Moment){clock->serial, has_left_loop(clock) ? 0 : clock->step};
    return true;
}

// NVTX ranges that nest, with no op between their starts, are one step.
void steps_mark(StepClock *clock, StepBasis basis) {
    if (basis > clock->basis) {
        clock->basis = basis;
        clock->numbered_at = clock->first_serial = clock->serial + 1;
        clock->step = 1;
    } else if (basis < clock->basis) {
        return;
    } else if (basis == STEPS_HEADER || clock->marked_at != clock->serial) {
        clock->step++;
    }
    clock->marked_at = clock->serial;
}

void steps_note_host_read(StepClock *clock) {
    clock->read_at = clock->serial;
}

uint64_t steps_of(const StepClock *clock, Moment moment) {
    if (moment.serial >= clock->numbered_at) {
        return moment.step;
    }
    return moment.serial >= clock->first_serial;
}

uint64_t steps_of_earlier_calls(const StepClock *clock, size_t operator_index) {
    return clock->basis == STEPS_SEQUENCE && operator_index < clock->visits.count &&
           clock->visits.items[operator_index].last_serial >= clock->first_serial;
}

void steps_free(StepClock *clock) {
    free(clock->visits.items);
    *clock = (StepClock){0};
}
