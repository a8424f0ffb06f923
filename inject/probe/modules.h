// Remembers which image each of the program's modules, libraries and kernels came from.
#ifndef FIRSTNAN_INJECT_PROBE_MODULES_H
#define FIRSTNAN_INJECT_PROBE_MODULES_H

#include "inject/images/image.h"
#include "inject/probe/recipes.h"

// Takes over `image`. With a `refusal` instead, no kernel of this module is probed.
void modules_add(const void *module, Image *image, const char *refusal);

// `child` is a kernel, function or module that the driver gave for `parent`.
void modules_add_child(const void *child, const void *parent);

void modules_remove(const void *module);

// Why a handle's kernel can have no twin, as far as is known without reading its PTX; or NULL.
// `module` gets the module or library that it came from, or NULL.
const char *modules_refusal(const void *handle, const void **module);

// The recipe for a kernel whose code was written for `virtual_arch`. If there is none, or it has
// no twin for a reason, that is the `refusal`.
const Recipe *modules_recipe(const void *handle, const char *mangled, int virtual_arch,
                             const char **refusal);

#endif
