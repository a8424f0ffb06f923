// The report as data. The tracker fills it in, and every rendering is made from it alone.
// A Report owns all that it points to; an unknown string is NULL. docs/report.md gives its JSON.
#ifndef FIRSTNAN_REPORTS_REPORT_H
#define FIRSTNAN_REPORTS_REPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernels/formats.h"
#include "reports/list.h"

enum {
    REPORT_FORMAT = 1,
    HISTORY_POINTS = 32
};

typedef enum {
    VERDICT_CLEAN,
    VERDICT_BAD,
    VERDICT_INCOMPLETE
} Verdict;

// How an operator's calls were checked.
typedef enum {
    METHOD_NONE,
    METHOD_SCAN,
    METHOD_PROBE,
    METHOD_INFERRED
} Method;

typedef enum {
    VALUE_NAN,
    VALUE_POS_INF,
    VALUE_NEG_INF
} BadValue;

// The library records the first three fields, and the command resolves the rest from them.
typedef struct {
    char *module;    // absolute path of the executable or shared object
    char *build_id;  // in hexadecimal
    uint64_t offset; // the return address, less the module's load bias
    char *function;
    char *file;
    unsigned line; // 0 when unknown
} Frame;

typedef LIST(Frame) Stack; // innermost frame first

// An output's magnitude over the run. Point i covers `calls_per_point` calls from call
// i * calls_per_point + 1 on, and is negative when none of them was checked.
typedef struct {
    uint64_t calls_per_point;
    size_t count;
    double absmax[HISTORY_POINTS];
} History;

typedef struct {
    char *name; // a library's name for it ("C"), or a kernel's parameter, from 0 ("arg2")
    FloatFormat dtype;
    double absmax; // the largest finite magnitude
    History history;
} Output;

// A name plus a call stack.
typedef struct {
    char *name;
    int pid;
    Method method;
    uint64_t calls;
    uint64_t checked_calls;
    uint64_t bad_calls;     // those that wrote NaN or Inf, as an origin or as a victim
    char *unchecked_reason; // why `checked_calls` falls short of `calls`
    char *fallback_reason;  // why a kernel was inferred, when it was to be probed
    Stack stack;
    LIST(Output) outputs;
} Operator;

#define UNKNOWN_INDEX UINT64_MAX

// The non-finite values that one call wrote to one output.
typedef struct {
    char *name;
    uint64_t nan, pos_inf, neg_inf;
    uint64_t first_index; // in elements from the output's pointer, not counting padding
    uint64_t elements;    // how many were scanned; 0 for a probe
} BadOutput;

typedef enum {
    INPUT_UNKNOWN,
    INPUT_FINITE,
    INPUT_BAD
} InputState;

typedef struct {
    char *name;
    FloatFormat dtype;
    InputState state; // of the values that the call loaded from it
} Input;

// A line of device code.
typedef struct {
    char *file;
    unsigned line;
} SourceLine;

// An operator that a finding's value went on to reach.
typedef struct {
    size_t operator_index;
    uint64_t call;
} PathStep;

// An origin: an op that wrote NaN or Inf without reading any that an earlier op wrote.
typedef struct {
    size_t operator_index;
    uint64_t call;      // the first call that did so, from 1
    uint64_t last_call; // the latest of them
    uint64_t count;     // how many did
    uint64_t sequence;  // the first one's place among all ops of its process
    double time;        // when it was seen, in seconds since 1970
    BadValue value;
    FloatFormat dtype;
    bool ambiguous;    // inferred, where stale values or another stream could have misled
    SourceLine source; // of the store that wrote the first bad element
    BadOutput output;
    LIST(Input) inputs;
    LIST(PathStep) path; // the first few victims, in order
} Finding;

typedef struct {
    char *call;
    char *status;
    uint64_t count;
    Stack stack;
} ApiError;

typedef struct {
    char *name;
    int driver_version; // as cuDriverGetVersion gives it: 13000 for CUDA 13.0
} Device;

typedef LIST(char *) Strings;

typedef struct {
    Strings command;
    int pid;
    int exit_code; // -1 when unknown
    int signal;    // 0 when none
    bool finished; // false while it runs, so also in the report that a killed process leaves
} Process;

typedef struct {
    double min_coverage; // in percent
    Process process;
    LIST(Device) devices;
    LIST(Operator) operators;
    LIST(Finding) findings; // earliest first
    LIST(ApiError) api_errors;
    Strings problems; // why checks were lost; any of them keeps the verdict from `clean`
} Report;

typedef struct {
    uint64_t ops;
    uint64_t checked;
} Coverage;

Report report_empty(void);
void report_free(Report *report);

// Adds a copy of `text` unless it is already there. False when memory runs out.
bool report_add_problem(Report *report, const char *text);

Coverage report_coverage(const Report *report);
const Finding *report_first_bad(const Report *report);
Verdict report_verdict(const Report *report);

// 100 only when every op was checked, however many there were, and 0 when there were none.
double coverage_percent(Coverage coverage);

// The names in the JSON. METHOD_NONE has none, and gives NULL.
const char *verdict_name(Verdict verdict);
const char *method_name(Method method);
const char *bad_value_name(BadValue value);

// Adds a copy of `text`. False when memory runs out.
bool strings_add(Strings *strings, const char *text);
void strings_free(Strings *strings);
void frame_free(Frame *frame);
void stack_free(Stack *stack);

#endif
