// What the hooks of cuDNN's backend API make of graphs. Only tensors can be built without a GPU,
// so here no real function is behind them, and a descriptor is any address.
#include <cudnn.h>

#include "tests/unit/libraries/rig.h"

#define SET(descriptor, name, type, Type, ...)                                                     \
    cudnnBackendSetAttribute(descriptor, CUDNN_ATTR_##name, CUDNN_TYPE_##type,                     \
                             sizeof(Type[]){__VA_ARGS__} / sizeof(Type), (Type[]){__VA_ARGS__})
#define NEST(descriptor, name, ...) SET(descriptor, name, BACKEND_DESCRIPTOR, void *, __VA_ARGS__)
#define CREATE(kind) create(CUDNN_BACKEND_##kind##_DESCRIPTOR)

static const float epsilon = 0.5F;

static void *create(cudnnBackendDescriptorType_t type) {
    static uintptr_t count;
    void *descriptor = on_device(++count);
    cudnnBackendCreateDescriptor(type, &descriptor);
    return descriptor;
}

// The pack puts tensors 1 to 4 at 1000 to 4000, and has 5 by value.
static void *tensor(int64_t id) {
    void *made = CREATE(TENSOR);
    SET(made, TENSOR_DATA_TYPE, DATA_TYPE, int, id == 5 ? CUDNN_DATA_FLOAT : CUDNN_DATA_BFLOAT16);
    SET(made, TENSOR_DIMENSIONS, INT64, int64_t, 2, 3, 4);
    SET(made, TENSOR_STRIDES, INT64, int64_t, 16, 1, 3);
    SET(made, TENSOR_UNIQUE_ID, INT64, int64_t, id);
    SET(made, TENSOR_IS_BY_VALUE, BOOLEAN, bool, id == 5);
    SET(made, TENSOR_IS_VIRTUAL, BOOLEAN, bool, id > 100);
    return made;
}

static void *matmul(void *a, void *b, void *c) {
    void *operation = CREATE(OPERATION_MATMUL);
    NEST(operation, OPERATION_MATMUL_ADESC, a);
    NEST(operation, OPERATION_MATMUL_BDESC, b);
    NEST(operation, OPERATION_MATMUL_CDESC, c);
    NEST(operation, OPERATION_MATMUL_DESC, CREATE(MATMUL));
    return operation;
}

static void execute(void *plan) {
    void *pack = CREATE(VARIANT_PACK);
    SET(pack, VARIANT_PACK_UNIQUE_IDS, INT64, int64_t, 5, 4, 3, 2, 1);
    SET(pack, VARIANT_PACK_DATA_POINTERS, VOID_PTR, const void *, &epsilon, on_device(4000),
        on_device(3000), on_device(2000), on_device(1000));
    cudnnBackendExecute(on_device(8), plan, pack);
}

// It picks an engine by hand, and destroys all that the plan is made of before it runs.
static void run_graph(void *first, void *second) {
    void *graph = CREATE(OPERATIONGRAPH), *engine = CREATE(ENGINE);
    void *configuration = CREATE(ENGINECFG), *plan = CREATE(EXECUTION_PLAN);
    second ? NEST(graph, OPERATIONGRAPH_OPS, first, second)
           : NEST(graph, OPERATIONGRAPH_OPS, first);
    NEST(engine, ENGINE_OPERATION_GRAPH, graph);
    NEST(configuration, ENGINECFG_ENGINE, engine);
    NEST(configuration, ENGINECFG_KNOB_CHOICES, CREATE(KNOB_CHOICE));
    NEST(plan, EXECUTION_PLAN_ENGINE_CONFIG, configuration);
    cudnnBackendDestroyDescriptor(graph);
    cudnnBackendDestroyDescriptor(engine);
    cudnnBackendDestroyDescriptor(configuration);
    execute(plan);
}

Test(dnn_backend, only_what_enters_a_graph_from_memory_is_an_input) {
    void *a = tensor(1), *between = tensor(101), *kept = tensor(3);
    run_graph(matmul(a, tensor(2), between), matmul(between, a, tensor(4)));
    expect_inputs("A bf16 1000 12x2/16; B bf16 2000 12x2/16");
    expect_outputs("C bf16 4000 12x2/16");
    run_graph(matmul(kept, a, tensor(4)), matmul(a, a, kept));
    expect_inputs("B bf16 1000 12x2/16");
    expect_outputs("C bf16 4000 12x2/16; C bf16 3000 12x2/16");
}

Test(dnn_backend, a_beta_makes_the_output_an_input) {
    void *operation = CREATE(OPERATION_CONVOLUTION_BACKWARD_FILTER);
    NEST(operation, OPERATION_CONVOLUTION_BWD_FILTER_DW, tensor(1));
    SET(operation, OPERATION_CONVOLUTION_BWD_FILTER_BETA, DOUBLE, double, 1);
    run_graph(operation, NULL);
    expect_inputs("dw bf16 1000 12x2/16");
    expect_outputs("dw bf16 1000 12x2/16");
}

Test(dnn_backend, a_mean_is_written_in_training_and_read_in_inference) {
    for (int phase = CUDNN_NORM_FWD_INFERENCE; phase <= CUDNN_NORM_FWD_TRAINING; phase++) {
        void *operation = CREATE(OPERATION_NORM_FORWARD);
        NEST(operation, OPERATION_NORM_FWD_MEAN_DESC, tensor(1));
        NEST(operation, OPERATION_NORM_FWD_EPSILON_DESC, tensor(5));
        SET(operation, OPERATION_NORM_FWD_PHASE, NORM_FWD_PHASE, int, phase);
        run_graph(operation, NULL);
        expect_inputs(phase == CUDNN_NORM_FWD_TRAINING ? "" : "mean bf16 1000 12x2/16");
        expect_outputs(phase == CUDNN_NORM_FWD_TRAINING ? "mean bf16 1000 12x2/16" : "");
        expect_arguments("epsilon=0.5");
    }
}

Test(dnn_backend, any_doubt_makes_a_plan_unchecked) {
    execute(CREATE(EXECUTION_PLAN)); // as one that was read from JSON
    expect_unchecked("firstnan did not see how its plan was built");

    run_graph(matmul(tensor(1), tensor(2), tensor(9)), NULL);
    expect_unchecked("an output of its plan is not in its variant pack");

    void *ragged = tensor(3);
    NEST(ragged, TENSOR_RAGGED_OFFSET_DESC, tensor(4));
    run_graph(matmul(tensor(1), tensor(2), ragged), NULL);
    expect_unchecked("its output has a layout that firstnan does not know");

    void *padded = matmul(tensor(1), tensor(2), tensor(3));
    NEST(padded, OPERATION_MATMUL_GEMM_M_OVERRIDE_DESC, tensor(4));
    run_graph(padded, NULL);
    expect_unchecked("how much of its outputs it writes depends on lengths on the device");

    void *signal = CREATE(OPERATION_SIGNAL);
    NEST(signal, OPERATION_SIGNAL_YDESC, tensor(4));
    run_graph(matmul(tensor(1), tensor(2), tensor(3)), signal);
    expect_unchecked("its graph has an operation that firstnan does not know");
}

Test(dnn_backend, a_plan_without_a_known_output_is_unchecked) {
    run_graph(matmul(tensor(1), tensor(2), tensor(101)), NULL);
    expect_unchecked("firstnan found no output in its plan");
    run_graph(matmul(tensor(1), tensor(2), tensor(5)), NULL);
    expect_unchecked("firstnan found no output in its plan");
}

Test(dnn_backend, what_a_later_version_adds_is_unchecked) {
    enum {
        LATER_ATTRIBUTE = 9999
    };
    void *norm = CREATE(OPERATION_NORM_FORWARD);
    NEST(norm, OPERATION_NORM_FWD_MEAN_DESC, tensor(1));
    SET(norm, OPERATION_NORM_FWD_PHASE, NORM_FWD_PHASE, int, CUDNN_NORM_FWD_TRAINING + 1);
    run_graph(norm, NULL);
    expect_unchecked(UNKNOWN_MODE);

    void *inner = CREATE(OPERATION_SIGNAL), *outer = matmul(tensor(1), tensor(2), tensor(3));
    NEST(inner, OPERATION_SIGNAL_YDESC, tensor(4));
    cudnnBackendSetAttribute(outer, (int)LATER_ATTRIBUTE, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &inner);
    run_graph(outer, NULL);
    expect_unchecked("its graph has an operation that firstnan does not know");

    void *pack = CREATE(VARIANT_PACK);
    cudnnBackendSetAttribute(pack, (int)LATER_ATTRIBUTE, CUDNN_TYPE_INT64, 1, &(int64_t){1});
    cudnnBackendExecute(on_device(8), CREATE(EXECUTION_PLAN), pack);
    expect_unchecked("its variant pack has more than addresses, such as shapes of its own");
}
