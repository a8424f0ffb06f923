// When the host runs so far ahead that half the records are in use, later calls of an operator
// share one record on each stream. The device then merges their figures and keeps the first bad
// call, so nothing has to wait and no origin is dropped.
#include "inject/check/pending.h"

#include <utlist.h>

#include "inject/check/results.h"

enum {
    CROWDED = RECORD_COUNT / 2
};

typedef enum {
    ENTRY_CHECK,
    ENTRY_IGNORED_CHECK,
    ENTRY_TRANSFER
} EntryKind;

struct Pending {
    Pending *prev, *next;
    Pending *next_shared; // among those in its bucket of `shared`
    EntryKind kind;
    bool is_shared;
    bool has_arrived;
    Context *context; // NULL for a transfer
    Lane *lane;
    uint64_t sequence; // of the last scan to publish into its record, or of the transfer
    Transfer transfer;
    QueuedOp op;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Pending pool[RECORD_COUNT]; // entry i uses record i of its context
static size_t ever_used, in_use;
static Pending *spare, *queue;
static Pending *shared[CROWDED];
static uint64_t last_sequence;

static const ScanRecord *record_of(const Pending *entry) {
    return &entry->context->records[entry - pool];
}

// The latest entry to be freed is reused first, so most of the pool's pages are never touched.
static Pending *take_entry(void) {
    Pending *entry = spare;
    if (entry) {
        spare = entry->next;
    } else if (ever_used < RECORD_COUNT) {
        entry = &pool[ever_used++];
    } else {
        return NULL;
    }
    in_use++;
    entry->is_shared = false;
    entry->context = NULL;
    entry->lane = NULL;
    return entry;
}

static Pending **bucket_of(size_t operator_index) {
    return &shared[operator_index % CROWDED];
}

static void free_entry(Pending *entry) {
    if (entry->is_shared) {
        LL_DELETE2(*bucket_of(entry->op.id.operator_index), entry, next_shared);
    }
    if (entry->lane) {
        lane_release(entry->lane);
    }
    LL_PREPEND(spare, entry);
    in_use--;
}

static void retire(Pending *entry) {
    DL_DELETE(queue, entry);
    free_entry(entry);
}

Pending *pending_reserve(Context *context, Lane *lane) {
    pthread_mutex_lock(&lock);
    Pending *entry = take_entry();
    if (entry) {
        entry->context = context;
        entry->lane = lane;
    } else {
        lane_release(lane);
    }
    pthread_mutex_unlock(&lock);
    return entry;
}

static Pending *find_shared(const Lane *lane, const Op *op, size_t operator_index) {
    Pending *entry = *bucket_of(operator_index);
    while (entry && !(entry->lane == lane && entry->op.id.operator_index == operator_index &&
                      queued_op_can_merge(&entry->op, op))) {
        entry = entry->next_shared;
    }
    return entry;
}

static void enqueue_check(Pending *entry, const Op *op, const CallId *id, uint64_t sequence) {
    entry->kind = id ? ENTRY_CHECK : ENTRY_IGNORED_CHECK;
    queued_op_init(&entry->op, op, id ? *id : (CallId){0}, sequence);
    DL_APPEND(queue, entry);
    if (id && in_use > CROWDED) {
        entry->is_shared = true;
        LL_PREPEND2(*bucket_of(id->operator_index), entry, next_shared);
    }
}

void pending_submit(Pending *reserved, const Op *op, const CallId *id, ScanLaunch *launch) {
    pthread_mutex_lock(&lock);
    launch->sequence = ++last_sequence;
    launch->call = id ? id->call : 0;
    Pending *entry =
        id && in_use > CROWDED ? find_shared(reserved->lane, op, id->operator_index) : NULL;
    launch->merge = entry != NULL;
    if (entry) {
        entry->op.calls++;
        free_entry(reserved);
    } else {
        entry = reserved;
        enqueue_check(entry, op, id, launch->sequence);
    }
    entry->sequence = launch->sequence;
    launch->record = entry->context->records_on_device + (entry - pool) * sizeof(ScanRecord);
    pthread_mutex_unlock(&lock);
}

// Transfers only help to tell victims from origins, so they give way to checks when crowded.
void pending_add_transfer(Transfer transfer) {
    pthread_mutex_lock(&lock);
    Pending *entry = queue && in_use < CROWDED ? take_entry() : NULL;
    if (entry) {
        entry->kind = ENTRY_TRANSFER;
        entry->sequence = ++last_sequence;
        entry->transfer = transfer;
        DL_APPEND(queue, entry);
    } else if (!queue) {
        journal_add_transfer(transfer, ++last_sequence);
    }
    pthread_mutex_unlock(&lock);
}

static bool may_write(const Pending *entry, Extent extent) {
    if (entry->kind == ENTRY_TRANSFER) {
        return extents_overlap(entry->transfer.to, extent);
    }
    for (size_t i = 0; i < entry->op.output_count; i++) {
        if (extents_overlap(entry->op.outputs[i].extent, extent)) {
            return true;
        }
    }
    return false;
}

// The outputs whose bad values lie where an unread op of another stream writes too.
static uint32_t contested_outputs(const Pending *entry, const ScanRecord *record) {
    uint32_t contested = 0;
    if (entry->op.method != METHOD_INFERRED || record->bad_calls == 0) {
        return 0;
    }
    for (const Pending *other = queue; other; other = other->next) {
        for (size_t i = 0; other->lane && other->lane != entry->lane && i < entry->op.output_count;
             i++) {
            Extent bad = {record->bad[i].begin, record->bad[i].end};
            contested |= (uint32_t)may_write(other, bad) << i;
        }
    }
    return contested & record->bad_regions;
}

// Newest first: once an op is seen to have finished, so is every op that it waited for, and a
// victim is never read before its origin. A transfer is taken to be done when a later op is.
static void mark_arrivals(void) {
    bool later_has_arrived = false;
    for (Pending *entry = queue ? queue->prev : NULL; entry;
         entry = entry == queue ? NULL : entry->prev) {
        entry->has_arrived =
            entry->kind == ENTRY_TRANSFER
                ? later_has_arrived
                : __atomic_load_n(&record_of(entry)->sequence, __ATOMIC_ACQUIRE) == entry->sequence;
        later_has_arrived |= entry->has_arrived;
    }
}

void pending_collect(void) {
    pthread_mutex_lock(&lock);
    mark_arrivals();
    for (Pending *entry = queue, *next; entry; entry = next) {
        next = entry->next;
        if (entry->kind == ENTRY_TRANSFER && (entry->has_arrived || entry == queue)) {
            journal_add_transfer(entry->transfer, entry->sequence);
        } else if (!entry->has_arrived) {
            continue;
        } else if (entry->kind == ENTRY_CHECK) {
            const ScanRecord *record = record_of(entry);
            queued_op_report(&entry->op, record, contested_outputs(entry, record));
        }
        retire(entry);
    }
    pthread_mutex_unlock(&lock);
}

// Of merged calls and pointer arrays the host does not know every address.
static bool may_read(const Pending *entry, Extent extent) {
    bool all_dense = entry->op.dense_outputs == (1U << entry->op.output_count) - 1;
    return entry->op.calls > 1 || !all_dense || may_write(entry, extent);
}

size_t pending_count(const Context *context, Extent extent) {
    size_t count = 0;
    pthread_mutex_lock(&lock);
    for (const Pending *entry = queue; entry; entry = entry->next) {
        count += entry->context == context && may_read(entry, extent);
    }
    pthread_mutex_unlock(&lock);
    return count;
}

// A shared record may already hold a bad call from before the scans that will never come.
static void abandon(const Pending *entry, const char *reason) {
    const ScanRecord *record = record_of(entry);
    if (__atomic_load_n(&record->sequence, __ATOMIC_ACQUIRE) >= entry->op.sequence) {
        QueuedOp partial = entry->op;
        partial.complete = false;
        queued_op_report(&partial, record, 0);
    }
    journal_mark_unchecked(entry->op.id.operator_index, reason);
    journal_add_problem(reason);
}

void pending_abandon(const Context *context, const char *reason) {
    pthread_mutex_lock(&lock);
    for (Pending *entry = queue, *next; entry; entry = next) {
        next = entry->next;
        if (entry->context != context) {
            continue;
        }
        if (entry->kind == ENTRY_CHECK) {
            abandon(entry, reason);
        }
        retire(entry);
    }
    pthread_mutex_unlock(&lock);
}
