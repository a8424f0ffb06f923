// What an operation of cuDNN's backend API does with the tensor in each of its attributes.
#ifndef FIRSTNAN_INJECT_HOOKS_LIBRARIES_DNN_ROLES_H
#define FIRSTNAN_INJECT_HOOKS_LIBRARIES_DNN_ROLES_H

#include <cudnn.h>

typedef enum {
    USE_UNKNOWN,
    USE_READ,
    USE_WRITE,
    USE_STATISTIC, // written in training, and read in inference
    USE_LIMIT,     // it holds lengths, beyond which outputs may be left unwritten
    USE_NONE
} Use;

typedef struct {
    Use use;
    const char *name;
} Role;

Role role_of(cudnnBackendAttributeName_t attribute);

#endif
