// The C++ types whose contents are certain, by their demangled names. Any other type is neither
// float nor integer here, since a guess would raise false alarms or hide true ones.
#ifndef FIRSTNAN_INJECT_PROGRAM_ELEMENT_TYPES_H
#define FIRSTNAN_INJECT_PROGRAM_ELEMENT_TYPES_H

#include "reports/model/finding.h"

// A vector type such as float4 gives the format of its components.
bool element_type_is_float(const char *type, FloatFormat *format);

// `integer` is zeroed for a type that holds no floats but is no plain integer either.
bool element_type_is_integer(const char *type, IntegerType *integer);

#endif
