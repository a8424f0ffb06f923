// Usage: annotated SCENARIO [BAD_STEP [STEPS]]
// A loop of three layers and an update, marked in each way that firstnan understands. In BAD_STEP,
// the second layer takes the root of a negative number.
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <unistd.h>

#include "include/firstnan.h"
#include "tests/programs/support.h"

constexpr int COUNT = 4;
static volatile int layers = 3; // so that one call site serves them all
static int bad_step, steps = 6;
static float *activations, *weights;

__global__ void root(float *values, float offset) {
    values[threadIdx.x] = sqrtf(values[threadIdx.x] + offset);
}

__global__ void update(float *out, const float *values) {
    out[threadIdx.x] += values[threadIdx.x];
}

struct Numbered {
    char text[32];

    Numbered(const char *name, int number) {
        snprintf(text, sizeof text, "%s %d", name, number);
    }
};

static void run_step(int step) {
    if (!weights) {
        activations = device_array<float>(COUNT);
        weights = device_array<float>(COUNT);
        firstnan_name("hidden state", activations, COUNT * sizeof(float));
    }
    nvtxRangePushA("forward");
    for (int layer = 0; layer < layers; layer++) {
        nvtxRangePushA(Numbered("layer", layer).text);
        root<<<1, COUNT>>>(activations, step == bad_step && layer == 1 ? -9 : 2);
        nvtxRangePop();
    }
    nvtxRangePop();
    nvtxRangePushA("optimizer step");
    update<<<1, COUNT>>>(weights, activations);
    nvtxRangePop();
    float weight;
    CHECK(cudaMemcpy(&weight, weights, sizeof weight, cudaMemcpyDeviceToHost));
    printf("step %d: %g\n", step, weight);
}

// A step's number is never that of the report, which counts from 1.
template <typename Begin, typename End>
static void train(Begin begin, End end) {
    for (int step = 1; step <= steps; step++) {
        begin(step + 100);
        run_step(step);
        end();
    }
}

static nvtxEventAttributes_t event(nvtxMessageType_t type, nvtxMessageValue_t message) {
    nvtxEventAttributes_t attributes = {};
    attributes.version = NVTX_VERSION;
    attributes.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
    attributes.messageType = type;
    attributes.message = message;
    return attributes;
}

static void header(void) {
    train([](int) { firstnan_step(); }, [] {});
}

static void pushed(void) {
    train([](int step) { nvtxRangePushA(Numbered("Train step", step).text); }, nvtxRangePop);
}

static void wide(void) {
    train([](int) { nvtxRangePushW(L"step \u2116"); }, nvtxRangePop);
}

static void marked(void) {
    train([](int step) { nvtxMarkA(Numbered("iteration", step).text); }, [] {});
}

static void *end_range(void *id) {
    nvtxRangeEnd(*(nvtxRangeId_t *)id);
    return nullptr;
}

static void ended_elsewhere(void) {
    static nvtxRangeId_t id;
    train([](int) { id = nvtxRangeStartA("ProfilerStep#5"); },
          [] {
              pthread_t thread;
              CHECK(pthread_create(&thread, nullptr, end_range, &id));
              CHECK(pthread_join(thread, nullptr));
          });
}

// The domain's range outlasts one of the default domain that was pushed before it.
static void registered(void) {
    static nvtxDomainHandle_t domain = nvtxDomainCreateA("trainer");
    train(
        [](int step) {
            nvtxMessageValue_t message;
            message.registered = nvtxDomainRegisterStringA(domain, Numbered("step", step).text);
            nvtxEventAttributes_t attributes = event(NVTX_MESSAGE_TYPE_REGISTERED, message);
            nvtxRangePushA("loading");
            nvtxDomainRangePushEx(domain, &attributes);
            nvtxRangePop();
        },
        [] { nvtxDomainRangePop(domain); });
}

static void nested_steps(void) {
    train(
        [](int step) {
            nvtxMessageValue_t message;
            message.ascii = "step";
            nvtxEventAttributes_t attributes = event(NVTX_MESSAGE_TYPE_ASCII, message);
            nvtxRangePushA(Numbered("iteration", step).text);
            nvtxRangePushEx(&attributes);
        },
        [] {
            nvtxRangePop();
            nvtxRangePop();
        });
}

// Nothing but the thread that reads records can end this one.
static void never_waits(void) {
    float *values = device_array<float>(COUNT);
    float *out = device_array<float>(COUNT);
    root<<<1, COUNT>>>(values, -1);
    for (;;) {
        firstnan_step();
        update<<<1, COUNT>>>(out, values);
        usleep(2000);
    }
}

static void masked(void) {
    float host[COUNT] = {0, 0, -INFINITY, -INFINITY};
    float *mask = device_array<float>(COUNT);
    CHECK(cudaMemcpy(mask, host, sizeof host, cudaMemcpyHostToDevice));
    update<<<1, COUNT>>>(device_array<float>(COUNT), mask);
    CHECK(cudaDeviceSynchronize());
    puts("finished");
}

static void check_upload(void) {
    float host[COUNT] = {1, 2, NAN, 4};
    float *batch = device_array<float>(COUNT);
    firstnan_check("zeros", batch, COUNT, FIRSTNAN_F32, nullptr);
    CHECK(cudaMemcpy(batch, host, sizeof host, cudaMemcpyHostToDevice));
    firstnan_check("first two", batch, 2, FIRSTNAN_F32, nullptr);
    firstnan_check("batch", batch, COUNT, FIRSTNAN_F32, nullptr);
}

static void check_wrongly(void) {
    float host[COUNT] = {};
    float *batch = device_array<float>(COUNT);
    firstnan_check("too long", batch, COUNT + 1, FIRSTNAN_F32, nullptr);
    firstnan_check("far too long", batch, SIZE_MAX / 2 + 2, FIRSTNAN_F32, nullptr);
    firstnan_check("on the host", host, COUNT, FIRSTNAN_F32, nullptr);
    firstnan_check("absent", nullptr, COUNT, FIRSTNAN_F32, nullptr);
    firstnan_check("misaligned", (char *)batch + 1, 1, FIRSTNAN_F32, nullptr);
    firstnan_check("empty", nullptr, 0, FIRSTNAN_F32, nullptr);
    firstnan_check(nullptr, batch, COUNT, FIRSTNAN_F32, nullptr);
    firstnan_name(nullptr, nullptr, 0);
    CHECK(cudaDeviceSynchronize());
}

static void without_cuda(void) {
    firstnan_step();
    firstnan_check("absent", &steps, 1, FIRSTNAN_F32, nullptr);
    printf("%d\n", nvtxRangePushA("step"));
    CHECK(system("ls /proc/$PPID/task | wc -l")); // NOLINT(cert-env33-c)
}

int main(int argc, char **argv) {
    static const Scenario scenarios[] = {
        SCENARIO(header),       SCENARIO(pushed),          SCENARIO(wide),
        SCENARIO(marked),       SCENARIO(ended_elsewhere), SCENARIO(registered),
        SCENARIO(nested_steps), SCENARIO(never_waits),     SCENARIO(masked),
        SCENARIO(check_upload), SCENARIO(check_wrongly),   SCENARIO(without_cuda)};
    bad_step = argc > 2 ? (int)strtol(argv[2], nullptr, 10) : 0;
    steps = argc > 3 ? (int)strtol(argv[3], nullptr, 10) : steps;
    return RUN_SCENARIO(scenarios, argc, argv);
}
