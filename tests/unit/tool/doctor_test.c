// `firstnan doctor` where something is wrong. The installed library is empty, and catches nothing.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "reports/file.h"
#include "tests/unit/tool/command.h"

TestSuite(doctor, .init = command_set_up, .fini = scratch_leave);

static void install_checkup(void) {
    assert_status(shell("cp '%s' ../prefix/lib", built("../../../tool/doctor/firstnan-checkup")),
                  0);
}

static void assert_says(const char *arguments, int status, const char *words) {
    Outcome outcome = shell("firstnan doctor %s", arguments);
    assert_contains(status < 125 ? outcome.out : outcome.err, words);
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
    setenv("LD_LIBRARY_PATH", text_format(".:%s", built("../../sim")), true);
    assert_says("", 67,
                "nothing can be checked on this machine\n"
                "  because    there is no NVIDIA driver here: ");
}

Test(doctor, fails_a_library_that_catches_nothing) {
    install_checkup();
    setenv("LD_LIBRARY_PATH", built("../../sim"), true);
    assert_says("", 66, "  inferred   FAILED in a kernel, under --method scan: no CUDA was seen");
}

Test(doctor, passes_on_why_its_program_did_not_start) {
    shell("cd ../prefix/lib; printf '#!/bin/sh\\necho broken >&2; exit 9' >firstnan-checkup; "
          "chmod +x firstnan-checkup");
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
