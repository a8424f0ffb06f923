#include "reports/diagnosis/writers.h"

#include <stdlib.h>
#include <sys/param.h>

// The table of writes forgets, so an allocation also keeps one extent around all its uploads,
// and one around what kernels may have written as integers.
typedef struct {
    uint64_t sequence;
    size_t site;
    bool host_writes;
    Write uploads, opaque_writes;
} Allocation;

static Allocation *allocation_at(const Writers *writers, uint64_t address) {
    return extent_tree_find(&writers->allocations, address);
}

static bool allocate(Writers *writers, Transfer transfer, uint64_t sequence) {
    Allocation *added = extent_tree_add(&writers->allocations, transfer.to, sizeof *added);
    if (added) {
        *added = (Allocation){
            .sequence = sequence, .site = transfer.site, .host_writes = transfer.host_writes};
    }
    return added != NULL;
}

static Extent hull(Extent a, Extent b) {
    return (Extent){MIN(a.begin, b.begin), MAX(a.end, b.end)};
}

static size_t set_of(uint64_t address) {
    return (address * 0x9e3779b97f4a7c15U >> 40) % WRITE_SETS;
}

// An op's write never displaces the upload to the same address, since it may cover less.
void writers_note(Writers *writers, const Write *write) {
    Write *set = writers->latest[set_of(write->extent.begin)];
    Write *slot = set;
    for (Write *entry = set; entry < set + WRITES_PER_SET; entry++) {
        if (entry->extent.begin == write->extent.begin && entry->is_upload == write->is_upload) {
            slot = entry;
            break;
        }
        slot = entry->sequence < slot->sequence ? entry : slot;
    }
    if (slot->sequence < write->sequence) {
        *slot = *write;
    }
}

static void widen(Write *all, Write latest) {
    latest.extent = all->sequence ? hull(all->extent, latest.extent) : latest.extent;
    *all = latest;
}

static void note_upload(Writers *writers, Extent extent, size_t site, uint64_t sequence) {
    Write write = {.extent = extent, .sequence = sequence, .site = site, .is_upload = true};
    writers_note(writers, &write);
    Allocation *allocation = allocation_at(writers, extent.begin);
    if (allocation) {
        widen(&allocation->uploads, write);
    }
}

static void note_opaque(Writers *writers, Transfer transfer, uint64_t sequence) {
    Allocation *allocation = allocation_at(writers, transfer.to.begin);
    if (allocation) {
        widen(&allocation->opaque_writes,
              (Write){.extent = transfer.to, .sequence = sequence, .site = transfer.site});
    }
}

static void note_copy(Writers *writers, Transfer copy, uint64_t sequence) {
    const Allocation *from = allocation_at(writers, copy.from.begin);
    if (from && extents_overlap(from->uploads.extent, copy.from)) {
        note_upload(writers, copy.to, from->uploads.site, sequence);
    } else {
        writers_note(writers, &(Write){.extent = copy.to, .sequence = sequence, .site = copy.site});
    }
}

static bool note_unchecked(Writers *writers, Transfer transfer, uint64_t sequence) {
    while (writers->unchecked.count <= transfer.operator_index) {
        if (!LIST_APPEND(&writers->unchecked)) {
            return false;
        }
    }
    UncheckedWrites *writes = &writers->unchecked.items[transfer.operator_index];
    Extent extent = transfer.to.begin < transfer.to.end ? transfer.to : (Extent){0, UINT64_MAX};
    *writes = (UncheckedWrites){writes->sequence ? hull(writes->extent, extent) : extent, sequence};
    return true;
}

bool writers_transfer(Writers *writers, Transfer transfer, uint64_t sequence) {
    if (transfer.kind == TRANSFER_UNCHECKED) {
        return note_unchecked(writers, transfer, sequence);
    }
    if (transfer.kind == TRANSFER_LOST) {
        writers->lost_at = sequence;
    }
    if (transfer.to.begin >= transfer.to.end) {
        return true;
    }
    switch (transfer.kind) {
    case TRANSFER_ALLOCATION:
        return allocate(writers, transfer, sequence);
    case TRANSFER_RELEASE:
        extent_tree_remove(&writers->allocations, transfer.to);
        break;
    case TRANSFER_UPLOAD:
        note_upload(writers, transfer.to, transfer.site, sequence);
        break;
    case TRANSFER_COPY:
        note_copy(writers, transfer, sequence);
        break;
    case TRANSFER_OPAQUE:
    case TRANSFER_MOVE:
        note_opaque(writers, transfer, sequence);
        break;
    case TRANSFER_CLEAR:
        writers_note(writers,
                     &(Write){.extent = transfer.to, .sequence = sequence, .site = transfer.site});
        break;
    default:
        break;
    }
    return true;
}

// What was written before the allocation was made belongs to an earlier one.
static const Write *find_write(const Writers *writers, Extent extent, uint64_t sequence,
                               bool uploads_only) {
    const Allocation *allocation = allocation_at(writers, extent.begin);
    uint64_t since = allocation ? allocation->sequence : 0;
    const Write *found = NULL;
    for (size_t i = 0; i < (size_t)WRITE_SETS * WRITES_PER_SET; i++) {
        const Write *write = &writers->latest[i / WRITES_PER_SET][i % WRITES_PER_SET];
        if (write->sequence > since && write->sequence < sequence &&
            (write->is_upload || !uploads_only) && extents_overlap(write->extent, extent)) {
            found = write;
            since = write->sequence;
        }
    }
    if (!found && allocation && extents_overlap(allocation->uploads.extent, extent)) {
        return &allocation->uploads;
    }
    return found;
}

const Write *writers_find(const Writers *writers, Extent extent, uint64_t sequence) {
    return find_write(writers, extent, sequence, false);
}

// An uploaded mask is traced at every call, so the usual answers come without a search.
static const Write *find_upload(const Writers *writers, const Allocation *allocation, Extent extent,
                                uint64_t sequence) {
    if (allocation && !extents_overlap(allocation->uploads.extent, extent)) {
        return NULL;
    }
    const Write *set = writers->latest[set_of(extent.begin)];
    for (const Write *entry = set; allocation && entry < set + WRITES_PER_SET; entry++) {
        if (entry->sequence == allocation->uploads.sequence &&
            extents_overlap(entry->extent, extent)) {
            return entry;
        }
    }
    return find_write(writers, extent, sequence, true);
}

bool writers_suspect(const Writers *writers, size_t operator_index, Extent extent, uint64_t since) {
    const UncheckedWrites *writes = &writers->unchecked.items[operator_index];
    return writes->sequence > since && extents_overlap(writes->extent, extent);
}

Provenance writers_trace(const Writers *writers, Extent extent, uint64_t sequence) {
    const Allocation *allocation = allocation_at(writers, extent.begin);
    const Write *upload = find_upload(writers, allocation, extent, sequence);
    Provenance found = {.cause = CAUSE_UNKNOWN};
    if (upload) {
        found = (Provenance){.cause = CAUSE_UPLOADED,
                             .site = upload->site,
                             .since = upload->sequence,
                             .is_upload = true};
    } else if (allocation) {
        found = (Provenance){.cause = CAUSE_UNINITIALIZED,
                             .site = allocation->site,
                             .since = allocation->sequence,
                             .host_writes = allocation->host_writes};
    }
    found.lost_track = writers->lost_at > found.since;
    if (allocation && allocation->opaque_writes.sequence > found.since &&
        extents_overlap(allocation->opaque_writes.extent, extent)) {
        found.opaque_site = allocation->opaque_writes.site;
    }
    bool is_in_doubt = found.host_writes || found.lost_track || found.opaque_site;
    for (size_t i = 0; !is_in_doubt && i < writers->unchecked.count; i++) {
        is_in_doubt = writers_suspect(writers, i, extent, found.since);
    }
    found.cause = is_in_doubt ? CAUSE_UNKNOWN : found.cause;
    return found;
}

void writers_free(Writers *writers) {
    extent_tree_free(&writers->allocations);
    free(writers->unchecked.items);
}
