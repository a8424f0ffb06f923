// Puts this process's place in its job into the report.
#ifndef FIRSTNAN_INJECT_RECORDER_OWN_RANK_H
#define FIRSTNAN_INJECT_RECORDER_OWN_RANK_H

#include <stddef.h>

// Call it once the recorder is open.
void own_rank_record(void);

// The process has joined a communicator of that many ranks, which all know it by `id`.
void own_rank_note_communicator(int ranks, const void *id, size_t id_size);

#endif
