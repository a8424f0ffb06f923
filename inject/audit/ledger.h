// The ledger lists the hooked calls, and matches the kernels that ran with them. CUPTI ties each
// kernel to an API call, and gives that call's thread and times. A kernel counts as seen if that
// thread was inside a hook at any time during the call. The hook may surround the API call, as in a
// library, or lie within it, as in the runtime.
//
// Records may come in any order. Every function is safe to call from any thread.
#ifndef FIRSTNAN_INJECT_AUDIT_LEDGER_H
#define FIRSTNAN_INJECT_AUDIT_LEDGER_H

#include "reports/model/report.h"

// Returns the time in nanoseconds.
uint64_t ledger_now(void);

// A span is the time that a thread spends in a hooked call. Each launch's span is expected to match
// an API call's record.
void ledger_open_span(uint32_t thread_id, uint64_t time, bool is_launch);
void ledger_note_owner(uint32_t thread_id, size_t operator_index);
void ledger_close_span(uint32_t thread_id, uint64_t time);

// A graph's kernels all share one span, and can be told apart by name alone.
void ledger_note_node(const char *text, size_t operator_index);

void ledger_add_call(uint32_t correlation, uint32_t thread_id, uint64_t begin, uint64_t end);
void ledger_add_kernel(uint32_t correlation, const char *mangled, double seconds, bool is_node);

// Tries again to match the kernels whose API calls had not arrived.
void ledger_match_waiting(void);

uint64_t ledger_launches(void);

// Returns why the list of missed kernels cannot be trusted, or NULL. `earlier_launches` is the
// count from before the last records were asked for.
const char *ledger_doubt(uint64_t earlier_launches);

// Fills in the audit and the operators' times. Returns false when memory runs out.
bool ledger_conclude(Report *report, bool is_whole);

#endif
