#include "reports/delivery/launcher.h"

#include <stdlib.h>
#include <string.h>

#include "base/digest.h"

enum {
    MAX_DIGITS = 9
};

typedef struct {
    const char *rank, *world_size;
    const char *job, *step; // these may be NULL
} Launcher;

// The innermost launcher comes first, since Slurm may start torchrun or mpirun, and they pass its
// variables on.
static const Launcher launchers[] = {
    {"RANK", "WORLD_SIZE", "TORCHELASTIC_RUN_ID", NULL},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE", NULL},
    {"PMI_RANK", "PMI_SIZE", NULL, NULL},
    {"SLURM_PROCID", "SLURM_NTASKS", "SLURM_JOB_ID", "SLURM_STEP_ID"},
};

static bool read_number(const char *variable, unsigned *number) {
    const char *value = getenv(variable);
    size_t digits = value ? strspn(value, "0123456789") : 0;
    if (digits == 0 || digits > MAX_DIGITS || value[digits] != '\0') {
        return false;
    }
    *number = (unsigned)strtoul(value, NULL, 10);
    return true;
}

static uint32_t shorten(uint64_t digest) {
    uint32_t folded = (uint32_t)(digest ^ digest >> 32);
    return folded ? folded : 1;
}

uint32_t run_digest(const void *bytes, size_t size) {
    uint64_t digest = DIGEST_START;
    for (size_t i = 0; i < size; i++) {
        digest = digest_byte(digest, ((const uint8_t *)bytes)[i]);
    }
    return shorten(digest);
}

static uint32_t job_digest(const Launcher *launcher) {
    const char *job = launcher->job ? getenv(launcher->job) : NULL;
    const char *step = launcher->step ? getenv(launcher->step) : NULL;
    return job ? shorten(digest_text(digest_text(DIGEST_START, job), step)) : 0;
}

// Slurm calls a batch script or an interactive shell task 0 of all the job's tasks, though srun has
// started none. Its step then has no ID, or a reserved one of ten digits.
static bool is_batch_script(const Placement *placement) {
    unsigned step;
    return strcmp(placement->variable, "SLURM_PROCID") == 0 && getenv("SLURM_SUBMIT_DIR") &&
           !read_number("SLURM_STEP_ID", &step);
}

Placement launcher_placement(void) {
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++) {
        const Launcher *launcher = &launchers[i];
        Placement placement = {.rank.is_known = true, .variable = launcher->rank};
        bool has_size = read_number(launcher->world_size, &placement.world_size);
        if (read_number(launcher->rank, &placement.rank.number) && !is_batch_script(&placement) &&
            (!has_size || placement.rank.number < placement.world_size)) {
            placement.job = job_digest(launcher);
            return placement;
        }
    }
    return (Placement){0};
}

bool placement_has_peers(Placement placement) {
    return placement.rank.is_known && placement.world_size != 1;
}

bool placement_to_ranks(Placement placement, Ranks *ranks) {
    if (!placement.rank.is_known) {
        return true;
    }
    unsigned *number = LIST_APPEND(&ranks->present);
    if (number) {
        *number = placement.rank.number;
        ranks->world_size = placement.world_size;
        ranks->job = placement.job;
    }
    return number != NULL;
}

Rank ranks_lowest(const Ranks *ranks) {
    return ranks->present.count > 0 ? (Rank){true, ranks->present.items[0]} : (Rank){0};
}
