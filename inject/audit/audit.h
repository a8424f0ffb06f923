// audit/ implements --audit. It uses CUPTI's records to find any kernel that the GPU ran and no
// hook saw, and to measure each operator's time on the GPU. Without that flag these functions do
// nothing.
//
// hooks/hook.c calls audit_enter and audit_leave around each hooked call. cupti.h receives CUPTI's
// records, and ledger.h matches them with those calls. The outcome goes into the report at exit.
#ifndef FIRSTNAN_INJECT_AUDIT_AUDIT_H
#define FIRSTNAN_INJECT_AUDIT_AUDIT_H

#include <stdbool.h>
#include <stddef.h>

void audit_request(void);

// Attaches CUPTI, once. The driver is loaded, and the caller holds no lock.
void audit_start(void);

// Call these around the calling thread's outermost hooked call. `call` is its name.
void audit_enter(const char *call);
void audit_leave(void);

// Notes that the current hooked call belongs to this operator, or runs it as a node of a graph.
void audit_note_operator(const char *name, size_t operator_index);

#endif
