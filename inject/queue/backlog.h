// The copies, fills and allocations that wait for the checks queued before them, oldest first. The
// caller holds the queue's lock.
#ifndef FIRSTNAN_INJECT_QUEUE_BACKLOG_H
#define FIRSTNAN_INJECT_QUEUE_BACKLOG_H

#include "reports/diagnosis/observations.h"

enum {
    BACKLOG_CAPACITY = 1 << 15,
    BACKLOG_ROOM_FOR_LOSSES = 2
};

typedef struct {
    Transfer transfer;
    uint64_t sequence;
} WaitingTransfer;

// A zeroed backlog is empty.
typedef struct {
    size_t first, count;
    WaitingTransfer items[BACKLOG_CAPACITY];
} Backlog;

// When the backlog is full, one TRANSFER_LOST takes the place of the first transfer that is
// dropped, and another takes the place of the last.
static inline void backlog_add(Backlog *backlog, Transfer transfer, uint64_t sequence) {
    if (backlog->count >= BACKLOG_CAPACITY - BACKLOG_ROOM_FOR_LOSSES) {
        transfer = (Transfer){.kind = TRANSFER_LOST};
    }
    backlog->count += backlog->count < BACKLOG_CAPACITY;
    backlog->items[(backlog->first + backlog->count - 1) % BACKLOG_CAPACITY] =
        (WaitingTransfer){transfer, sequence};
}

// Removes the oldest transfer, if it came before `sequence`. An empty backlog starts again at its
// first item, so that most of its pages are never touched.
static inline bool backlog_take_before(Backlog *backlog, uint64_t sequence,
                                       WaitingTransfer *taken) {
    if (backlog->count == 0 || backlog->items[backlog->first].sequence >= sequence) {
        return false;
    }
    *taken = backlog->items[backlog->first];
    backlog->first = --backlog->count == 0 ? 0 : (backlog->first + 1) % BACKLOG_CAPACITY;
    return true;
}

#endif
