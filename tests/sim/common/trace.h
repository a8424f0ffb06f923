// What the simulated driver tells the stand-in CUPTI, as NVIDIA's does through a private table.
#ifndef FIRSTNAN_SIM_COMMON_TRACE_H
#define FIRSTNAN_SIM_COMMON_TRACE_H

#include <stdbool.h>
#include <stdint.h>

// None is called with the driver's lock held.
typedef struct {
    // Around a thread's outermost call of the runtime or the driver. Those within have no record.
    void (*begin_call)(void);
    void (*end_call)(uint32_t correlation, bool is_runtime);
    void (*kernel_ran)(uint32_t correlation, const char *name, bool is_node, uint64_t nanoseconds);
} Tracer;

// The driver exports these.
void sim_trace_listen(const Tracer *tracer);
void sim_trace_enter(void);
void sim_trace_leave(bool is_runtime);

// These are for the driver itself. A correlation is 0 while nobody listens.
uint32_t trace_correlation(void);
void trace_kernel(uint32_t correlation, const char *name, bool is_node, uint64_t nanoseconds);

#endif
