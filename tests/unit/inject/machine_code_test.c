// Holds the scan kernel's machine code to its budget, as NVIDIA's disassembler shows it.
#include <stdlib.h>
#include <string.h>

#include "tests/unit/support/scratch.h"

enum {
    INSTRUCTION_BYTES = 16,
    MAX_INSTRUCTIONS = 1 << 14,
    BUDGET_PER_LOAD = 14
};

TestSuite(machine_code, .init = scratch_enter, .fini = scratch_leave);

static char *cuobjdump(const char *flags) {
    const char *tool = getenv("CUOBJDUMP");
    if (!tool || !*tool) {
        cr_skip_test("needs cuobjdump and nvdisasm");
    }
    Outcome dump =
        shell("PATH=$(dirname \"$CUOBJDUMP\"):$PATH \"$CUOBJDUMP\" %s \"$SCAN_FATBIN\"", flags);
    cr_assert_eq(dump.status, 0, "%s", dump.err);
    return text_format("%s", dump.out);
}

static const char *listing[MAX_INSTRUCTIONS]; // by address

static size_t read_listing(char *text) {
    size_t count = 0;
    for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n")) {
        char *comment = line + strspn(line, " \t");
        char *end;
        if (strncmp(comment, "/*", 2) == 0 &&
            strtoul(comment + 2, &end, 16) == count * INSTRUCTION_BYTES && *end == '*') {
            cr_assert_lt(count, MAX_INSTRUCTIONS);
            listing[count++] = end;
        }
    }
    return count;
}

static size_t count_in(size_t first, size_t last, const char *part) {
    size_t count = 0;
    for (size_t i = first; i <= last; i++) {
        count += strstr(listing[i], part) != NULL;
    }
    return count;
}

// A clean loop has one branch, several 16-byte loads, and its width's mask for each loaded word.
static void expect_lean_loop(const char *mask) {
    size_t count = read_listing(cuobjdump("-sass -arch sm_90 -fun firstnan_scan"));
    size_t loops = 0;
    for (size_t last = 0; last < count; last++) {
        const char *branch = strstr(listing[last], "BRA 0x");
        size_t first = branch ? strtoul(branch + 4, NULL, 16) / INSTRUCTION_BYTES : count;
        size_t loads = count_in(first, last, "LDG.E.128");
        if (loads < 2 || count_in(first, last, "BRA") != 1 ||
            count_in(first, last, mask) != 4 * loads) {
            continue;
        }
        size_t first_use = first;
        while (!strstr(listing[first_use], mask)) {
            first_use++;
        }
        cr_assert_geq(count_in(first, first_use, "LDG.E.128"), 4, "too few loads in flight");
        cr_assert_leq(last - first + 1, BUDGET_PER_LOAD * loads, "%zu instructions for %zu loads",
                      last - first + 1, loads);
        loops++;
    }
    cr_assert_eq(loops, 1);
}

Test(machine_code, f32_loop_is_lean) {
    expect_lean_loop("0x7fffffff");
}

Test(machine_code, f16_and_bf16_loop_is_lean) {
    expect_lean_loop("0x7fff7fff");
}

Test(machine_code, nothing_spills_on_any_architecture) {
    size_t kernels = 0;
    for (const char *at = cuobjdump("-res-usage"); (at = strstr(at, " STACK:")); at++) {
        cr_assert_eq(strtoul(at + strlen(" STACK:"), NULL, 10), 0);
        kernels++;
    }
    cr_assert_geq(kernels, 3);
}
