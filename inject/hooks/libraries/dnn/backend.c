// cuDNN's backend API, which its frontend and so PyTorch use.
#include "inject/hooks/libraries/dnn/descriptors.h"
#include "inject/hooks/libraries/dnn/library.h"

static void describe(Op *op, const Call *call, const void *plan, const void *pack) {
    op_init(op, call->hook->name);
    descriptors_describe(op, plan, pack);
}

static void executing(const Call *call, cudnnHandle_t handle, const void *plan, const void *pack) {
    CUstream stream = dnn_stream(call, handle);
    if (stream) {
        observe_queueing(stream);
    }
    if (stream && observe_previews(call->hook->name)) {
        Op op;
        describe(&op, call, plan, pack);
        observe_op_preview(&op, stream);
    }
}

static void executed(const Call *call, cudnnHandle_t handle, const void *plan, const void *pack) {
    CUstream stream = dnn_stream(call, handle);
    if (stream) {
        Op op;
        describe(&op, call, plan, pack);
        observe_op(&op, stream);
    } else {
        observe_unchecked(call->hook->name, "its library did not give the handle's stream",
                          CU_STREAM_LEGACY);
    }
}

// The count that cuDNN gives may be of all that it has, beyond what there was room for.
static int64_t count_given(int64_t room, const int64_t *count) {
    return count && *count < room ? *count : room;
}

// libcudnn forwards each call to a sublibrary through dlsym, and so through a second wrapper.
#define BACKEND_HOOK(library, name, params, args, before, after)                                   \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), cudnnStatus_t params), #name);   \
    HOOK(library, cudnnStatus_t, hook_##name, #name, #name, 0, false, params, args,                \
         OUTERMOST(before), OUTERMOST(after))

BACKEND_HOOK(cudnn_trials, cudnnBackendCreateDescriptor,
             (cudnnBackendDescriptorType_t type, void **descriptor), (type, descriptor), NOTHING,
             descriptors_created(*descriptor, type));

BACKEND_HOOK(cudnn_trials, cudnnBackendDestroyDescriptor, (void *descriptor), (descriptor),
             descriptors_forget(descriptor), NOTHING);

BACKEND_HOOK(cudnn_trials, cudnnBackendSetAttribute,
             (void *descriptor, cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
              int64_t count, const void *values),
             (descriptor, name, type, count, values), NOTHING,
             descriptors_set(descriptor, (Attribute){name, type, count, values}));

BACKEND_HOOK(cudnn_trials, cudnnBackendGetAttribute,
             (void *descriptor, cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
              int64_t room, int64_t *count, void *values),
             (descriptor, name, type, room, count, values), NOTHING,
             descriptors_got(descriptor,
                             (Attribute){name, type, count_given(room, count), values}));

BACKEND_HOOK(cudnn_library, cudnnBackendExecute, (cudnnHandle_t handle, void *plan, void *pack),
             (handle, plan, pack), executing(&call, handle, plan, pack),
             executed(&call, handle, plan, pack));
