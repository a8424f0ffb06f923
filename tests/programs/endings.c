// A program that forks, execs, crashes and is killed. It is plain C on the driver API, so that it
// starts fast and can be built with a sanitizer.
#include <cuda.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/support.h"

enum {
    ORIGINS = 6
};

// divide(float *out, float x) stores x / x.
static const char ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                          ".visible .entry _Z6dividePff(.param .u64 out, .param .f32 x) {\n"
                          ".reg .f32 %f<2>; .reg .b64 %rd<2>;\n"
                          "ld.param.u64 %rd0, [out]; cvta.to.global.u64 %rd1, %rd0;\n"
                          "ld.param.f32 %f0, [x]; div.rn.f32 %f1, %f0, %f0;\n"
                          "st.global.f32 [%rd1], %f1; ret; }\n";

static CUfunction kernel;
static char *own_path;

// Names that firstnan has too, or that it would bind to if it linked cJSON.
void cJSON_Print(void) {
    abort();
}

void report_to_json(void) {
    abort();
}

static void start(void) {
    CUcontext context;
    CUmodule module;
    CHECK(cuInit(0));
    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuModuleLoadData(&module, ptx));
    CHECK(cuModuleGetFunction(&kernel, module, "_Z6dividePff"));
}

static CUdeviceptr new_float(void) {
    CUdeviceptr out;
    CHECK(cuMemAlloc(&out, sizeof(float)));
    return out;
}

static CUresult launch(CUdeviceptr out, bool bad) {
    float x = bad ? 0 : 2;
    return cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&out, &x}, NULL);
}

// BAD=1 makes it NaN.
static void work(void) {
    float value;
    CUdeviceptr out = new_float();
    CHECK(launch(out, getenv("BAD")));
    CHECK(cuMemcpyDtoH(&value, out, sizeof value));
    dprintf(STDOUT_FILENO, "%s\n", value == 1 ? "one" : "nan");
}

static void exit_at_once(void) {
    work();
    _exit(0);
}

static void exit_quickly(void) {
    work();
    quick_exit(0);
}

static void exit_unfinished(void) {
    work();
    CHECK(launch(new_float(), true));
    _exit(0);
}

static void exit_in_handler(void) {
    signal(SIGTERM, _exit);
    work();
    raise(SIGTERM);
}

static void exec_again(void) {
    work();
    unsetenv("BAD");
    execl(own_path, own_path, "work", NULL);
    abort();
}

static int exec_shell(int form) {
    static char *const argv[] = {"sh", "-c", "echo $0 $WORD", NULL};
    static char *const environment[] = {"WORD=given", NULL};
    switch (form) {
    case 0:
        return execv("/bin/sh", argv);
    case 1:
        return execvp("sh", argv);
    case 2:
        return execve("/bin/sh", argv, environment);
    case 3:
        return execlp("sh", "sh", "-c", argv[2], "listed", NULL);
    case 4:
        return execle("/bin/sh", "sh", "-c", argv[2], NULL, environment);
    default:
        return execv("/missing", argv);
    }
}

// NOLINTBEGIN(clang-analyzer-*fork): programs do use vfork, whose child shares firstnan's memory
static void exec_each_way(void) {
    setenv("WORD", "inherited", true);
    work();
    for (volatile int form = 0; form < 6; form++) {
        if (vfork() == 0) {
            _exit(exec_shell(form));
        }
        wait(NULL);
    }
    raise(SIGKILL);
}
// NOLINTEND(clang-analyzer-*fork)

static void exec_fails(void) {
    work();
    execl("/missing", "missing", NULL);
    dprintf(STDOUT_FILENO, "%m\n");
    if (getenv("KILLED")) {
        raise(SIGKILL);
    }
    work();
}

// As a data loader's workers do, they end by _exit, by exit or by a signal.
static void fork_loaders(void) {
    for (int worker = 0; worker < 3; worker++) {
        work();
        pid_t child = fork();
        if (child == 0) {
            worker == 0 ? _exit(0) : worker == 1 ? exit(0) : (void)raise(SIGTERM);
        }
        waitpid(child, NULL, 0);
    }
}

static void crash(void) {
    work();
    raise(
        (int)strtol(getenv("SIGNAL"), NULL, 10)); // NOLINT(clang-analyzer-core.NonNullParamChecker)
}

static void fault(void) {
    work();
    CUresult launched = launch(sizeof(double), false);
    CUresult waited = cuCtxSynchronize();
    printf("%d %d %d\n", launched, waited, launch(sizeof(double), false));
}

typedef struct {
    pid_t target;
    useconds_t delay;
} Kill;

static void *kill_later(void *data) {
    const Kill *plan = data;
    usleep(plan->delay);
    kill(plan->target, SIGKILL);
    return NULL;
}

// Each depth is another call stack, and so another operator.
__attribute__((noinline)) static void launch_from_depth(int depth, bool bad) {
    depth > 0 ? launch_from_depth(depth - 1, bad) : CHECK(launch(new_float(), bad));
    __asm__ volatile("" ::: "memory"); // no tail call
}

// KILL="STEP MICROSECONDS WHOLE_GROUP" sets the moment. It prints a dot for each NaN that it has
// waited on.
static void until_killed(void) {
    static Kill plan;
    int kill_step, whole_group;
    const char *moment = getenv("KILL");
    CHECK(!moment || sscanf(moment, "%d %u %d", &kill_step, &plan.delay, &whole_group) != 3);
    plan.target = whole_group ? 0 : getpid();
    for (int step = 0;; step++) {
        pthread_t thread;
        CHECK(step == kill_step && pthread_create(&thread, NULL, kill_later, &plan));
        bool bad = step % 2 == 1 && step < 2 * ORIGINS;
        launch_from_depth(bad ? step : 0, bad);
        CHECK(cuCtxSynchronize());
        CHECK(bad && write(STDOUT_FILENO, ".", 1) != 1);
    }
}

int main(int argc, char **argv) {
    static const Scenario scenarios[] = {SCENARIO(work),
                                         SCENARIO(exit_at_once),
                                         SCENARIO(exit_quickly),
                                         SCENARIO(exit_unfinished),
                                         SCENARIO(exit_in_handler),
                                         SCENARIO(exec_again),
                                         SCENARIO(exec_each_way),
                                         SCENARIO(exec_fails),
                                         SCENARIO(fork_loaders),
                                         SCENARIO(crash),
                                         SCENARIO(fault),
                                         SCENARIO(until_killed)};
    own_path = argv[0];
    start();
    return RUN_SCENARIO(scenarios, argc, argv);
}
