#include "inject/recorder/own_rank.h"

#include "inject/recorder/recorder.h"
#include "reports/delivery/launcher.h"

static bool place(Report *report, void *unused) {
    (void)unused;
    return placement_to_ranks(launcher_placement(), &report->ranks);
}

void own_rank_record(void) {
    recorder_edit(place, NULL);
}

static bool note_communicator(Report *report, void *data) {
    const Ranks *joined = data;
    if (report->ranks.world_size == joined->world_size && report->ranks.communicator == 0) {
        report->ranks.communicator = joined->communicator;
    }
    return true;
}

void own_rank_note_communicator(int ranks, const void *id, size_t id_size) {
    Ranks joined = {.world_size = (unsigned)ranks, .communicator = run_digest(id, id_size)};
    recorder_edit(note_communicator, &joined);
}
