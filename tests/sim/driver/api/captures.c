// Begins, ends and reports on stream captures.
#include "tests/sim/driver/api/calls.h"
#include "tests/sim/driver/api/nodes.h"
#include "tests/sim/driver/work/stream.h"

#include <stdlib.h>

CUresult captures_exchange_mode(CUstreamCaptureMode *mode) {
    if (!mode || *mode > CU_STREAM_CAPTURE_MODE_RELAXED) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    CUstreamCaptureMode previous = capture_thread_mode;
    capture_thread_mode = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}

CUresult captures_begin(CUstream handle, CUstreamCaptureMode mode) {
    Stream *stream = NULL;
    TRY(stream_find(handle, &stream));
    TRY(stream->context->fault);
    user_objects_sweep();
    if (mode > CU_STREAM_CAPTURE_MODE_RELAXED) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    if (stream->role == QUEUE_LEGACY) {
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    }
    if (stream->capture) {
        return CUDA_ERROR_ILLEGAL_STATE;
    }
    Capture *capture = handle_new(HANDLE_CAPTURE, sizeof *capture);
    capture->context = stream->context;
    capture->graph = graph_new(HANDLE_GRAPH);
    capture->origin = stream;
    capture->mode = mode;
    capture->thread = gate_thread();
    stream->capture = capture;
    return CUDA_SUCCESS;
}

CUresult captures_begin_into(CUstream handle, CUgraph graph, const CUgraphNode *after,
                             const CUgraphEdgeData *data, size_t count, CUstreamCaptureMode mode) {
    Stream *stream = NULL;
    TRY(graphs_check_finished(graph));
    TRY(stream_find(handle, &stream));
    if (data) {
        return gate_unsupported("edge data");
    }
    TRY(captures_begin(handle, mode));
    graph_free(stream->capture->graph);
    stream->capture->graph = graph;
    stream->capture->is_borrowed = true;
    stream->capture->first_node = graph->nodes.count;
    graph_merge_nodes(&stream->frontier, &(Nodes){(Node **)after, count, count});
    return CUDA_SUCCESS;
}

CUresult captures_begin_global(CUstream stream) {
    return captures_begin(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
}

static CUresult check_complete(const Capture *capture) {
    if (capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED && capture->thread != gate_thread()) {
        return CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD;
    }
    if (capture->invalidated) {
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    }
    return graph_ends_at(capture->graph, capture->first_node, &capture->origin->frontier)
               ? CUDA_SUCCESS
               : CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
}

CUresult captures_end(CUstream handle, CUgraph *captured) {
    Stream *stream = NULL;
    TRY(stream_find(handle, &stream));
    ANSWER_IF_ASKED(captured, NULL);
    if (!stream->capture) {
        return CUDA_ERROR_ILLEGAL_STATE;
    }
    if (stream->capture->origin != stream) {
        return capture_invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    }
    CUresult result = check_complete(stream->capture);
    if (result == CUDA_SUCCESS) {
        ANSWER_IF_ASKED(captured, stream->capture->graph);
    }
    stream_end_capture(stream->capture, result == CUDA_SUCCESS && captured);
    return result;
}

CUresult captures_info(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id,
                       CUgraph *graph, const CUgraphNode **frontier, size_t *frontier_count) {
    Stream *stream = NULL;
    TRY(stream_find(handle, &stream));
    if (stream_blocking_capture(stream)) {
        return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    }
    const Capture *capture = stream->capture;
    if (!capture || capture->invalidated) {
        return ANSWER(status, capture ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                      : CU_STREAM_CAPTURE_STATUS_NONE);
    }
    ANSWER_IF_ASKED(id, capture->handle.id);
    ANSWER_IF_ASKED(graph, capture->graph);
    ANSWER_IF_ASKED(frontier, stream->frontier.items);
    ANSWER_IF_ASKED(frontier_count, stream->frontier.count);
    return ANSWER(status, CU_STREAM_CAPTURE_STATUS_ACTIVE);
}

CUresult captures_info_with_edges(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                  CUgraph *graph, const CUgraphNode **frontier,
                                  const CUgraphEdgeData **edges, size_t *frontier_count) {
    static _Thread_local CUgraphEdgeData *plain;
    size_t count = 0;
    TRY(captures_info(stream, status, id, graph, frontier, &count));
    if (edges) {
        free(plain);
        *edges = plain = sim_alloc(count * sizeof *plain);
    }
    ANSWER_IF_ASKED(frontier_count, count);
    return CUDA_SUCCESS;
}

CUresult captures_id(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id) {
    return captures_info(stream, status, id, NULL, NULL, NULL);
}

CUresult captures_status(CUstream stream, CUstreamCaptureStatus *status) {
    return captures_id(stream, status, NULL);
}
