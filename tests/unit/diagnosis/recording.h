// Plays sequences of ops to a tracker. It keeps what each buffer holds, so a test says only what an
// op does of its own: by default an op passes on what it reads.
#ifndef FIRSTNAN_TESTS_UNIT_DIAGNOSIS_RECORDING_H
#define FIRSTNAN_TESTS_UNIT_DIAGNOSIS_RECORDING_H

#include <criterion/criterion.h>

#include "reports/diagnosis/tracker.h"

enum {
    NO_BUFFER,
    BATCH,
    WEIGHTS,
    HIDDEN,
    SCORES,
    MASK,
    LOSS,
    GRADIENT,
    STATISTICS,
    BUFFER_LIMIT = 2 * LIVE_VALUES_ROOM + 1,
    BUFFER_FLOATS = 64
};

typedef struct {
    const char *name; // stands for an operator; what follows a '@' is its call site
    int from, and_from, to;
    ValueSet makes;     // from finite values
    ValueSet overflows; // the same, by outgrowing the format
    ValueSet chooses;
    ValueSet turns_into; // what it makes of any non-finite value that it reads
    bool erases;         // by a max or the like
    bool selects;        // it drops what it reads, by a select
    bool tests;          // it only tests what it reads
    bool only_copies, is_collective, is_log;
    bool fills;    // its bad values leave nothing finite in its output
    double factor; // its float argument, if that is not 0
    Method method; // a probe, if none
    double absmax;
    uint64_t sequence;            // the next, if 0
    void (*adjust)(CallResult *); // a last change to the result
} RecordedOp;

extern Tracker tracker;
extern bool tracker_kept_all;       // memory has not run out
extern bool recording_goes_quietly; // calls take the tracker's fast path where they may
extern int recorded_quiet_calls;

// Each test starts so, with every buffer allocated and finite.
void start_recording(void);

Extent buffer(int index);
void play(RecordedOp op);
void play_step(void);

// `site` names the call.
void play_allocation(int to, const char *site, bool host_writes);
void play_upload(int to, ValueSet values, const char *site);
void play_copy(int to, int from);
void play_download(int from);
void play_transfer(Transfer transfer);

// Changes what a buffer holds without the tracker's knowledge.
void hold(int index, ValueSet values);

size_t operator_named(const char *name);
size_t site_named(const char *call);

// These end the run, and conclude.
const Report *finish(void);
const Finding *finding_of(const char *name); // its only one
void expect_finding(const char *name, BadValue value, Cause cause, Fate fate);
void expect_findings(size_t count, Verdict verdict);

// The path's operators with spaces between: "-name" for one that erased, and "host" for a copy.
const char *path_of(const Finding *finding);

#endif
