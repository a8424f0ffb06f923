#include "inject/ptx/write/tally.h"

#define MEETING ADDED "meeting"

// Gives the predicate that says whether the value is above the word.
static const char *is_above_word(Emitter *emitter, TallyRaise raise) {
    unsigned bits = width_bits(raise.width);
    const char *known = emitter_register(emitter, raise.width);
    const char *is_larger = emitter_register(emitter, WIDTH_PREDICATE);
    emit(emitter, "ld.volatile.global.u%u %s, [%s+%zu]", bits, known, raise.word.base,
         raise.word.offset);
    emit(emitter, "setp.gt.u%u %s, %s, %s", bits, is_larger, raise.value, known);
    return is_larger;
}

static void raise_if(Emitter *emitter, const char *guard, TallyRaise raise) {
    emit_if(emitter, guard, "red.global.max.u%u [%s+%zu], %s", width_bits(raise.width),
            raise.word.base, raise.word.offset, raise.value);
}

void tally_raise(Emitter *emitter, TallyRaise raise) {
    RegisterCounts before = emitter->taken;
    raise_if(emitter, is_above_word(emitter, raise), raise);
    emitter->taken = before;
}

// The mask names only the threads that are here together, so none waits for another.
static const char *find_present(Emitter *emitter) {
    const char *present = emitter_register(emitter, WIDTH_32);
    emit(emitter, "activemask.b32 %s", present);
    return present;
}

static const char *is_lane(Emitter *emitter, const char *lane) {
    const char *own = emitter_register(emitter, WIDTH_32);
    const char *is_it = emitter_register(emitter, WIDTH_PREDICATE);
    emit(emitter, "mov.u32 %s, %%laneid", own);
    emit(emitter, "setp.eq.u32 %s, %s, %s", is_it, own, lane);
    return is_it;
}

static const char *read_lane(Emitter *emitter, const char *value, Width width, const char *lane,
                             const char *present) {
    const char *read = emitter_register(emitter, width);
    if (width == WIDTH_32) {
        emit(emitter, "shfl.sync.idx.b32 %s, %s, %s, 31, %s", read, value, lane, present);
        return read;
    }
    const char *halves[] = {emitter_register(emitter, WIDTH_32),
                            emitter_register(emitter, WIDTH_32)};
    emit(emitter, "mov.b64 {%s, %s}, %s", halves[0], halves[1], value);
    for (size_t i = 0; i < 2; i++) {
        emit(emitter, "shfl.sync.idx.b32 %s, %s, %s, 31, %s", halves[i], halves[i], lane, present);
    }
    emit(emitter, "mov.b64 %s, {%s, %s}", read, halves[0], halves[1]);
    return read;
}

// Returns a predicate that holds in one lane with the largest value. Each round takes the highest
// lane whose value is above the last round's, until there is none.
static const char *holds_largest(Emitter *emitter, const char *value, Width width) {
    const char *present = find_present(emitter);
    const char *rivals = emitter_register(emitter, WIDTH_32);
    const char *lane = emitter_register(emitter, WIDTH_32);
    const char *test = emitter_register(emitter, WIDTH_PREDICATE);
    const char *again = emitter_label(emitter);
    emit(emitter, "mov.b32 %s, %s", rivals, present);
    emit_label(emitter, again);
    emit(emitter, "bfind.u32 %s, %s", lane, rivals);
    const char *best = read_lane(emitter, value, width, lane, present);
    emit(emitter, "setp.gt.u%u %s, %s, %s", width_bits(width), test, value, best);
    emit(emitter, "vote.sync.ballot.b32 %s, %s, %s", rivals, test, present);
    emit(emitter, "setp.ne.u32 %s, %s, 0", test, rivals);
    emit_if(emitter, test, "bra %s", again);
    return is_lane(emitter, lane);
}

void tally_raise_by_warp(Emitter *emitter, TallyRaise raise) {
    if (!emitter->can_vote) {
        tally_raise(emitter, raise);
        return;
    }
    RegisterCounts before = emitter->taken;
    const char *done = emitter_label(emitter);
    emit(emitter, "@!%s bra %s", is_above_word(emitter, raise), done);
    raise_if(emitter, holds_largest(emitter, raise.value, raise.width), raise);
    emit_label(emitter, done);
    emitter->taken = before;
}

// A barrier does not wait for threads that have ended. After the second barrier, the first thread
// to exchange a shared word gets the block's largest value, and leaves zero for the others.
void tally_raise_by_block(Emitter *emitter, const TallyRaise *raises, size_t count) {
    const char *leads[PROBE_MAX_OUTPUTS];
    emit(emitter, ".shared .align 8 .b8 " MEETING "[%zu]", count * sizeof(uint64_t));
    for (size_t i = 0; i < count; i++) {
        leads[i] = holds_largest(emitter, raises[i].value, raises[i].width);
        emit_if(emitter, leads[i], "st.shared.u64 [" MEETING "+%zu], 0", i * sizeof(uint64_t));
    }
    emit(emitter, "barrier.sync 0");
    for (size_t i = 0; i < count; i++) {
        emit_if(emitter, leads[i], "red.shared.max.u%u [" MEETING "+%zu], %s",
                width_bits(raises[i].width), i * sizeof(uint64_t), raises[i].value);
    }
    emit(emitter, "barrier.sync 0");
    for (size_t i = 0; i < count; i++) {
        const char *done = emitter_label(emitter);
        emit(emitter, "@!%s bra %s", leads[i], done);
        emit(emitter, "atom.shared.exch.b%u %s, [" MEETING "+%zu], 0", width_bits(raises[i].width),
             raises[i].value, i * sizeof(uint64_t));
        tally_raise(emitter, raises[i]);
        emit_label(emitter, done);
    }
}

void tally_set_bits(Emitter *emitter, TallyWord word, const char *bits) {
    RegisterCounts before = emitter->taken;
    const char *known = emitter_register(emitter, WIDTH_32);
    const char *has_more = emitter_register(emitter, WIDTH_PREDICATE);
    emit(emitter, "ld.volatile.global.u32 %s, [%s+%zu]", known, word.base, word.offset);
    emit(emitter, "and.b32 %s, %s, %s", known, known, bits);
    emit(emitter, "setp.ne.u32 %s, %s, %s", has_more, known, bits);
    emit_if(emitter, has_more, "red.global.or.b32 [%s+%zu], %s", word.base, word.offset, bits);
    emitter->taken = before;
}

void tally_add(Emitter *emitter, TallyWord word, const char *amount, const char *key) {
    RegisterCounts before = emitter->taken;
    const char *sum = emitter_register(emitter, WIDTH_64);
    const char *peer_count = "1";
    const char *is_sender = NULL;
    if (emitter->can_vote) {
        const char *peers = emitter_register(emitter, WIDTH_32);
        emit(emitter, "match.any.sync.b32 %s, %s, %s", peers, key, find_present(emitter));
        peer_count = emitter_register(emitter, WIDTH_32);
        emit(emitter, "popc.b32 %s, %s", peer_count, peers);
        emit(emitter, "bfind.u32 %s, %s", peers, peers);
        is_sender = is_lane(emitter, peers);
    }
    emit(emitter, "mul.wide.u32 %s, %s, %s", sum, peer_count, amount);
    emit_if(emitter, is_sender, "red.global.add.u64 [%s+%zu], %s", word.base, word.offset, sum);
    emitter->taken = before;
}
