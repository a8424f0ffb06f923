// Keeps twins in the cache, refusals included.
#ifndef FIRSTNAN_INJECT_IMAGES_TWIN_CACHE_H
#define FIRSTNAN_INJECT_IMAGES_TWIN_CACHE_H

#include "inject/images/cache.h"
#include "inject/ptx/twin.h"

// Free a hit with `twin_free`. A miss leaves `twin` zeroed. A hit keeps to the limits of
// kernels/probe.h, and its indices of outputs and variables are in range. Its indices of parameters
// must be checked at the launch.
bool twin_cache_get(const Cache *cache, CacheKey key, Twin *twin);

bool twin_cache_put(const Cache *cache, CacheKey key, const Twin *twin);

#endif
