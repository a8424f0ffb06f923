// Searches the jumps out of the called function, depth first, for chains that lead to the function
// that was reached. DWARF 4 has GNU's names for what DWARF 5 made standard.
#include "tool/symbols/tail_calls.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "tool/cli/messages.h"
#include "tool/symbols/spans.h"

typedef struct {
    uint64_t return_address;
    const char *target;
    bool is_jump;
    Dwarf_Die die;
} DwarfCall;

typedef LIST(DwarfCall) DwarfCalls;

typedef struct {
    Module *module;
    const char *reached;
    TailCalls chain; // the one being tried
    TailCalls found;
    unsigned chains_found;
} Search;

static Dwarf_Attribute *either_attribute(Dwarf_Die *die, unsigned standard, unsigned gnu,
                                         Dwarf_Attribute *storage) {
    return dwarf_attr(die, dwarf_hasattr(die, standard) ? standard : gnu, storage);
}

// Returns false for a call through a pointer.
static bool read_call_site(const Unit *unit, Dwarf_Die *die, DwarfCall *site) {
    Dwarf_Attribute value;
    Dwarf_Addr address = 0;
    Dwarf_Die target;
    if (dwarf_formaddr(either_attribute(die, DW_AT_call_return_pc, DW_AT_low_pc, &value),
                       &address) != 0 ||
        !dwarf_formref_die(either_attribute(die, DW_AT_call_origin, DW_AT_abstract_origin, &value),
                           &target)) {
        return false;
    }
    site->return_address = address + unit->bias;
    site->die = *die;
    site->target = die_symbol(&target);
    site->is_jump = either_attribute(die, DW_AT_call_tail_call, DW_AT_GNU_tail_call, &value);
    return true;
}

static void list_call_sites(const Unit *unit, Dwarf_Die *scope, DwarfCalls *sites) {
    DIE_FOR_EACH_CHILD(child, scope) {
        int tag = dwarf_tag(child);
        DwarfCall site;
        if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) {
            list_call_sites(unit, child, sites);
        } else if ((tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) &&
                   read_call_site(unit, child, &site)) {
            *(DwarfCall *)allocated(LIST_APPEND(sites)) = site;
        }
    }
}

// Returns false if the unit has no code for that function. The unit may have several clones of it.
static bool list_sites_of(Unit *unit, const char *symbol, DwarfCalls *sites) {
    bool defined = false;
    for (size_t i = 0; i < unit->functions.count; i++) {
        if (strcmp(die_symbol(&unit->functions.items[i]), symbol) == 0) {
            list_call_sites(unit, &unit->functions.items[i], sites);
            defined = true;
        }
    }
    return defined;
}

// A library call's operator is named without the "_v2" that its symbol may have.
static bool is_reached(const Search *search, const char *symbol) {
    size_t length = strlen(search->reached);
    return strncmp(symbol, search->reached, length) == 0 &&
           (symbol[length] == '\0' || strcmp(symbol + length, "_v2") == 0);
}

// Follows a call or jump that `unit` makes to `symbol`.
static void follow(Search *search, Unit *unit, const char *symbol) {
    if (is_reached(search, symbol)) {
        search->found = search->chain;
        search->chains_found++;
        return;
    }
    if (search->chain.count == MAX_TAIL_CALLS) {
        return;
    }
    DwarfCalls sites = {0};
    uint64_t address = 0;
    if (!list_sites_of(unit, symbol, &sites) &&
        module_find_function(search->module, symbol, &address)) {
        unit = module_unit_at(search->module, address);
        if (unit) {
            list_sites_of(unit, symbol, &sites);
        }
    }
    for (size_t i = 0; i < sites.count && search->chains_found < 2; i++) {
        if (sites.items[i].is_jump) {
            search->chain.return_addresses[search->chain.count++] = sites.items[i].return_address;
            follow(search, unit, sites.items[i].target);
            search->chain.count--;
        }
    }
    free(sites.items);
}

const char *tail_calls_function_at(Module *module, uint64_t return_address) {
    Unit *unit = module_unit_at(module, return_address - 1);
    Dwarf_Die *function = unit ? unit_function_at(unit, return_address - 1) : NULL;
    return function ? die_symbol(function) : module_symbol_at(module, return_address - 1);
}

// The addresses are the unit's own, without its bias.
static void list_return_addresses(Dwarf_Die *function, Spans *spans) {
    DwarfCalls sites = {0};
    list_call_sites(&(Unit){0}, function, &sites);
    for (size_t i = 0; i < sites.count; i++) {
        DwarfCall *site = &sites.items[i];
        spans_add(spans, &site->die, site->return_address, site->return_address + 1);
    }
    free(sites.items);
}

TailCalls tail_calls_between(Module *module, uint64_t return_address, const char *reached) {
    Unit *unit = module_unit_at(module, return_address - 1);
    Dwarf_Die *caller = unit ? unit_function_at(unit, return_address - 1) : NULL;
    if (!caller) {
        return (TailCalls){0};
    }
    Search search = {.module = module, .reached = reached};
    Dwarf_Die *call =
        spans_find(&unit->spans, caller, list_return_addresses, return_address - unit->bias);
    DwarfCall site;
    if (call && read_call_site(unit, call, &site)) {
        follow(&search, unit, site.target);
    }
    return search.chains_found == 1 ? search.found : (TailCalls){0};
}
