// Collectives, sends and receives. Nothing reaches a stream until the outermost group ends. Then
// one kernel runs on the first stream, and the others join it by an event. For a nonblocking
// communicator a new thread does that, and not before the program has polled once.
#include "tests/sim/common/launcher.h"
#include "tests/sim/common/support.h"
#include "tests/sim/nccl/communicator.h"
#include "tests/sim/nccl/kernel.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    Communicator *comm;
    Plan plan;
    CUstream streams[MAX_GROUP_CALLS];
    ncclResult_t error;
} Group;

static _Thread_local Group open_group;
static _Thread_local unsigned depth;

static CUresult order_streams(const Group *group, CUstream first, CUstream second) {
    if (first == second) {
        return CUDA_SUCCESS;
    }
    TRY(link_legacy.cuEventRecord(group->comm->event, first));
    return link_legacy.cuStreamWaitEvent(second, group->comm->event, 0);
}

static CUresult queue(Group *group) {
    for (size_t i = 1; i < group->plan.count; i++) {
        TRY(order_streams(group, group->streams[i], group->streams[0]));
    }
    TRY(launcher_run(0, &group->plan, group->streams[0]));
    for (size_t i = 1; i < group->plan.count; i++) {
        TRY(order_streams(group, group->streams[0], group->streams[i]));
    }
    return CUDA_SUCCESS;
}

static ncclResult_t launch(Group *group) {
    CUcontext current = NULL;
    link_legacy.cuCtxGetCurrent(&current);
    link_legacy.cuCtxSetCurrent(group->comm->context);
    CUresult status = queue(group);
    link_legacy.cuCtxSetCurrent(current);
    return status == CUDA_SUCCESS ? ncclSuccess : ncclUnhandledCudaError;
}

static void *launch_late(void *data) {
    Group *group = data;
    while (!group->comm->was_polled) {
        usleep(100);
    }
    group->comm->state = launch(group);
    free(group);
    return NULL;
}

static ncclResult_t hand_to_thread(const Group *group) {
    pthread_t thread;
    group->comm->was_polled = false;
    group->comm->state = ncclInProgress;
    if (pthread_create(&thread, NULL, launch_late, sim_clone(group, sizeof *group)) != 0) {
        group->comm->state = ncclSystemError;
        return ncclSystemError;
    }
    pthread_detach(thread);
    return ncclInProgress;
}

static ncclResult_t end_group(void) {
    if (--depth > 0) {
        return ncclSuccess;
    }
    Group group = open_group;
    open_group = (Group){0};
    if (group.error || !group.comm) {
        return group.error;
    }
    return group.comm->is_blocking ? launch(&group) : hand_to_thread(&group);
}

EXPORT ncclResult_t ncclGroupStart(void) {
    depth++;
    return ncclSuccess;
}

EXPORT ncclResult_t ncclGroupEnd(void) {
    return depth > 0 ? end_group() : ncclInvalidUsage;
}

static ncclResult_t add_task(Communicator *comm, int partner, CUstream stream, Task task) {
    TRY(communicator_check(comm));
    if (partner < 0 || partner >= comm->box.ranks) {
        return ncclInvalidArgument;
    }
    if (!type_bytes(task.type) || task.op > ncclAvg || open_group.plan.count == MAX_GROUP_CALLS ||
        (open_group.comm && open_group.comm != comm)) {
        sim_complain("this NCCL type, operation or group is not simulated");
        return ncclInvalidUsage;
    }
    task.box = &comm->box;
    open_group.comm = comm;
    open_group.streams[open_group.plan.count] = stream;
    open_group.plan.tasks[open_group.plan.count++] = task;
    return ncclSuccess;
}

// `partner` is the root or the peer, or 0.
static ncclResult_t submit(Communicator *comm, int partner, CUstream stream, Task task) {
    depth++;
    ncclResult_t status = add_task(comm, partner, stream, task);
    open_group.error = open_group.error ? open_group.error : status;
    ncclResult_t ended = end_group();
    return status ? status : ended;
}

static int all_at_root(const Communicator *comm, int root) {
    return comm && comm->box.rank == root ? EVERY_RANK : NO_RANK;
}

#define BUFFERS const void *sendbuff, void *recvbuff, size_t count, ncclDataType_t datatype
#define PLACE ncclComm_t comm, cudaStream_t stream
#define TASK(...) ((Task){NULL, sendbuff, recvbuff, count, datatype, __VA_ARGS__})

EXPORT ncclResult_t ncclAllReduce(BUFFERS, ncclRedOp_t op, PLACE) {
    return submit(comm, 0, stream, TASK(EVERY_RANK, EVERY_RANK, .reduces = true, .op = op));
}

EXPORT ncclResult_t ncclReduce(BUFFERS, ncclRedOp_t op, int root, PLACE) {
    return submit(comm, root, stream,
                  TASK(root, all_at_root(comm, root), .reduces = true, .op = op));
}

EXPORT ncclResult_t ncclReduceScatter(BUFFERS, ncclRedOp_t op, PLACE) {
    return submit(comm, 0, stream,
                  TASK(EVERY_RANK, EVERY_RANK, .splits = true, .reduces = true, .op = op));
}

EXPORT ncclResult_t ncclAllGather(BUFFERS, PLACE) {
    return submit(comm, 0, stream, TASK(EVERY_RANK, .from = EVERY_RANK));
}

EXPORT ncclResult_t ncclAlltoAll(BUFFERS, PLACE) {
    return submit(comm, 0, stream, TASK(EVERY_RANK, EVERY_RANK, .splits = true));
}

EXPORT ncclResult_t ncclBroadcast(BUFFERS, int root, PLACE) {
    return submit(comm, root, stream, TASK(all_at_root(comm, root), .from = root));
}

EXPORT ncclResult_t ncclBcast(void *buff, size_t count, ncclDataType_t datatype, int root, PLACE) {
    return ncclBroadcast(buff, buff, count, datatype, root, comm, stream);
}

EXPORT ncclResult_t ncclGather(BUFFERS, int root, PLACE) {
    return submit(comm, root, stream, TASK(root, .from = all_at_root(comm, root)));
}

EXPORT ncclResult_t ncclScatter(BUFFERS, int root, PLACE) {
    return submit(comm, root, stream, TASK(all_at_root(comm, root), root, .splits = true));
}

EXPORT ncclResult_t ncclSend(const void *sendbuff, size_t count, ncclDataType_t datatype, int peer,
                             PLACE) {
    void *recvbuff = NULL;
    return submit(comm, peer, stream, TASK(peer, .from = NO_RANK));
}

EXPORT ncclResult_t ncclRecv(void *recvbuff, size_t count, ncclDataType_t datatype, int peer,
                             PLACE) {
    const void *sendbuff = NULL;
    return submit(comm, peer, stream, TASK(NO_RANK, .from = peer));
}
