#include "inject/system/shared_object.h"

#include <dlfcn.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "arch/x86_64/abi.h"

enum {
    VERSION_INDEX_MASK = 0x7fff
};

static const ElfW(Phdr) * find_segment(const SharedObject *object, uint32_t type) {
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type == type) {
            return &object->dlpi_phdr[i];
        }
    }
    return NULL;
}

static const ElfW(Phdr) * segment_at(const SharedObject *object, const void *address) {
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            (uintptr_t)address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            return segment;
        }
    }
    return NULL;
}

bool shared_object_holds(const SharedObject *object, const void *address) {
    return segment_at(object, address) != NULL;
}

typedef struct {
    const void *address;
    SharedObject *found;
} Search;

static int take_if_holder(SharedObject *object, size_t size, void *data) {
    (void)size;
    const Search *search = data;
    *search->found = *object;
    return shared_object_holds(object, search->address);
}

bool shared_object_at(const void *address, SharedObject *object) {
    return dl_iterate_phdr(take_if_holder, &(Search){address, object});
}

bool shared_object_of(void *handle, SharedObject *object) {
    struct link_map *map;
    return dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 && shared_object_at(map->l_ld, object);
}

// 0 if the dynamic section has no such entry.
static uintptr_t dynamic_value(const SharedObject *object, int64_t tag) {
    const ElfW(Phdr) *segment = find_segment(object, PT_DYNAMIC);
    const ElfW(Dyn) *entry = segment ? (const void *)(object->dlpi_addr + segment->p_vaddr) : NULL;
    while (entry && entry->d_tag != DT_NULL && entry->d_tag != tag) {
        entry++;
    }
    return entry && entry->d_tag == tag ? entry->d_un.d_val : 0;
}

// glibc adds the object's address to some of these entries, and not to others.
static const void *dynamic_table(const SharedObject *object, int64_t tag) {
    uintptr_t value = dynamic_value(object, tag);
    return (const void *)(value && value < object->dlpi_addr ? object->dlpi_addr + value : value);
}

static bool is_named(const SharedObject *object, const char *name) {
    const char *strings = dynamic_table(object, DT_STRTAB);
    uintptr_t soname = dynamic_value(object, DT_SONAME);
    return strcmp(strchr(name, '/') ? object->dlpi_name : basename(object->dlpi_name), name) == 0 ||
           (soname && strcmp(strings + soname, name) == 0);
}

typedef struct {
    const char *name;
    const SharedObject *object;
} Naming;

static int compare_if_named(SharedObject *object, size_t size, void *data) {
    (void)size;
    const Naming *naming = data;
    if (!is_named(object, naming->name)) {
        return 0;
    }
    return object->dlpi_phdr == naming->object->dlpi_phdr ? 1 : -1;
}

// Of two libraries with one name, the loader takes the first.
static bool needs(const SharedObject *object, const SharedObject *library) {
    const ElfW(Phdr) *segment = find_segment(object, PT_DYNAMIC);
    const ElfW(Dyn) *entry = segment ? (const void *)(object->dlpi_addr + segment->p_vaddr) : NULL;
    const char *strings = dynamic_table(object, DT_STRTAB);
    for (; entry && entry->d_tag != DT_NULL; entry++) {
        const char *name = entry->d_tag == DT_NEEDED ? strings + entry->d_un.d_val : NULL;
        if (name && is_named(library, name) &&
            dl_iterate_phdr(compare_if_named, &(Naming){name, library}) > 0) {
            return true;
        }
    }
    return false;
}

static int take_if_parent(SharedObject *object, size_t size, void *data) {
    (void)size;
    SharedObject *library = data;
    if (object->dlpi_phdr == library->dlpi_phdr) {
        return -1;
    }
    if (!needs(object, library)) {
        return 0;
    }
    *library = *object;
    return 1;
}

SharedObject shared_object_root(const SharedObject *object) {
    SharedObject root = *object;
    while (dl_iterate_phdr(take_if_parent, &root) > 0) {
    }
    return root;
}

static void visit_relocations(const SharedObject *object, int64_t table_tag, int64_t size_tag,
                              size_t first, ImportVisitor *visit, void *data) {
    const ElfW(Rela) *relocations = dynamic_table(object, table_tag);
    const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
    const char *strings = dynamic_table(object, DT_STRTAB);
    size_t count = dynamic_value(object, size_tag) / sizeof *relocations;
    for (size_t i = first; relocations && symbols && strings && i < count; i++) {
        const ElfW(Rela) *relocation = &relocations[i];
        uint32_t type = ELF64_R_TYPE(relocation->r_info);
        if (type == ARCH_RELOCATION_CALL || type == ARCH_RELOCATION_ADDRESS ||
            (type == ARCH_RELOCATION_WORD && relocation->r_addend == 0)) {
            const ElfW(Sym) *entry = &symbols[ELF64_R_SYM(relocation->r_info)];
            Import import = {strings + entry->st_name, entry,
                             (void **)(object->dlpi_addr + relocation->r_offset),
                             type == ARCH_RELOCATION_CALL};
            visit(object, &import, data);
        }
    }
}

// Relative relocations name no symbol. They come first, and a large library has millions.
void shared_object_visit_imports(const SharedObject *object, ImportVisitor *visit, void *data) {
    visit_relocations(object, DT_RELA, DT_RELASZ, dynamic_value(object, DT_RELACOUNT), visit, data);
    visit_relocations(object, DT_JMPREL, DT_PLTRELSZ, 0, visit, data);
}

static unsigned version_index(const SharedObject *object, const ElfW(Sym) * entry) {
    const ElfW(Versym) *indices = dynamic_table(object, DT_VERSYM);
    const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
    return indices ? indices[entry - symbols] & VERSION_INDEX_MASK : VER_NDX_GLOBAL;
}

static const void *advance(const void *entry, size_t bytes) {
    return bytes ? (const char *)entry + bytes : NULL;
}

// A library that calls a function of its own asks for a version that it defines itself.
const char *shared_object_import_version(const SharedObject *object, const Import *import) {
    unsigned index = version_index(object, import->entry);
    const char *strings = dynamic_table(object, DT_STRTAB);
    if (index <= VER_NDX_GLOBAL) {
        return NULL;
    }
    for (const ElfW(Verneed) *library = dynamic_table(object, DT_VERNEED); library;
         library = advance(library, library->vn_next)) {
        for (const ElfW(Vernaux) *version = advance(library, library->vn_aux); version;
             version = advance(version, version->vna_next)) {
            if ((version->vna_other & VERSION_INDEX_MASK) == index) {
                return strings + version->vna_name;
            }
        }
    }
    for (const ElfW(Verdef) *version = dynamic_table(object, DT_VERDEF); version;
         version = advance(version, version->vd_next)) {
        const ElfW(Verdaux) *name = advance(version, version->vd_aux);
        if (version->vd_ndx == index && name) {
            return strings + name->vda_name;
        }
    }
    return NULL;
}

static uint32_t gnu_hash(const char *symbol) {
    uint32_t hash = 5381;
    for (; *symbol; symbol++) {
        hash = hash * 33 + (unsigned char)*symbol;
    }
    return hash;
}

// The table has four words, a Bloom filter, the buckets, and then a word for each exported symbol
// whose lowest bit ends its bucket.
static const ElfW(Sym) * find_export(const SharedObject *object, const char *symbol) {
    const uint32_t *table = dynamic_table(object, DT_GNU_HASH);
    const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
    const char *strings = dynamic_table(object, DT_STRTAB);
    if (!table || !symbols || !strings || table[0] == 0) {
        return NULL;
    }
    uint32_t bucket_count = table[0], first_exported = table[1], filter_words = 2 * table[2];
    const uint32_t *buckets = table + 4 + filter_words, *chains = buckets + bucket_count;
    for (uint32_t i = buckets[gnu_hash(symbol) % bucket_count]; i > 0;
         i = chains[i - first_exported] & 1 ? 0 : i + 1) {
        if (symbols[i].st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC &&
            strcmp(strings + symbols[i].st_name, symbol) == 0) {
            return &symbols[i];
        }
    }
    return NULL;
}

void *shared_object_function(const SharedObject *object, const char *symbol) {
    const ElfW(Sym) *entry = find_export(object, symbol);
    return entry ? (void *)(object->dlpi_addr + entry->st_value) : NULL;
}

bool shared_object_has_version_of(const SharedObject *object, const char *symbol) {
    const ElfW(Sym) *entry = find_export(object, symbol);
    return entry && version_index(object, entry) > VER_NDX_GLOBAL;
}

// Once it has relocated an object, the loader takes away the right to write to these pages.
static bool is_sealed(const SharedObject *object, uintptr_t page, uintptr_t page_size) {
    const ElfW(Phdr) *segment = find_segment(object, PT_GNU_RELRO);
    uintptr_t begin = segment ? object->dlpi_addr + segment->p_vaddr : 0;
    return segment && begin < page + page_size && page + page_size <= begin + segment->p_memsz;
}

bool shared_object_rebind(const SharedObject *object, const Import *import, void *function) {
    const ElfW(Phdr) *segment = segment_at(object, import->slot);
    uintptr_t page_size = getpagesize(), page = (uintptr_t)import->slot & -page_size;
    bool sealed = is_sealed(object, page, page_size);
    if (!segment || !(segment->p_flags & PF_W) ||
        (sealed && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0)) {
        return false;
    }
    *import->slot = function;
    if (sealed) {
        mprotect((void *)page, page_size, PROT_READ);
    }
    return true;
}
