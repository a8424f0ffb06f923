// Writes one instance of a kernel or device function for a twin.
#ifndef FIRSTNAN_INJECT_PTX_WRITE_FUNCTION_H
#define FIRSTNAN_INJECT_PTX_WRITE_FUNCTION_H

#include "inject/ptx/plan/exits.h"

typedef struct {
    Job *job;
    const Outline *outline;
    const ProbePlan *plan;
    Text *module;
    Text *scratch;
    Gathering gathering;
    bool is_detailed; // which of the two twins is being written
} TwinWriter;

// As in an Emitter.
bool function_can_vote(Job *job, const Outline *outline);

// An instance that needs the ProbeArgument takes it last. It has a name of its own in each twin,
// unless it is the plain twin's kernel. Any other keeps its function's name and parameters.
void function_write_head(const TwinWriter *writer, const Instance *instance);
void function_write_body(const TwinWriter *writer, const Instance *instance);

#endif
