// An executable or shared object on disk, with its symbol table and its DWARF.
// Addresses are the file's own, before any load bias.
#ifndef FIRSTNAN_TOOL_SYMBOLS_MODULE_H
#define FIRSTNAN_TOOL_SYMBOLS_MODULE_H

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/list.h"

typedef struct Module Module;
typedef LIST(Dwarf_Die) Dies;

// A compilation unit.
typedef struct {
    Dwarf_Die die;
    Dwarf_Addr bias; // what to add to its addresses to get the module's
    Dies functions;  // all that have code
    void *spans;     // for spans_find
} Unit;

// Returns NULL if the file cannot be read, or no longer has that build ID. `build_id` may be NULL.
Module *module_open(const char *path, const char *build_id);
void module_close(Module *module);

// The symbol whose code holds `address`, still mangled, or NULL.
const char *module_symbol_at(Module *module, uint64_t address);

// Returns false if the module defines no such function.
bool module_find_function(Module *module, const char *symbol, uint64_t *address);

// Returns NULL if there is no DWARF for that address.
Unit *module_unit_at(Module *module, uint64_t address);
Dwarf_Die *unit_function_at(Unit *unit, uint64_t address);

// Visits each child of the DIE `parent`.
#define DIE_FOR_EACH_CHILD(child, parent)                                                          \
    for (Dwarf_Die child##_storage, *(child) = die_first_child(parent, &child##_storage); child;   \
         (child) = die_next_sibling(child))

Dwarf_Die *die_first_child(Dwarf_Die *parent, Dwarf_Die *storage);
Dwarf_Die *die_next_sibling(Dwarf_Die *die);

// A function's mangled name, or NULL where DWARF has none: for C, and for static functions.
const char *die_linkage_name(Dwarf_Die *function);

// Returns the mangled name, or else the plain one, or else "". That tells a unit's functions apart.
const char *die_symbol(Dwarf_Die *function);

#endif
