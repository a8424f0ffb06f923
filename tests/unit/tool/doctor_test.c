// `firstnan doctor` where something is wrong. The installed library is empty, and catches nothing.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "tests/unit/tool/command.h"

TestSuite(doctor, .init = command_set_up, .fini = scratch_leave);

static void install_checkup(void) {
    assert_status(
        shell("cp '%s' ../prefix/lib/firstnan-checkup", built("../../hardware/checkup-shared")), 0);
    setenv("LD_LIBRARY_PATH", text_format(".:%s", built("../../sim")), true);
}

static void install_script_as_checkup(const char *commands) {
    file_replace("../prefix/lib/firstnan-checkup", text_format("#!/bin/sh\n%s\n", commands));
    assert_status(shell("chmod +x ../prefix/lib/firstnan-checkup"), 0);
}

static void compile_library(const char *path, const char *source) {
    file_replace("library.c", source);
    assert_status(shell("cc -shared -fPIC library.c -o %s", path), 0);
}

static void assert_says(const char *arguments, int status, const char *words) {
    Outcome outcome = shell("firstnan doctor %s", arguments);
    assert_contains(status < 125 ? unwrapped(outcome.out) : outcome.err, words);
    assert_status(outcome, status);
    assert_no_litter();
}

static void compile(const char *arguments) {
    file_replace("empty.c", "void _start(void) {}\n");
    assert_status(shell("cc -nostartfiles empty.c %s", arguments), 0);
}

Test(doctor, says_plainly_that_there_is_no_driver) {
    assert_says("", 125, "cannot find firstnan-checkup beside");
    install_checkup();
    file_replace("libcuda.so.1", "");
    assert_says("", 67,
                "nothing can be checked on this machine\n"
                "  because    there is no NVIDIA driver here: ");
}

Test(doctor, says_when_the_toolkit_is_newer_than_the_driver) {
    install_checkup();
    compile_library("libcuda.so.1",
                    "#include <stdlib.h>\n"
                    "int cuDriverGetVersion(int *v) { *v = atoi(getenv(\"VERSION\")); return 0; }\n"
                    "int cuInit(unsigned flags) { return 100; }\n"
                    "int cuGetErrorName(int status, const char **name) { return 1; }\n");
    assert_contains(shell("VERSION=11080 firstnan doctor").out,
                    "  warning    the toolkit is newer than the driver. Programs that it builds");
    Outcome outcome = shell("VERSION=99000 firstnan doctor");
    assert_contains(outcome.out, "  driver     CUDA 99.0");
    cr_assert_null(strstr(outcome.out, "warning"));
}

Test(doctor, fails_each_path_for_a_library_that_catches_nothing) {
    install_checkup();
    Outcome outcome = shell("firstnan doctor");
    assert_contains(outcome.out,
                    "  inferred   FAILED in a kernel, under --method scan: no CUDA was seen");
    assert_contains(outcome.out, "8 of the 8 paths that were tried failed on this machine\n"
                                 "  for more   FIRSTNAN_LOG=info firstnan doctor\n");
    assert_status(outcome, 66);
    assert_no_litter();
}

Test(doctor, blames_a_library_that_breaks_the_program) {
    install_checkup();
    compile_library("../prefix/lib/libfirstnan.so", "int cudaMalloc(void) { return 2; }\n");
    assert_says("", 66,
                "FAILED in a kernel that the static runtime launched: cudaMalloc failed with "
                "cudaErrorMemoryAllocation. Without firstnan the program works.\n");
}

Test(doctor, excuses_only_a_failure_that_is_the_same_without_firstnan) {
    install_script_as_checkup("[ $1 = describe ] && exit; echo busy; exit 1");
    assert_says("", 67, "busy. The same happens without firstnan.\n\nno path could be tried");
    install_script_as_checkup("[ $1 = describe ] && exit; echo busy${LD_PRELOAD:+ again}; exit 1");
    assert_says("", 66, "FAILED in a cuBLAS call: busy again. Without firstnan, busy.\n");
}

Test(doctor, passes_the_log_through) {
    install_script_as_checkup("echo \"$1 at $FIRSTNAN_LOG\" >&2");
    Outcome outcome = shell("FIRSTNAN_LOG=info firstnan doctor");
    assert_contains(outcome.err, "gemm at info\n");
    cr_assert_null(strstr(outcome.out, "for more"));
    setenv("FIRSTNAN_LOG", "loud", true);
    assert_says("", 125, "FIRSTNAN_LOG");
}

Test(doctor, prints_each_line_before_the_next_trial) {
    install_script_as_checkup("[ $1 != gemm ] || cp so-far at-gemm");
    assert_contains(shell("firstnan doctor >so-far; cat at-gemm").out, "  inferred   FAILED");
}

Test(doctor, passes_on_why_its_program_did_not_start) {
    install_script_as_checkup("echo broken >&2; exit 9");
    assert_says("", 67, "  because    it exited with status 9: broken\n");
}

Test(doctor, passes_an_ordinary_program_and_a_script) {
    assert_says("sh", 0, "/sh\n\nnothing in it stops the preload\n");
    assert_says("./leave", 0, "./leave\n  run by     /bin/sh\n");
}

Test(doctor, finds_a_static_program_behind_a_script) {
    compile("-static -o fixed");
    compile("-static-pie -o movable");
    shell("echo '#! /usr/bin/env -S A=1 ./fixed -x' >script; chmod +x script");
    assert_says("./movable", 66, "it is statically linked");
    assert_says("./script", 66, "  run by     ./fixed\n  obstacle   it is statically linked");
}

Test(doctor, finds_a_foreign_loader_or_machine) {
    compile("-Wl,--dynamic-linker=/lib/ld-musl-x86_64.so.1 -o musl");
    assert_says("./musl", 66, "it uses musl");
    shell("printf '\\267' | dd of=musl bs=1 seek=18 conv=notrunc"); // e_machine: AArch64
    assert_says("./musl", 66, "not a 64-bit x86 program");
}

Test(doctor, finds_a_sanitized_program_with_defaults_of_its_own) {
    compile("-shared -o libasan.so.0 -Wl,-soname,libasan.so.0");
    compile("-Wl,--no-as-needed ./libasan.so.0 -o plain");
    compile("-Wl,--no-as-needed,-E,--defsym=__asan_default_options=_start ./libasan.so.0 -o own");
    unsetenv("ASAN_OPTIONS");
    assert_says("./plain", 0, "nothing in it stops the preload");
    assert_says("./own", 66, "set ASAN_OPTIONS=verify_asan_link_order=0");
    assert_status(shell("ASAN_OPTIONS=verify_asan_link_order=0 firstnan doctor ./own"), 0);
}

Test(doctor, finds_a_setuid_program) {
    compile("-o privileged");
    if (shell("findmnt -no OPTIONS -T . | grep -q nosuid").status == 0) {
        cr_skip_test("this file system ignores setuid");
    }
    shell("chmod u+s privileged");
    assert_says("./privileged", 0, "for other users the loader ignores LD_PRELOAD");
    if (shell("chown 1 privileged && chmod u+s privileged").status == 0) {
        assert_says("./privileged", 66, "  obstacle   it is setuid or setgid");
    }
}

Test(doctor, refuses_what_is_no_program) {
    shell(
        "echo text >text; echo '#!./loop' >loop; head -c 70 /bin/sh >cut; chmod +x text loop cut");
    assert_says("./absent", 127, "cannot find an executable file './absent'");
    assert_says("/", 127, "cannot find an executable file");
    assert_says("./text", 126, "neither an ELF program nor a script");
    assert_says("./loop", 126, "neither an ELF program nor a script");
    assert_says("./cut", 126, "neither an ELF program nor a script");
    assert_says("sh sh", 125, "one program");
}
