// Finds the DIE for an address among many, such as the thousands of calls of one function. Each
// list is made and sorted once, when it is first needed.
#ifndef FIRSTNAN_TOOL_SYMBOLS_SPANS_H
#define FIRSTNAN_TOOL_SYMBOLS_SPANS_H

#include <elfutils/libdw.h>

typedef struct Spans Spans;

// Adds what lies in `scope`. The spans should not overlap.
typedef void SpanLister(Dwarf_Die *scope, Spans *spans);

void spans_add(Spans *spans, Dwarf_Die *die, Dwarf_Addr start, Dwarf_Addr end);

// Adds each range of the DIE's code.
void spans_add_code(Spans *spans, Dwarf_Die *die);

// Returns NULL if no span holds the address. `cache` starts as NULL, and owns the result.
Dwarf_Die *spans_find(void **cache, Dwarf_Die *scope, SpanLister *list, Dwarf_Addr address);

void spans_free(void *cache);

#endif
