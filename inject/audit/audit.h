// --audit: CUPTI as a witness of whether the GPU ran any kernel that no hook saw, and of each
// operator's time on the GPU. Without that flag these functions do nothing.
#ifndef FIRSTNAN_INJECT_AUDIT_AUDIT_H
#define FIRSTNAN_INJECT_AUDIT_AUDIT_H

#include <stdbool.h>
#include <stddef.h>

void audit_request(void);

// Attaches CUPTI, once. The driver is loaded, and the caller holds no lock.
void audit_start(void);

// Around the calling thread's outermost hooked call, which has this name.
void audit_enter(const char *call);
void audit_leave(void);

// That call is one of this operator's, or replays it as a node of a graph.
void audit_note_operator(const char *name, size_t operator_index);

#endif
