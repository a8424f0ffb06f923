// All that can be refused is refused before the command starts. Once it has, a report is written
// and a summary printed, however it ends.
#include "tool/run.h"

#include <stdlib.h>
#include <sys/wait.h>

#include "reports/file.h"
#include "reports/json/write.h"
#include "reports/launcher.h"
#include "reports/output_path.h"
#include "reports/ranks.h"
#include "reports/secrets.h"
#include "reports/shared_notes.h"
#include "tool/child.h"
#include "tool/first_screen.h"
#include "tool/html_file.h"
#include "tool/inputs.h"
#include "tool/messages.h"
#include "tool/parts.h"
#include "tool/preload.h"
#include "tool/run_options.h"
#include "tool/status.h"
#include "tool/symbols/resolve.h"
#include "tool/trace_file.h"

typedef struct {
    RunOptions options;
    Suppressions suppressions;
    Process shown; // the command, as reports give it
    char *output;
    char *html; // or NULL
    char *parts;
    bool keep_parts;
    Placement placement;
    Child child;
    Interim interim;
    int fatal_signal; // the one that ended the command, or 0
} Run;

static char *writable_output(const char *pattern) {
    const char *error = NULL;
    char *path = output_path_of_process(pattern, &error);
    if (!path) {
        print_message("cannot use '%s' as the report's path: %s", pattern, error);
    } else if (!file_can_replace(path)) {
        print_message("cannot write the report to %s: %m", path);
        free(path);
        path = NULL;
    }
    return path;
}

static bool choose_paths(Run *run) {
    run->output = writable_output(run->options.settings.output);
    if (!run->output || !run->options.html) {
        return run->output != NULL;
    }
    run->html = writable_output(run->options.html);
    return run->html && html_file_spares_report(run->html, run->output);
}

// Before the command starts, since it may make or remove the files that it names.
static void mask_command(Run *run) {
    for (char **word = run->options.command; *word; word++) {
        if (!strings_add(&run->shown.command, *word)) {
            exit_out_of_memory();
        }
    }
    if (!secrets_mask(&run->shown)) {
        exit_out_of_memory();
    }
}

static Report unfinished_report(const Run *run) {
    Report report = report_empty();
    report.min_coverage = run->options.settings.min_coverage;
    report.fails_on_notes = run->options.settings.fails_on_notes;
    report.process.pid = run->child.pid;
    report.process.is_masked = true;
    for (size_t i = 0; i < run->shown.command.count; i++) {
        if (!strings_add(&report.process.command, run->shown.command.items[i])) {
            exit_out_of_memory();
        }
    }
    return report;
}

// If firstnan is killed, an earlier run's `clean` must not pass for this run's verdict.
static void start_interim(Run *run, const char *path) {
    Report outline = unfinished_report(run);
    char *problem = text_format("firstnan is still running, or was killed; the reports of the "
                                "command's processes are in %s",
                                run->parts);
    if (!problem || !report_add_problem(&outline, problem)) {
        exit_out_of_memory();
    }
    if (!interim_serve(&run->interim, &outline, path)) {
        print_message("cannot write the report to %s: %m; trying again at the end", path);
    }
    if (run->html && !file_is_stream(run->html)) {
        html_file_save(&outline, run->html);
    }
    free(problem);
    report_free(&outline);
}

// Its CUDA processes may all have finished, but not the work that it had yet to start.
static bool note_signal(Report *report) {
    return !report->process.signal || report->problems.count > 0 ||
           report_add_problem(report, "a signal ended the command before it had finished");
}

// A rank answers for itself alone, and a command that starts ranks for all of them.
static bool settle_ranks(const Run *run, Report *report) {
    if (report->ranks.present.count == 0 && !placement_to_ranks(run->placement, &report->ranks)) {
        return false;
    }
    return placement_has_peers(run->placement) ||
           (ranks_conclude(report) && shared_notes_fold(report));
}

static Report final_report(const Run *run, int wait_status) {
    Report report = unfinished_report(run);
    report.process.finished = true;
    if (WIFSIGNALED(wait_status)) {
        report.process.signal = WTERMSIG(wait_status);
    } else {
        report.process.exit_code = WEXITSTATUS(wait_status);
    }
    parts_collect(run->parts, &run->interim.notices, &report);
    if (!note_signal(&report) || !settle_ranks(run, &report)) {
        exit_out_of_memory();
    }
    if (placement_has_peers(run->placement) && !file_is_stream(run->output)) {
        report_save(&report, run->output); // mpirun soon kills the rest once one rank has failed
    }
    resolve_stacks(&report);
    if (run->suppressions.count > 0) {
        suppressions_lift(&report); // the library knew no caller's name, and only its own process
        apply_suppressions(&run->suppressions, &report);
    }
    return report;
}

// Another host's firstnan may hold the other ranks, and share this one's path.
static void keep_copy_for_merging(const Run *run, const Report *report) {
    if (placement_has_peers(run->placement) || ranks_are_complete(&report->ranks) ||
        file_is_stream(run->output)) {
        return;
    }
    char *path = allocated(output_path_with_rank(run->output, ranks_lowest(&report->ranks).number));
    if (report_save(report, path)) {
        print_message("only some ranks ran here; a copy for 'firstnan merge' is in %s", path);
    }
    free(path);
}

// A run can take days, so a report that its own path refuses goes into the temporary folder.
static bool deliver(Run *run, const Report *report) {
    bool is_saved = report_save(report, run->output);
    const char *path = run->output;
    char *rescue = NULL;
    if (is_saved) {
        keep_copy_for_merging(run, report);
    } else {
        print_message("cannot write the report to %s: %m", run->output);
        run->keep_parts = true;
        rescue = allocated(text_format("%s/merged.json", run->parts));
        path = report_save(report, rescue) ? rescue : NULL;
    }
    bool has_page = run->html && html_file_save(report, run->html);
    print_first_screen(report, path, has_page ? run->html : NULL);
    free(rescue);
    return is_saved && (has_page || !run->html);
}

static int exit_status(const RunOptions *options, const Report *report, bool delivered) {
    const Process *process = &report->process;
    bool is_status_of_stop = process->was_stopped && process->exit_code == STOPPED_STATUS;
    if (process->exit_code > 0 && !(is_status_of_stop && options->error_exitcode != 0)) {
        return process->exit_code;
    }
    if (!delivered) {
        return STATUS_OWN_FAILURE;
    }
    Verdict verdict = report_verdict(report);
    if (verdict == VERDICT_CLEAN || options->error_exitcode == 0) {
        return STATUS_CLEAN;
    }
    return verdict == VERDICT_BAD ? options->error_exitcode : STATUS_INCOMPLETE;
}

// The command's processes may change folder, and would each expand the report's pattern anew.
static void choose_dump_folder(const Run *run) {
    const Settings *settings = &run->options.settings;
    if (settings->dump.text && !settings->dump_folder) {
        char *folder = allocated(dump_folder_beside(run->output));
        if (setenv(setting_variable(SETTING_DUMP_FOLDER), folder, true) != 0) {
            exit_out_of_memory();
        }
        free(folder);
    }
}

static int run_command(Run *run) {
    mask_command(run);
    choose_dump_folder(run);
    if (!load_and_share_suppressions(run->options.settings.suppressions, &run->suppressions) ||
        !preload_library(run->parts) ||
        !trace_file_prepare(run->options.settings.trace, run->output)) {
        return STATUS_OWN_FAILURE;
    }
    interim_open(&run->interim, run->parts);
    int status = child_start(&run->child, run->options.command);
    if (status != 0) {
        interim_free(&run->interim);
        return status;
    }
    bool to_stream = file_is_stream(run->output);
    start_interim(run, to_stream ? NULL : run->output);
    int wait_status = child_wait(&run->child);
    interim_stop(&run->interim);
    Report report = final_report(run, wait_status);
    interim_free(&run->interim);
    if (to_stream || (run->html && file_is_stream(run->html))) {
        child_release_signals(&run->child); // a FIFO may wait for its reader for ever
    }
    status = exit_status(&run->options, &report, deliver(run, &report));
    run->fatal_signal = report.process.signal;
    report_free(&report);
    return status;
}

int run_main(int argc, char **argv) {
    Run run = {.placement = launcher_placement()};
    OptionsResult parsed = run_options_parse(argc, argv, &run.options);
    if (parsed != OPTIONS_RUN) {
        return parsed == OPTIONS_ANSWERED ? EXIT_SUCCESS : STATUS_OWN_FAILURE;
    }
    run.parts = choose_paths(&run) ? parts_create() : NULL;
    int status = run.parts ? run_command(&run) : STATUS_OWN_FAILURE;
    if (run.parts && !run.keep_parts) {
        parts_remove(run.parts);
    }
    suppressions_free(&run.suppressions);
    strings_free(&run.shown.command);
    free(run.parts);
    free(run.output);
    free(run.html);
    if (run.fatal_signal) {
        child_die_alike(run.fatal_signal);
    }
    return status;
}
