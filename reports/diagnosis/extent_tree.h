// Things that lie in memory without overlapping, found by address.
#ifndef FIRSTNAN_REPORTS_DIAGNOSIS_EXTENT_TREE_H
#define FIRSTNAN_REPORTS_DIAGNOSIS_EXTENT_TREE_H

#include "reports/diagnosis/observations.h"

// Zeroed, it is empty.
typedef struct {
    void *root;
} ExtentTree;

// Replaces all that `extent` overlaps, which must not be empty, by `size` zeroed bytes. Gives
// those, or NULL when memory runs out.
void *extent_tree_add(ExtentTree *tree, Extent extent, size_t size);

// The bytes of what holds that address, or NULL.
void *extent_tree_find(const ExtentTree *tree, uint64_t address);

void extent_tree_remove(ExtentTree *tree, Extent extent);
void extent_tree_free(ExtentTree *tree);

#endif
