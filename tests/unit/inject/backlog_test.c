#include "inject/queue/backlog.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static Backlog backlog;

static void add(uint64_t sequence) {
    backlog_add(&backlog, (Transfer){.to.begin = sequence, .kind = TRANSFER_UPLOAD}, sequence);
}

Test(backlog, gives_only_what_came_before) {
    WaitingTransfer taken;
    add(5);
    cr_assert_not(backlog_take_before(&backlog, 5, &taken));
    cr_assert(backlog_take_before(&backlog, 6, &taken) && taken.transfer.to.begin == 5);
    cr_assert_not(backlog_take_before(&backlog, UINT64_MAX, &taken));
}

// Gives how many transfers were missing before this one.
static uint64_t expect_next(WaitingTransfer taken, WaitingTransfer *last) {
    bool is_loss = taken.transfer.kind == TRANSFER_LOST;
    uint64_t gap = taken.sequence - last->sequence - 1;
    if (taken.sequence <= last->sequence || (gap > 0 && !is_loss) ||
        (!is_loss && taken.transfer.to.begin != taken.sequence)) {
        cr_assert_fail("%zu follows %zu", (size_t)taken.sequence, (size_t)last->sequence);
    }
    *last = taken;
    return gap + is_loss;
}

Test(backlog, keeps_the_order_and_never_drops_one_in_silence) {
    unsigned seed = 5;
    uint64_t added = 0, lost = 0;
    WaitingTransfer taken, last = {0};
    for (int round = 0; round < 20; round++) {
        for (int count = rand_r(&seed) % (2 * BACKLOG_CAPACITY); count > 0; count--) {
            add(++added);
        }
        int count = rand_r(&seed) % BACKLOG_CAPACITY;
        while (count-- > 0 && backlog_take_before(&backlog, UINT64_MAX, &taken)) {
            lost += expect_next(taken, &last);
        }
    }
    while (backlog_take_before(&backlog, UINT64_MAX, &taken)) {
        lost += expect_next(taken, &last);
    }
    cr_assert_eq(last.sequence, added);
    cr_assert(lost > 0 && added - lost > BACKLOG_CAPACITY);
}
