// Stands in for every function that NVIDIA's library exports and the simulated one lacks, so that a
// program always loads, and such a call fails loudly.
#ifndef FIRSTNAN_SIM_COMMON_UNSUPPORTED_H
#define FIRSTNAN_SIM_COMMON_UNSUPPORTED_H

// The refusing function for one of NVIDIA's exports, or NULL when NVIDIA has no such name.
void *unsupported_find(const char *name);

#endif
