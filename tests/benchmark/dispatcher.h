// Stands in for a framework's dispatcher: after each op of the example trainer, it has each output
// checked. The linker routes the trainer's launches and GEMMs through it, so the trainer's code is
// the same in every row of the benchmark.
#ifndef FIRSTNAN_TESTS_BENCHMARK_DISPATCHER_H
#define FIRSTNAN_TESTS_BENCHMARK_DISPATCHER_H

#include "tests/benchmark/per_tensor_check.h"

void dispatcher_set_level(CheckLevel level);

#endif
