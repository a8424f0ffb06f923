// Decides whether an access to global memory moves floats, and of which format.
#ifndef FIRSTNAN_INJECT_PTX_PLAN_TYPING_H
#define FIRSTNAN_INJECT_PTX_PLAN_TYPING_H

#include "inject/ptx/flow/analysis.h"

typedef enum {
    CONTENT_FLOATS,
    CONTENT_OTHER, // nothing that can be a non-finite float
    CONTENT_UNKNOWN
} Content;

// A bit for each integer in a vector that also holds something else, as a struct's fields may.
unsigned typing_integer_elements(const Transfer *transfer);

// Refuses the job rather than give CONTENT_UNKNOWN.
Content typing_of_store(Job *job, const MemoryAccess *access, FloatFormat *format);

// Needs the uses of the loaded values, by stores too.
Content typing_of_load(const Transfer *transfer, FloatFormat *format);

// What a load through a parameter reads, if that is plain integers. Its `bits` are 0 if not.
IntegerType typing_of_integers(const Transfer *transfer, const Signature *signature);

#endif
