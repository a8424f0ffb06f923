// Writes the JSON of a bad run with many operators, each with a full history.
#include <stdio.h>
#include <stdlib.h>

#include "reports/json/write.h"
#include "tests/unit/render/scenes.h"

int main(int argc, char **argv) {
    size_t operators = argc == 3 ? strtoul(argv[1], NULL, 10) : 0;
    if (operators < 8) {
        fputs("Usage: large_report OPERATORS FILE, with 8 operators or more\n", stderr);
        return 2;
    }
    Report report = training_scene(operators, 0);
    scene_add_overflow(&report);
    scene_add_asides(&report);
    bool is_saved = report_save(&report, argv[2]);
    if (!is_saved) {
        perror(argv[2]);
    }
    report_free(&report);
    return is_saved ? 0 : 1;
}
