// A map from extents of memory, which do not overlap, to data. It is searched by address.
#ifndef FIRSTNAN_REPORTS_DIAGNOSIS_EXTENT_TREE_H
#define FIRSTNAN_REPORTS_DIAGNOSIS_EXTENT_TREE_H

#include "reports/diagnosis/observations.h"

// A zeroed tree is empty.
typedef struct {
    void *root;
} ExtentTree;

// Adds `extent`, which must not be empty, in place of all that it overlaps. Returns its `size`
// zeroed bytes of data, or NULL when memory runs out.
void *extent_tree_add(ExtentTree *tree, Extent extent, size_t size);

// Returns the data of the extent that holds the address, or NULL.
void *extent_tree_find(const ExtentTree *tree, uint64_t address);

void extent_tree_remove(ExtentTree *tree, Extent extent);
void extent_tree_free(ExtentTree *tree);

#endif
