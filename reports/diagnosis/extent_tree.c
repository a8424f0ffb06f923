#include "reports/diagnosis/extent_tree.h"

#include <search.h>
#include <stdlib.h>

// Each node is an Extent, with the caller's bytes behind it.
static int compare_extents(const void *left, const void *right) {
    const Extent *a = left, *b = right;
    if (a->end <= b->begin) {
        return -1;
    }
    return b->end <= a->begin;
}

static Extent *find_overlap(const ExtentTree *tree, Extent extent) {
    Extent **node = extent.begin < extent.end ? tfind(&extent, &tree->root, compare_extents) : NULL;
    return node ? *node : NULL;
}

void *extent_tree_add(ExtentTree *tree, Extent extent, size_t size) {
    extent_tree_remove(tree, extent);
    Extent *added = calloc(1, sizeof extent + size);
    if (!added) {
        return NULL;
    }
    *added = extent;
    if (!tsearch(added, &tree->root, compare_extents)) {
        free(added);
        return NULL;
    }
    return added + 1;
}

void *extent_tree_find(const ExtentTree *tree, uint64_t address) {
    Extent *found = find_overlap(tree, (Extent){address, address + 1});
    return found ? found + 1 : NULL;
}

void extent_tree_remove(ExtentTree *tree, Extent extent) {
    for (Extent *found; (found = find_overlap(tree, extent));) {
        tdelete(found, &tree->root, compare_extents);
        free(found);
    }
}

void extent_tree_free(ExtentTree *tree) {
    tdestroy(tree->root, free);
    tree->root = NULL;
}
