// Uses pair up by fingerprint. That fails if the caller was renamed or inlined, or is unknown on
// one side, or if the scope has changed. Then the name alone decides, where it can do so safely.
#include "reports/gate/pairing.h"

#include <stdlib.h>

#include "base/digest.h"
#include "base/digest_table.h"

static bool identify(PairedReport *side, const Report *report) {
    *side = (PairedReport){report, identities_make(report),
                           calloc(report->operators.count + 1, sizeof *side->keys)};
    if (!side->identities || !side->keys) {
        return false;
    }
    for (size_t i = 0; i < report->operators.count; i++) {
        side->keys[i] = operator_fingerprint(&report->operators.items[i], &side->identities[i]);
    }
    return true;
}

// Two of these are equal only if the name has as many uses on both sides.
static uint64_t key_by_name(const PairedReport *side, size_t index) {
    Ordinal ordinal = side->identities[index].by_name;
    uint64_t digest = digest_text(DIGEST_START, side->report->operators.items[index].name);
    return digest_number(digest_number(digest, ordinal.nth), ordinal.count);
}

static DigestTable index_operators(const PairedReport *side, bool by_name) {
    DigestTable indices = {0};
    for (size_t i = 0; i < side->report->operators.count; i++) {
        digest_table_add(&indices, by_name ? key_by_name(side, i) : side->keys[i], (double)i);
    }
    digest_table_sort(&indices);
    return indices;
}

static bool pair_the_rest(PairedReport *run, const PairedReport *baseline, Overlap *overlap) {
    DigestTable in_run = index_operators(run, false);
    DigestTable in_baseline = index_operators(baseline, false);
    DigestTable namesakes = index_operators(baseline, true);
    for (size_t i = 0; i < run->report->operators.count; i++) {
        const DigestEntry *namesake = digest_table_find(&namesakes, key_by_name(run, i));
        bool has_same_fingerprint = digest_table_find(&in_baseline, run->keys[i]) != NULL;
        if (namesake && !has_same_fingerprint) {
            uint64_t key = baseline->keys[(size_t)namesake->value];
            run->keys[i] = digest_table_find(&in_run, key) ? run->keys[i] : key;
        }
        if (run->identities[i].first == i) {
            overlap->paired += digest_table_find(&in_baseline, run->keys[i]) != NULL;
            overlap->by_fingerprint += has_same_fingerprint;
        }
    }
    overlap->in_run = in_run.all.count;
    overlap->in_baseline = in_baseline.all.count;
    bool was_whole = digest_table_free(&in_run);
    was_whole &= digest_table_free(&in_baseline);
    return digest_table_free(&namesakes) && was_whole;
}

bool pairing_make(Pairing *pairing, const Report *run, const Report *baseline) {
    *pairing = (Pairing){0};
    return identify(&pairing->run, run) && identify(&pairing->baseline, baseline) &&
           pair_the_rest(&pairing->run, &pairing->baseline, &pairing->overlap);
}

void pairing_free(Pairing *pairing) {
    free(pairing->run.identities);
    free(pairing->run.keys);
    free(pairing->baseline.identities);
    free(pairing->baseline.keys);
    *pairing = (Pairing){0};
}
