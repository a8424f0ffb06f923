// Messages between the ranks of a communicator, as files in its folder. Sending never waits, and
// no socket is opened.
#ifndef FIRSTNAN_SIM_NCCL_MAIL_H
#define FIRSTNAN_SIM_NCCL_MAIL_H

#include <nccl.h>
#include <stdint.h>

enum {
    MAX_RANKS = 64
};

typedef struct {
    char folder[sizeof(ncclUniqueId)];
    int rank, ranks;
    uint64_t sent[MAX_RANKS], received[MAX_RANKS]; // so far, by peer
} Mailbox;

void mail_send(Mailbox *box, int peer, const void *bytes, size_t size);

// Waits for the peer's next message. It ends the process if that has another size, or never comes.
void mail_receive(Mailbox *box, int peer, void *bytes, size_t size);

#endif
