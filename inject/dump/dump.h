// Saves one call's inputs, as they were before it, and its outputs. It waits for the op's stream,
// which must not be capturing, and whose context is given.
#ifndef FIRSTNAN_INJECT_DUMP_DUMP_H
#define FIRSTNAN_INJECT_DUMP_DUMP_H

#include "inject/program/op.h"
#include "settings/settings.h"

// Call them at the start and at the end of the session.
void dump_open(const Settings *settings);
void dump_close(void);

// It costs next to nothing without --dump.
bool dump_names(const char *op);

// That of a call which ran is never freed, since its result may come late. An operator has one.
typedef struct Dump Dump;

// A library call is counted only once it has been queued. This comes before that, and saves the
// inputs of what is going to be that call.
void dump_preview(const Op *op, uint64_t call, CUcontext context, CUstream stream);

// Saves the inputs. NULL if --dump does not name the call.
Dump *dump_begin(const Op *op, Method method, uint64_t call, CUcontext context, CUstream stream);

// The call did not run after all.
void dump_discard(Dump *dump);

// Waits for the op and its checks. Its result should then be collected.
void dump_wait(const Dump *dump);

// Gives the result the ranges that it lacks, and takes the extents that a twin found.
void dump_share_evidence(Dump *dump, InputResult *inputs, size_t input_count,
                         const OutputResult *outputs, size_t output_count);

// Saves the outputs, and says where the files are.
void dump_end(Dump *dump, const Op *op);

#endif
