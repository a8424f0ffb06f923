#include "tests/sim/nccl/mail.h"

#include "tests/sim/common/support.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    POLL_MICROSECONDS = 500,
    MAX_POLLS = 100 * 1000000 / POLL_MICROSECONDS
};

static char *message_path(const Mailbox *box, int from, int to, uint64_t number) {
    return sim_format("%s/%d-%d-%" PRIu64, box->folder, from, to, number);
}

void mail_send(Mailbox *box, int peer, const void *bytes, size_t size) {
    char *path = message_path(box, box->rank, peer, box->sent[peer]++);
    char *draft = sim_format("%s.draft", path);
    FILE *file = fopen(draft, "we");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0 ||
        rename(draft, path) != 0) {
        sim_complain("NCCL cannot write %s: %m", path);
        abort();
    }
    free(draft);
    free(path);
}

void mail_receive(Mailbox *box, int peer, void *bytes, size_t size) {
    char *path = message_path(box, peer, box->rank, box->received[peer]++);
    FILE *file;
    for (int polls = 0; !(file = fopen(path, "re")) && polls < MAX_POLLS; polls++) {
        usleep(POLL_MICROSECONDS);
    }
    if (!file || fread(bytes, 1, size, file) != size || fgetc(file) != EOF) {
        sim_complain("NCCL's rank %d got %s from rank %d", box->rank,
                     file ? "a message of the wrong size" : "nothing", peer);
        abort();
    }
    fclose(file);
    unlink(path);
    free(path);
}
