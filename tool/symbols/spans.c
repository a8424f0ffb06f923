#include "tool/symbols/spans.h"

#include <search.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/list.h"
#include "tool/cli/messages.h"

typedef struct {
    Dwarf_Addr start, end;
    Dwarf_Die die;
} Span;

struct Spans {
    Dwarf_Off scope;
    uintptr_t lister;
    LIST(Span) all;
};

// The linker leaves the code that it has discarded at address 0.
void spans_add(Spans *spans, Dwarf_Die *die, Dwarf_Addr start, Dwarf_Addr end) {
    if (start > 0 && start < end) {
        *(Span *)allocated(LIST_APPEND(&spans->all)) = (Span){start, end, *die};
    }
}

void spans_add_code(Spans *spans, Dwarf_Die *die) {
    Dwarf_Addr base = 0, start = 0, end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        spans_add(spans, die, start, end);
    }
}

static int compare_numbers(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int compare_lists(const void *left, const void *right) {
    const Spans *a = left, *b = right;
    return a->scope != b->scope ? compare_numbers(a->scope, b->scope)
                                : compare_numbers(a->lister, b->lister);
}

static int compare_starts(const void *left, const void *right) {
    return compare_numbers(((const Span *)left)->start, ((const Span *)right)->start);
}

static int compare_address(const void *key, const void *item) {
    Dwarf_Addr address = *(const Dwarf_Addr *)key;
    const Span *span = item;
    return (address >= span->end) - (address < span->start);
}

static Spans *list_once(void **cache, Dwarf_Die *scope, SpanLister *list) {
    Spans key = {.scope = dwarf_dieoffset(scope), .lister = (uintptr_t)list};
    Spans **known = tfind(&key, cache, compare_lists);
    if (known) {
        return *known;
    }
    list(scope, &key);
    if (key.all.items) {
        qsort(key.all.items, key.all.count, sizeof(Span), compare_starts);
    }
    Spans *spans = allocated(malloc(sizeof *spans));
    *spans = key;
    return *(Spans **)allocated(tsearch(spans, cache, compare_lists));
}

Dwarf_Die *spans_find(void **cache, Dwarf_Die *scope, SpanLister *list, Dwarf_Addr address) {
    const Spans *spans = list_once(cache, scope, list);
    Span *found = spans->all.items ? bsearch(&address, spans->all.items, spans->all.count,
                                             sizeof(Span), compare_address)
                                   : NULL;
    return found ? &found->die : NULL;
}

static void free_list(void *pointer) {
    Spans *spans = pointer;
    free(spans->all.items);
    free(spans);
}

void spans_free(void *cache) {
    tdestroy(cache, free_list);
}
