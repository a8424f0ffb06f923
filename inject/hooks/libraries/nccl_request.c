#include "inject/hooks/libraries/nccl_request.h"

#include "inject/observe/collectives.h"
#include "inject/system/driver.h"

// Of ncclDataType_t
enum {
    LAST_BYTE_TYPE = 1,
    FIRST_FLOAT_TYPE = 6
};

static const char *reduction_name(int reduction) {
    static const char *const names[] = {"ncclSum", "ncclProd", "ncclMax", "ncclMin", "ncclAvg"};
    if (reduction == NO_REDUCTION) {
        return NULL;
    }
    return (size_t)reduction < sizeof names / sizeof *names ? names[reduction] : "PreMulSum";
}

static bool ask(const Call *call, int slot, const char *query, void *comm, int *answer) {
    int (*function)(void *, int *) = call_companion(call, slot, query);
    return function && function(comm, answer) == 0;
}

// NCCL takes a default stream to be its communicator's device's, and a scan the current one's.
static bool can_reach_stream(const Call *call, const Collective *collective, void *comm) {
    if (collective->stream != CU_STREAM_LEGACY && collective->stream != CU_STREAM_PER_THREAD) {
        return true;
    }
    int device;
    CUdevice current;
    return ask(call, 2, "ncclCommCuDevice", comm, &device) && driver.complete &&
           driver.CtxGetDevice(&current) == CUDA_SUCCESS && current == device;
}

static Extent buffer(const void *address, Share share, uint64_t bytes, int ranks, bool is_root) {
    if (!address || share == NONE || (share >= ONE_AT_ROOT && !is_root)) {
        return (Extent){0};
    }
    bytes *= share == ALL || share == ALL_AT_ROOT ? ranks : 1;
    return (Extent){(uintptr_t)address, (uintptr_t)address + bytes};
}

static bool find_buffers(const Call *call, const NcclRequest *request, size_t element_bytes,
                         Collective *collective) {
    int rank;
    if (!ask(call, 0, "ncclCommCount", request->comm, &collective->ranks) ||
        !ask(call, 1, "ncclCommUserRank", request->comm, &rank)) {
        return false;
    }
    uint64_t bytes = request->count * element_bytes;
    bool is_root = rank == request->partner;
    collective->sent = buffer(request->sendbuff, request->sends, bytes, collective->ranks, is_root);
    collective->received =
        buffer(request->recvbuff, request->receives, bytes, collective->ranks, is_root);
    return true;
}

// Gives why they cannot be checked, or NULL.
static const char *find_floats(const Call *call, const NcclRequest *request,
                               Collective *collective) {
    static const FloatFormat formats[] = {FORMAT_F16,  FORMAT_F32,  FORMAT_F64,
                                          FORMAT_BF16, FORMAT_E4M3, FORMAT_E5M2};
    size_t format_index = (size_t)request->type - FIRST_FLOAT_TYPE;
    if (format_index >= sizeof formats / sizeof *formats) {
        return "it has a data type that firstnan does not know";
    }
    if (!can_reach_stream(call, collective, request->comm)) {
        return "it runs on the default stream of another device than the current one";
    }
    collective->format = formats[format_index];
    bool found = find_buffers(call, request, format_element_bytes(collective->format), collective);
    return found ? NULL : "NCCL did not describe its communicator";
}

static Extent find_received_bytes(const Call *call, const NcclRequest *request) {
    Collective bytes = {0};
    find_buffers(call, request, 1, &bytes);
    return bytes.received;
}

void nccl_open_call(const Call *call, NcclRequest request) {
    bool is_point_to_point = request.sends == NONE || request.receives == NONE;
    Collective collective = {.name = call->hook->name,
                             .communicator = request.comm,
                             .stream = call_stream(call, request.stream),
                             .is_point_to_point = is_point_to_point,
                             .reduction = reduction_name(request.reduction),
                             .partner = request.partner};
    if (request.partner != NO_PARTNER) {
        collective.partner_name = is_point_to_point ? "peer" : "root";
    }
    if ((unsigned)request.type >= FIRST_FLOAT_TYPE && request.count > 0) {
        collective.unchecked = find_floats(call, &request, &collective);
    } else if ((unsigned)request.type <= LAST_BYTE_TYPE) {
        collective.received_bytes = find_received_bytes(call, &request);
    }
    observe_group_start();
    observe_collective(&collective);
    observe_group_closing();
}
