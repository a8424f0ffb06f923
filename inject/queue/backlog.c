#include "inject/queue/backlog.h"

enum {
    ROOM_FOR_LOSSES = 2
};

void backlog_add(Backlog *backlog, Transfer transfer, uint64_t sequence) {
    if (backlog->count >= BACKLOG_CAPACITY - ROOM_FOR_LOSSES) {
        transfer = (Transfer){.kind = TRANSFER_LOST};
    }
    backlog->count += backlog->count < BACKLOG_CAPACITY;
    backlog->items[(backlog->first + backlog->count - 1) % BACKLOG_CAPACITY] =
        (WaitingTransfer){transfer, sequence};
}

// An empty backlog starts afresh, so that most of its pages are never touched.
bool backlog_take_before(Backlog *backlog, uint64_t sequence, WaitingTransfer *taken) {
    if (backlog->count == 0 || backlog->items[backlog->first].sequence >= sequence) {
        return false;
    }
    *taken = backlog->items[backlog->first];
    backlog->first = --backlog->count == 0 ? 0 : (backlog->first + 1) % BACKLOG_CAPACITY;
    return true;
}
