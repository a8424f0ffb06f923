// NCCL's calls. Each is described as a Collective, and goes to observe/collectives.h. NCCL's few
// types are spelled out here, since a toolkit need not have its header.
#include "inject/hooks/hook.h"
#include "inject/observe/collectives.h"
#include "inject/recorder/recorder.h"
#include "inject/system/driver.h"

enum {
    STATUS_INTERNAL_ERROR = 3,
    STATUS_IN_PROGRESS = 7
};

typedef struct {
    char bytes[128];
} UniqueId;

static const char *nccl_error_name(int status) {
    static const char *const names[] = {NULL,
                                        "ncclUnhandledCudaError",
                                        "ncclSystemError",
                                        "ncclInternalError",
                                        "ncclInvalidArgument",
                                        "ncclInvalidUsage",
                                        "ncclRemoteError",
                                        [STATUS_IN_PROGRESS] = NULL};
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "another NCCL error";
}

static const Library nccl_library = {STATUS_INTERNAL_ERROR, nccl_error_name};

enum {
    NO_REDUCTION = -1,
    NO_PARTNER = -1
};

// How much of a buffer a rank has, in units of the call's `count`.
typedef enum {
    NONE,
    ONE,
    ALL, // one for each rank
    ONE_AT_ROOT,
    ALL_AT_ROOT
} Share;

typedef struct {
    Share sends, receives;
    const void *sendbuff, *recvbuff;
    size_t count;
    int type, reduction, partner;
    void *comm;
    CUstream stream;
} NcclRequest;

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

// To NCCL, a default stream is that of the communicator's device. To a scan, it is that of the
// current device.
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

// Finds the buffers of floats. Returns why they cannot be checked, or NULL.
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

// Runs before the real call, and works out which buffers this rank sends and receives. It opens a
// group of one call, which the hook then closes.
static void nccl_open_call(const Call *call, NcclRequest request) {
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

static void close_group(int status) {
    GroupOutcome unless_queued = status == STATUS_IN_PROGRESS ? GROUP_IN_PROGRESS : GROUP_FAILED;
    observe_group_closed(status == 0 ? GROUP_QUEUED : unless_queued);
}

// A new communicator may have the address of one that another thread has aborted.
static void created(int status, void *const *comm, int ranks, const UniqueId *id) {
    if (status == 0 || status == STATUS_IN_PROGRESS) {
        observe_communicator_passed(*comm);
        recorder_note_communicator(ranks, id, sizeof *id);
    }
}

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): `params` is a list of declarations

// Unlike HOOK's, `after` is evaluated whatever the `status`, since "in progress" is no failure.
#define NCCL_CALL(name, params, args, before, after)                                               \
    Call call;                                                                                     \
    if (!hook_enter(&call, &hook_##name, wrapper)) { return nccl_library.missing_status; }         \
    bool is_watched = call.is_observed && call.is_outermost;                                       \
    if (is_watched) { (before); }                                                                  \
    __typeof__(int params) *real = call.target;                                                    \
    int status = real args;                                                                        \
    if (is_watched) { (after); }                                                                   \
    hook_leave(&call, status);                                                                     \
    return status

#define NCCL_HOOK(name, params, args, before, after)                                               \
    static Hook hook_##name;                                                                       \
    static int hook_##name##_run(int wrapper, HOOK_UNPACK params) {                                \
        NCCL_CALL(name, params, args, before, after);                                              \
    }                                                                                              \
    HOOK_WRAPPERS_OF(nccl_library, int, hook_##name, #name, #name, 0, false, params, args)

// The wrappers must pass something on, so here they pass a 0.
#define NCCL_HOOK_WITHOUT_PARAMETERS(name, before, after)                                          \
    static Hook hook_##name;                                                                       \
    static int hook_##name##_run(int wrapper, __attribute__((unused)) int zero) {              \
        NCCL_CALL(name, (void), (), before, after);                                                \
    }                                                                                              \
    HOOK_WRAPPERS_OF(nccl_library, int, hook_##name, #name, #name, 0, false, (void), (0))

#define EXCHANGE_HOOK(name, params, args, sends, receives, from, to, reduction, partner)           \
    NCCL_HOOK(name, (HOOK_UNPACK params, void *comm, CUstream stream),                             \
              (HOOK_UNPACK args, comm, stream),                                                    \
              nccl_open_call(&call, (NcclRequest){sends, receives, from, to, count, type,          \
                                                  reduction, partner, comm, stream}),              \
              close_group(status))

// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

#define BUFFERS const void *send, void *receive, size_t count, int type
#define PLAIN_HOOK(name, sends, receives)                                                          \
    EXCHANGE_HOOK(name, (BUFFERS), (send, receive, count, type), sends, receives, send, receive,   \
                  NO_REDUCTION, NO_PARTNER)
#define ROOTED_HOOK(name, sends, receives)                                                         \
    EXCHANGE_HOOK(name, (BUFFERS, int root), (send, receive, count, type, root), sends, receives,  \
                  send, receive, NO_REDUCTION, root)
#define REDUCING_HOOK(name, sends, receives)                                                       \
    EXCHANGE_HOOK(name, (BUFFERS, int op), (send, receive, count, type, op), sends, receives,      \
                  send, receive, op, NO_PARTNER)
#define ONE_BUFFER_HOOK(name, sends, receives)                                                     \
    EXCHANGE_HOOK(name, (void *data, size_t count, int type, int partner),                         \
                  (data, count, type, partner), sends, receives, data, data, NO_REDUCTION,         \
                  partner)

REDUCING_HOOK(ncclAllReduce, ONE, ONE);
REDUCING_HOOK(ncclReduceScatter, ALL, ONE);
PLAIN_HOOK(ncclAllGather, ONE, ALL);
PLAIN_HOOK(ncclAlltoAll, ALL, ALL);
ROOTED_HOOK(ncclBroadcast, ONE_AT_ROOT, ONE);
ROOTED_HOOK(ncclGather, ONE, ALL_AT_ROOT);
ROOTED_HOOK(ncclScatter, ALL_AT_ROOT, ONE);
ONE_BUFFER_HOOK(ncclBcast, ONE_AT_ROOT, ONE);
ONE_BUFFER_HOOK(ncclSend, ONE, NONE);
ONE_BUFFER_HOOK(ncclRecv, NONE, ONE);
EXCHANGE_HOOK(ncclReduce, (BUFFERS, int op, int root), (send, receive, count, type, op, root), ONE,
              ONE_AT_ROOT, send, receive, op, root);

NCCL_HOOK_WITHOUT_PARAMETERS(ncclGroupStart, NOTHING, observe_group_start());
NCCL_HOOK_WITHOUT_PARAMETERS(ncclGroupEnd, observe_group_closing(), close_group(status));
NCCL_HOOK(ncclGroupSimulateEnd, (void *info), (info), NOTHING,
          observe_group_closed(GROUP_SIMULATED));
NCCL_HOOK(ncclCommGetAsyncError, (void *comm, int *state), (comm, state), NOTHING,
          status == 0 && *state == 0 ? observe_communicator_ready(comm) : NOTHING);

NCCL_HOOK(ncclCommInitRank, (void **comm, int ranks, UniqueId id, int rank),
          (comm, ranks, id, rank), NOTHING, created(status, comm, ranks, &id));
NCCL_HOOK(ncclCommInitRankConfig, (void **comm, int ranks, UniqueId id, int rank, void *config),
          (comm, ranks, id, rank, config), NOTHING, created(status, comm, ranks, &id));
NCCL_HOOK(ncclCommInitRankScalable,
          (void **comm, int ranks, int rank, int id_count, UniqueId *ids, void *config),
          (comm, ranks, rank, id_count, ids, config), NOTHING, created(status, comm, ranks, ids));

#define ENDING_HOOK(name)                                                                          \
    NCCL_HOOK(name, (void *comm), (comm), observe_communicator_passed(comm), NOTHING)

ENDING_HOOK(ncclCommFinalize);
ENDING_HOOK(ncclCommDestroy);
ENDING_HOOK(ncclCommAbort);
