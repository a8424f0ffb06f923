// Reads modules with libdw, which also finds debug information that is kept in a separate file.
#include "tool/symbols/module.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>

#include "tool/cli/messages.h"
#include "tool/symbols/spans.h"

struct Module {
    Dwfl *session;
    Dwfl_Module *file;
    LIST(Unit *) units; // those that have been needed
};

static bool has_build_id(Dwfl_Module *file, const char *expected) {
    const unsigned char *bytes = NULL;
    GElf_Addr address = 0;
    int length = dwfl_module_build_id(file, &bytes, &address);
    Text text = {0};
    for (int i = 0; i < length; i++) {
        text_printf(&text, "%02x", bytes[i]);
    }
    char *actual = allocated(text_finish(&text));
    bool same = strcasecmp(actual, expected) == 0;
    free(actual);
    return same;
}

Module *module_open(const char *path, const char *build_id) {
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo};
    Module *module = allocated(calloc(1, sizeof *module));
    module->session = allocated(dwfl_begin(&callbacks));
    module->file = dwfl_report_elf(module->session, path, path, -1, 0, true);
    dwfl_report_end(module->session, NULL, NULL);
    if (!module->file || (build_id && !has_build_id(module->file, build_id))) {
        module_close(module);
        return NULL;
    }
    return module;
}

void module_close(Module *module) {
    if (!module) {
        return;
    }
    for (size_t i = 0; i < module->units.count; i++) {
        free(module->units.items[i]->functions.items);
        spans_free(module->units.items[i]->spans);
        free(module->units.items[i]);
    }
    free(module->units.items);
    dwfl_end(module->session);
    free(module);
}

const char *module_symbol_at(Module *module, uint64_t address) {
    GElf_Off offset = 0;
    GElf_Sym symbol;
    const char *name =
        dwfl_module_addrinfo(module->file, address, &offset, &symbol, NULL, NULL, NULL);
    return name && offset < symbol.st_size ? name : NULL; // not merely the nearest label
}

bool module_find_function(Module *module, const char *symbol, uint64_t *address) {
    int count = dwfl_module_getsymtab(module->file);
    for (int i = 0; i < count; i++) {
        GElf_Sym entry;
        const char *name =
            dwfl_module_getsym_info(module->file, i, &entry, address, NULL, NULL, NULL);
        if (name && entry.st_shndx != SHN_UNDEF && strcmp(name, symbol) == 0) {
            return true;
        }
    }
    return false;
}

Dwarf_Die *die_first_child(Dwarf_Die *parent, Dwarf_Die *storage) {
    return dwarf_child(parent, storage) == 0 ? storage : NULL;
}

Dwarf_Die *die_next_sibling(Dwarf_Die *die) {
    return dwarf_siblingof(die, die) == 0 ? die : NULL;
}

// A function's DIE can be anywhere: in a namespace, in a class, or for a lambda in a function.
static void list_functions(Dwarf_Die *parent, Dies *functions) {
    DIE_FOR_EACH_CHILD(child, parent) {
        if (dwarf_tag(child) == DW_TAG_subprogram &&
            (dwarf_hasattr(child, DW_AT_low_pc) || dwarf_hasattr(child, DW_AT_ranges))) {
            *(Dwarf_Die *)allocated(LIST_APPEND(functions)) = *child;
        }
        list_functions(child, functions);
    }
}

// The quick look-up needs .debug_aranges, which clang leaves out.
static Dwarf_Die *find_unit_die(Dwfl_Module *file, uint64_t address, Dwarf_Addr *bias) {
    Dwarf_Die *die = dwfl_module_addrdie(file, address, bias);
    if (die && dwarf_haspc(die, address - *bias) > 0) {
        return die;
    }
    die = dwfl_module_nextcu(file, NULL, bias);
    while (die && dwarf_haspc(die, address - *bias) <= 0) {
        die = dwfl_module_nextcu(file, die, bias);
    }
    return die;
}

Unit *module_unit_at(Module *module, uint64_t address) {
    Dwarf_Addr bias = 0;
    Dwarf_Die *die = find_unit_die(module->file, address, &bias);
    if (!die) {
        return NULL;
    }
    for (size_t i = 0; i < module->units.count; i++) {
        if (dwarf_dieoffset(&module->units.items[i]->die) == dwarf_dieoffset(die)) {
            return module->units.items[i];
        }
    }
    Unit *unit = allocated(malloc(sizeof *unit));
    *unit = (Unit){.die = *die, .bias = bias};
    list_functions(&unit->die, &unit->functions);
    *(Unit **)allocated(LIST_APPEND(&module->units)) = unit;
    return unit;
}

static void list_code_of_functions(Dwarf_Die *die, Spans *spans) {
    const Unit *unit = (const Unit *)die; // its first member
    for (size_t i = 0; i < unit->functions.count; i++) {
        spans_add_code(spans, &unit->functions.items[i]);
    }
}

Dwarf_Die *unit_function_at(Unit *unit, uint64_t address) {
    return spans_find(&unit->spans, &unit->die, list_code_of_functions, address - unit->bias);
}

const char *die_linkage_name(Dwarf_Die *function) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
}

const char *die_symbol(Dwarf_Die *function) {
    const char *name = die_linkage_name(function);
    name = name ? name : dwarf_diename(function);
    return name ? name : "";
}
