// Checks the rows of routines.def against NVIDIA's header, and turns them into hooks.
#include "inject/hooks/libraries/dnn/legacy.h"
#include "inject/hooks/libraries/dnn/library.h"

// clang-format off

#define OTHER(Type) PARAMETER(Type, DNN_OTHER, DNN_ALWAYS, )
#define HANDLE PARAMETER(cudnnHandle_t, DNN_HANDLE, DNN_ALWAYS, )
#define FUSION(Type) PARAMETER(Type, DNN_FUSION, DNN_ALWAYS, )
#define TENSOR PARAMETER(cudnnTensorDescriptor_t, DNN_TENSOR_DESCRIPTOR, DNN_ALWAYS, )
#define FILTER PARAMETER(cudnnFilterDescriptor_t, DNN_FILTER_DESCRIPTOR, DNN_ALWAYS, )
#define CHOICE(Type, name) PARAMETER(Type, DNN_INTEGER, DNN_ALWAYS, name)
#define DOUBLE(name) PARAMETER(double, DNN_DOUBLE, DNN_ALWAYS, name)
#define FACTOR_OF(condition, name) PARAMETER(const void *, DNN_FACTOR, DNN_##condition, name)
#define IN_IF(condition, name) PARAMETER(const void *, DNN_IN, DNN_##condition, name)
#define OUT_IF(condition, name) PARAMETER(void *, DNN_OUT, DNN_##condition, name)
#define OUT_READ_IF(condition, name) PARAMETER(void *, DNN_IN_OUT, DNN_##condition, name)

#define FACTOR(name) FACTOR_OF(ALWAYS, name)
#define ALPHA FACTOR(alpha)
#define BETA FACTOR_OF(BY_BETA, beta)
#define IN(name) IN_IF(ALWAYS, name)
#define OUT(name) OUT_IF(ALWAYS, name)
#define UPDATED(name) OUT_READ_IF(ALWAYS, name)
#define BLENDED(name) OUT_READ_IF(BY_BETA, name)
#define SCRATCH OTHER(void *), OTHER(size_t)

#define PARAMETER(Type, role, condition, name) Type
#define ROUTINE(library, name, ...)                                                                \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), cudnnStatus_t(__VA_ARGS__)), #name);
#include "inject/hooks/libraries/dnn/routines.def"
#undef PARAMETER
#undef ROUTINE

#define PARAMETER(Type, role, condition, name) {#name, IS_REAL(Type), role, condition}
#define ROUTINE(library, name, ...)                                                                \
    static const Parameter name##_parameters[] = {__VA_ARGS__};                                    \
    static const Form name##_form = {&dnn_family, name##_parameters,                               \
                                     sizeof name##_parameters / sizeof(Parameter)};                \
    _Static_assert(sizeof name##_parameters <= ANY_CALL_MAX_PARAMETERS * sizeof(Parameter), #name); \
    ROUTINE_HOOK(cudnn_##library, name, #name, &name##_form, 0);
#include "inject/hooks/libraries/dnn/routines.def"

// clang-format on
