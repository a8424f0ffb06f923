#include "inject/probes/sources.h"

#include <stdlib.h>
#include <string.h>

#include "inject/system/hash_table.h"
#include "inject/system/lock.h"

typedef struct {
    const void *module;
    Image *image;
    const char *refusal;
    int open_arch; // that `text` was taken for, or 0
    ModuleText text;
} Source;

typedef struct {
    const void *handle;
    Source *source;
    UT_hash_handle hh;
} Handle;

static Lock lock;
static Handle *handles;

static Handle *find(const void *handle) {
    Handle *entry;
    HASH_FIND_PTR(handles, &handle, entry);
    return entry;
}

static bool bind_handle(const void *handle, Source *source) {
    Handle *entry = find(handle);
    if (!entry && (entry = calloc(1, sizeof *entry))) {
        entry->handle = handle;
        HASH_ADD_PTR(handles, handle, entry);
    }
    if (entry) {
        entry->source = source;
    }
    return entry != NULL;
}

void sources_add(const void *module, Image *image, const char *refusal) {
    sources_remove(module); // one that went with its context
    Source *source = calloc(1, sizeof *source);
    lock_take(&lock);
    if (source && bind_handle(module, source)) {
        *source = (Source){.module = module, .image = image, .refusal = refusal};
    } else {
        image_free(image);
        free(source);
    }
    lock_release(&lock);
}

// A handle may be an old one used again, which must not keep its old source.
void sources_add_child(const void *child, const void *parent) {
    lock_take(&lock);
    const Handle *known = find(parent);
    bind_handle(child, known ? known->source : NULL);
    lock_release(&lock);
}

// The handles stay in the table, for the driver will use them again.
void sources_remove(const void *module) {
    lock_take(&lock);
    const Handle *known = find(module);
    Source *source = known ? known->source : NULL;
    if (source && source->module == module) {
        for (Handle *entry = handles; entry; entry = entry->hh.next) {
            entry->source = entry->source == source ? NULL : entry->source;
        }
        module_text_close(&source->text);
        image_free(source->image);
        free(source);
    }
    lock_release(&lock);
}

static const char *refusal_of(const Handle *entry) {
    return entry && entry->source ? entry->source->refusal : "firstnan did not see its module load";
}

const char *sources_refusal(const void *handle, const void **module) {
    lock_take(&lock);
    const Handle *entry = find(handle);
    const char *refusal = refusal_of(entry);
    *module = entry && entry->source ? entry->source->module : NULL;
    lock_release(&lock);
    return refusal;
}

static bool open_text(Source *source, int virtual_arch, const char **refusal) {
    if (source->open_arch == virtual_arch) {
        return true;
    }
    ImagePtx ptx;
    if (!image_ptx(source->image, virtual_arch, &ptx, refusal)) {
        return false;
    }
    module_text_close(&source->text);
    source->text = module_text_open(ptx);
    source->open_arch = virtual_arch;
    return true;
}

const Recipe *sources_recipe(const void *handle, const char *mangled, int virtual_arch,
                             const char **refusal) {
    lock_take(&lock);
    const Handle *entry = find(handle);
    const Recipe *recipe = NULL;
    *refusal = virtual_arch > 0 ? refusal_of(entry) : "the driver did not give its PTX version";
    if (!*refusal && open_text(entry->source, virtual_arch, refusal)) {
        recipe = recipes_find(&entry->source->text, mangled, refusal);
    }
    lock_release(&lock);
    return recipe;
}
