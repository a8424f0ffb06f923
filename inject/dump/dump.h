// dump/ saves the operands of the call that --dump names, as .npy files: its inputs as they were
// before the call, and its outputs. check/check.c calls dump_begin before the op, and dump_end once
// its result has been read. folder.h names the files, and tensor_file.h writes each one.
//
// These functions wait for the op's stream, which must not be capturing.
#ifndef FIRSTNAN_INJECT_DUMP_DUMP_H
#define FIRSTNAN_INJECT_DUMP_DUMP_H

#include "inject/program/op.h"
#include "settings/settings.h"

// Call these at the start and at the end of the session. dump_close says so if no call was saved.
void dump_open(const Settings *settings);
void dump_close(void);

// Whether --dump names this op. It costs next to nothing without that flag.
bool dump_names(const char *op);

// The Dump of a call that ran is never freed, since the call's result may come late. Each operator
// has at most one.
typedef struct Dump Dump;

// A library call is counted only once it has been queued, when it may have overwritten its inputs.
// This saves them beforehand. `call` is the number that the call is going to get.
void dump_preview(const Op *op, uint64_t call, CUcontext context, CUstream stream);

// Saves the inputs. Returns NULL if --dump does not name the call.
Dump *dump_begin(const Op *op, Method method, uint64_t call, CUcontext context, CUstream stream);

// Removes the files of a call that did not run after all.
void dump_discard(Dump *dump);

// Waits for the op and its checks. Its result should then be collected.
void dump_wait(const Dump *dump);

// Adds the ranges of the saved inputs to the call's result, and takes from that result the extents
// that a twin found.
void dump_share_evidence(Dump *dump, InputResult *inputs, size_t input_count,
                         const OutputResult *outputs, size_t output_count);

// Saves the outputs, and says where the files are.
void dump_end(Dump *dump, const Op *op);

#endif
