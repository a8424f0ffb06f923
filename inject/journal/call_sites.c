#include "inject/journal/call_sites.h"

#include <stdlib.h>
#include <string.h>

#include "inject/system/hash_table.h"

typedef struct {
    const char *name, *detail;
    size_t graph_node;
    void *addresses[CALL_STACK_DEPTH];
} Key;

typedef struct SiteEntry {
    UT_hash_handle hh;
    size_t index;
    struct SiteEntry *successor; // the one that was looked for next, last time
    _Alignas(Key) char key[];    // the used part of a Key
} SiteEntry;

// Gives the size of the used part.
static size_t make_key(Key *key, const char *name, const char *detail, const CallStack *stack) {
    key->name = name;
    key->detail = detail;
    key->graph_node = stack->graph_node;
    memcpy(key->addresses, stack->addresses, stack->depth * sizeof(void *));
    return offsetof(Key, addresses) + stack->depth * sizeof(void *);
}

static bool has_key(const SiteEntry *site, const char *name, const char *detail,
                    const CallStack *stack) {
    const Key *key = (const Key *)site->key;
    size_t bytes = stack->depth * sizeof(void *);
    return key->name == name && key->detail == detail && key->graph_node == stack->graph_node &&
           site->hh.keylen == offsetof(Key, addresses) + bytes &&
           memcmp(key->addresses, stack->addresses, bytes) == 0;
}

static SiteEntry *look_up(const CallSites *sites, const char *name, const char *detail,
                          const CallStack *stack) {
    Key key;
    size_t size = make_key(&key, name, detail, stack);
    SiteEntry *site;
    HASH_FIND(hh, sites->table, &key, size, site);
    return site;
}

// Training repeats itself, so a guess mostly saves the hashing.
bool call_sites_find(CallSites *sites, const char *name, const char *detail, const CallStack *stack,
                     size_t *index) {
    SiteEntry *site = sites->latest ? sites->latest->successor : NULL;
    if (!site || !has_key(site, name, detail, stack)) {
        site = look_up(sites, name, detail, stack);
    }
    if (sites->latest) {
        sites->latest->successor = site;
    }
    sites->latest = site;
    if (site) {
        *index = site->index;
    }
    return site != NULL;
}

bool call_sites_add(CallSites *sites, const char *name, const char *detail, const CallStack *stack,
                    size_t index) {
    Key key;
    size_t size = make_key(&key, name, detail, stack);
    SiteEntry *site = malloc(sizeof *site + size);
    if (!site) {
        return false;
    }
    site->index = index;
    site->successor = NULL;
    memcpy(site->key, &key, size);
    HASH_ADD_KEYPTR(hh, sites->table, site->key, size, site);
    if (!site->hh.tbl) {
        free(site);
        return false;
    }
    return true;
}

void call_sites_clear(CallSites *sites) {
    SiteEntry *site = sites->table;
    HASH_CLEAR(hh, sites->table);
    sites->latest = NULL;
    while (site) {
        SiteEntry *next = site->hh.next;
        free(site);
        site = next;
    }
}
