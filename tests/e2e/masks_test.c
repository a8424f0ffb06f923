// A program that writes masks at many call sites.
#include <stdlib.h>
#include <string.h>

#include "tests/e2e/harness.h"

// The kernel counts the bytes that a shell's finished children wrote, whatever became of the files.
static double bytes_written(const char *options, int sites) {
    const char *script = text("-c '%s %s %s %d 2>/dev/null; grep wchar /proc/$$/io'",
                              build_path("tool/firstnan"), options, program_path("masks"), sites);
    Run run = run_alone(&(Job){.program = "/bin/sh", .args = script});
    cr_assert_eq(report_length(&run, "findings"), sites);
    if (!strstr(run.out, "wchar: ")) {
        cr_skip_test("needs /proc/PID/io");
    }
    return strtod(run.out + strlen("wchar: "), NULL);
}

// With a save for each mask, it would be 16 times as much.
Test(masks, four_times_the_call_sites_write_about_four_times_as_much) {
    const char *options[] = {"", "--fail-on any"};
    for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
        double few = bytes_written(options[i], 64), many = bytes_written(options[i], 256);
        cr_assert(few > 0 && many < 6 * few, "%g bytes against %g", many, few);
    }
}

Test(masks, an_error_after_many_is_saved_at_once_with_all_of_them) {
    Run run = run_preloaded(&(Job){.program = "masks", .args = "100 kill"});
    expect_first_bad(&run, "normalize", 1);
    cr_assert_eq(report_length(&run, "findings"), 101);
}
