// `firstnan merge` joins the reports of a job's ranks into one. It reads and compares every report
// before it writes anything.
#include "tool/subcommands.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/file.h"
#include "reports/delivery/launcher.h"
#include "reports/json/read.h"
#include "reports/merge/merge.h"
#include "reports/merge/ranks.h"
#include "reports/merge/shared_notes.h"
#include "tool/cli/arguments.h"
#include "tool/cli/inputs.h"
#include "tool/cli/messages.h"
#include "tool/cli/outputs.h"
#include "tool/cli/status.h"

static const char help[] =
    "Usage: firstnan merge REPORT... -o FILE\n"
    "\n"
    "Joins the reports of a job's ranks, orders their findings by collectives, and\n"
    "names the rank and op where the value began. A missing rank makes the result\n"
    "incomplete. One REPORT may be -, for standard input.\n"
    "\n"
    "Options:\n"
    "  -o, --output FILE  where the merged report goes\n"
    "  -h, --help         show this help\n"
    "  --version          show the version\n"
    "\n"
    "Exit status: 0 once FILE is written, whatever its verdict; else 125.\n"
    "\n"
    "Examples:\n"
    "  mpirun -n 4 firstnan ./train\n"
    "  firstnan merge firstnan.*.json -o job.json && firstnan gate job.json\n";

typedef struct {
    const char *path;
    Report report;
} InputReport;

// When reports have no ranks, only their process IDs can show that two hold the same work.
static bool share_a_process(const Report *a, const Report *b) {
    return a->ranks.present.count == 0 && a->process.pid != 0 && a->process.pid == b->process.pid &&
           report_coverage(a).ops == report_coverage(b).ops;
}

// A firstnan that is killed before the first CUDA call leaves a blank report, which has no rank.
static bool is_blank(const Report *report) {
    return !report->process.finished && report->operators.count == 0 &&
           report->ranks.present.count == 0;
}

static bool can_join(const InputReport *a, const InputReport *b) {
    if (is_blank(&a->report) || is_blank(&b->report)) {
        return true;
    }
    const char *mismatch = ranks_mismatch(&a->report.ranks, &b->report.ranks);
    Rank shared = ranks_overlap(&a->report.ranks, &b->report.ranks);
    if (mismatch) {
        print_message("%s and %s are from different runs: %s", a->path, b->path, mismatch);
    } else if (shared.is_known) {
        print_message("%s and %s both hold rank %u; give each rank's report once", a->path, b->path,
                      shared.number);
    } else if (share_a_process(&a->report, &b->report)) {
        print_message("%s and %s both hold process %d; give each report once", a->path, b->path,
                      a->report.process.pid);
    } else {
        return true;
    }
    return false;
}

static bool load_all(InputReport *inputs, const char **paths, size_t count) {
    for (size_t i = 0; i < count; i++) {
        inputs[i].path = input_name(paths[i]);
        if (!load_report(paths[i], &inputs[i].report)) {
            return false;
        }
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (!can_join(&inputs[earlier], &inputs[i])) {
                return false;
            }
        }
    }
    return true;
}

static int compare_lowest_ranks(const void *a, const void *b) {
    const InputReport *first = a, *second = b;
    unsigned first_rank = ranks_lowest(&first->report.ranks).number;
    unsigned second_rank = ranks_lowest(&second->report.ranks).number;
    return first_rank == second_rank  ? strcmp(first->path, second->path)
           : first_rank < second_rank ? -1
                                      : 1;
}

// The job takes the command of the first report, and the exit status of the first that failed.
static void take_process(Process *job, Process *process, bool is_first) {
    if (is_first) {
        job->command = process->command;
        job->is_masked = process->is_masked;
        process->command = (Strings){0};
    }
    if (is_first || (job->exit_code <= 0 && job->signal == 0 &&
                     (process->exit_code != 0 || process->signal != 0))) {
        job->exit_code = process->exit_code;
        job->signal = process->signal;
    }
}

// Merges each half first, since a merge moves all the findings so far. It empties the inputs.
static void merge_into(Report *whole, InputReport *inputs, size_t count) {
    Report second = report_empty();
    second.process.finished = true;
    if (count > 1) {
        merge_into(whole, inputs, count / 2);
        merge_into(&second, inputs + count / 2, count - count / 2);
    }
    if (!report_merge(whole, count > 1 ? &second : &inputs->report)) {
        exit_out_of_memory();
    }
}

static Report join(InputReport *inputs, size_t count) {
    qsort(inputs, count, sizeof *inputs, compare_lowest_ranks);
    Report job = report_empty();
    job.min_coverage = 0;
    job.process.finished = true;
    for (size_t i = 0; i < count; i++) {
        Report *report = &inputs[i].report;
        job.min_coverage = MAX(job.min_coverage, report->min_coverage);
        take_process(&job.process, &report->process, i == 0);
    }
    merge_into(&job, inputs, count);
    if (!ranks_conclude(&job) || !shared_notes_fold(&job)) {
        exit_out_of_memory();
    }
    return job;
}

static bool deliver(Report job, const char *path) {
    OutputFile output = {.kind = OUTPUT_REPORT, .path = allocated(strdup(path))};
    bool saved = save_report(&output, &job);
    if (saved) {
        print_summary(&job, path, NULL);
    }
    close_output(&output);
    report_free(&job);
    return saved;
}

typedef struct {
    LIST(const char *) reports;
    const char *output;
    bool output_came_first; // as when the shell has expanded `-o firstnan.*.json`
} MergeOptions;

// Whether the output file holds a report that the user probably meant as an input. The result of an
// earlier merge has no process ID, and may be replaced.
static bool is_a_report_to_merge(const MergeOptions *options) {
    Report earlier;
    ReadError error;
    if (file_is_stream(options->output) || !report_load(options->output, &earlier, &error)) {
        return false;
    }
    bool is_part = earlier.process.pid != 0 &&
                   (options->output_came_first || !ranks_are_complete(&earlier.ranks));
    report_free(&earlier);
    return is_part;
}

static bool may_write(MergeOptions *options) {
    *(const char **)allocated(LIST_APPEND(&options->reports)) = NULL;
    options->reports.count--;
    if (!may_replace("-o", options->output, OUTPUT_REPORT, options->reports.items)) {
        return false;
    }
    bool is_part = is_a_report_to_merge(options);
    if (is_part) {
        print_message("will not replace %s, which is a run's or a rank's own report; to merge it "
                      "too: firstnan merge -o job.json %s %s ...",
                      options->output, options->output, options->reports.items[0]);
    }
    return !is_part;
}

static int merge_files(MergeOptions *options) {
    size_t count = options->reports.count;
    InputReport *inputs = allocated(calloc(count, sizeof *inputs));
    bool merged = inputs_can_all_be_read(options->reports.items, count) &&
                  load_all(inputs, options->reports.items, count) && may_write(options) &&
                  deliver(join(inputs, count), options->output);
    for (size_t i = 0; i < count; i++) {
        report_free(&inputs[i].report);
    }
    free(inputs);
    return merged ? EXIT_SUCCESS : STATUS_OWN_FAILURE;
}

static bool take(void *data, int flag, const char *value) {
    MergeOptions *options = data;
    if (flag == ARGUMENT_OPERAND) {
        *(const char **)allocated(LIST_APPEND(&options->reports)) = value;
    } else {
        options->output = value;
        options->output_came_first = options->reports.count == 0;
    }
    return true;
}

int merge_main(int argc, char **argv) {
    static const struct option flags[] = {{"output", required_argument, NULL, 'o'}, COMMON_FLAGS};
    MergeOptions options = {0};
    int status = arguments_parse(&(Syntax){help, flags, take}, argc, argv, &options);
    if (status == ARGUMENTS_GO_ON) {
        status = options.reports.count > 0 && options.output
                     ? merge_files(&options)
                     : arguments_lack("merge", "a report or more and -o FILE");
    }
    free(options.reports.items);
    return status;
}
