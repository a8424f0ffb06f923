// Transfers that wait for the checks queued before them, oldest first. The caller locks.
#ifndef FIRSTNAN_INJECT_QUEUE_BACKLOG_H
#define FIRSTNAN_INJECT_QUEUE_BACKLOG_H

#include "reports/diagnosis/observations.h"

enum {
    BACKLOG_CAPACITY = 1 << 15
};

typedef struct {
    Transfer transfer;
    uint64_t sequence;
} WaitingTransfer;

// A zeroed one is empty.
typedef struct {
    size_t first, count;
    WaitingTransfer items[BACKLOG_CAPACITY];
} Backlog;

// When it is full, a TRANSFER_LOST takes the place of the first transfer that is dropped, and
// another that of the last.
void backlog_add(Backlog *backlog, Transfer transfer, uint64_t sequence);

// Removes the oldest, if it came before `sequence`.
bool backlog_take_before(Backlog *backlog, uint64_t sequence, WaitingTransfer *taken);

#endif
