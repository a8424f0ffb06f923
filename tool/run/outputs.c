#include "tool/run/outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/program_file.h"
#include "reports/delivery/output_path.h"
#include "tool/cli/messages.h"

typedef struct {
    const char *flag, *example;
    OutputKind kind;
    const char *pattern; // or NULL
    char **path;
} Request;

static bool expand(const Request *request) {
    const char *error = NULL;
    *request->path = request->kind == OUTPUT_TRACE
                         ? output_path_expand(request->pattern, &error)
                         : output_path_of_process(request->pattern, &error);
    if (error) {
        print_message("cannot use '%s' as the %s's path: %s", request->pattern,
                      output_kind_name(request->kind), error);
    }
    return !error;
}

// Names what else would be written to that request's path, or returns NULL.
static const char *other_output_at(const Request *requests, size_t index) {
    const char *path = *requests[index].path;
    for (size_t i = 0; i < index; i++) {
        if (*requests[i].path && is_same_file(path, *requests[i].path)) {
            return i == 0 ? "the JSON" : "the HTML";
        }
    }
    bool is_redirected = is_same_file(path, "/dev/stdout") || is_same_file(path, "/dev/stderr");
    return is_redirected ? "the program's own output" : NULL;
}

static bool accept_path(const Request *requests, size_t index, const char *const *inputs) {
    const Request *request = &requests[index];
    const char *path = *request->path;
    const char *other = other_output_at(requests, index);
    if (other) {
        print_message("cannot write the %s to %s: %s goes there; give %s another file",
                      output_kind_name(request->kind), path, other, request->flag);
        return false;
    }
    if (!may_replace(request->flag, path, request->kind, inputs)) {
        if (access(path, X_OK) == 0) {
            print_message("to run that program, put a file's name before it: firstnan %s %s %s ...",
                          request->flag, request->example, request->pattern);
        }
        return false;
    }
    if (request->kind == OUTPUT_REPORT && output_file_is_another_ranks(path)) {
        print_message("will not replace %s, which is another rank's report; give -o a new file",
                      path);
        return false;
    }
    return true;
}

static bool choose_paths(RunOutputs *outputs, const RunOptions *options) {
    const Request requests[] = {
        {"-o", "nan.json", OUTPUT_REPORT, options->settings.output, &outputs->json.path},
        {"--html", "nan.html", OUTPUT_HTML, options->html, &outputs->html.path},
        {"--trace", "ops.jsonl", OUTPUT_TRACE, options->settings.trace, &outputs->trace},
    };
    char program[PATH_MAX];
    // The command's other words are no inputs of firstnan's: one may well name the report to come.
    const char *inputs[] = {"/dev/stdin",
                            program_file_find(options->command[0], program) ? program : "",
                            options->settings.suppressions, NULL};
    bool is_chosen = true;
    for (size_t i = 0; is_chosen && i < sizeof requests / sizeof *requests; i++) {
        is_chosen =
            !requests[i].pattern || (expand(&requests[i]) && accept_path(requests, i, inputs));
    }
    return is_chosen;
}

// The folder is chosen here, since the command's processes may change their working folder, and
// would each expand the report's pattern differently.
static bool choose_dump_folder(const RunOutputs *outputs, const Settings *settings) {
    if (!settings->dump.text) {
        return true;
    }
    const char *variable = setting_variable(SETTING_DUMP_FOLDER);
    char *folder = allocated(settings->dump_folder ? strdup(settings->dump_folder)
                                                   : dump_folder_beside(outputs->json.path));
    struct stat status;
    bool is_usable = stat(folder, &status) != 0 || S_ISDIR(status.st_mode);
    if (!is_usable) {
        print_message("cannot dump into %s, which is no folder; set %s to one", folder, variable);
    } else if (!settings->dump_folder && setenv(variable, folder, true) != 0) {
        exit_out_of_memory();
    }
    free(folder);
    return is_usable;
}

static bool claim(OutputFile *output) {
    bool is_claimed =
        !output->path || (file_can_replace(output->path) && output_file_claim(output));
    if (!is_claimed) {
        print_message("cannot write the report to %s: %m", output->path);
    }
    return is_claimed;
}

bool run_outputs_open(RunOutputs *outputs, const RunOptions *options) {
    *outputs = (RunOutputs){.json = {.kind = OUTPUT_REPORT, .tell = print_message},
                            .html = {.kind = OUTPUT_HTML, .tell = print_message}};
    if (!choose_paths(outputs, options)) {
        errno = EINVAL;
        return false;
    }
    outputs->named_json = allocated(strdup(outputs->json.path));
    return claim(&outputs->json) && claim(&outputs->html) &&
           choose_dump_folder(outputs, &options->settings);
}

// Ranks that are started separately may name the same file. Each firstnan holds a shared lock on it
// until it ends, and only one that finds itself alone empties it.
static bool empty_unless_in_use(const char *path) {
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0) {
        return false;
    }
    bool is_in_use = flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!is_in_use && ftruncate(file, 0) != 0) {
        return false;
    }
    flock(file, LOCK_SH);
    return true;
}

// The library expands the variable as a pattern, so each percent sign is doubled.
static void set_trace_variable(const char *path) {
    Text pattern = {0};
    for (; *path; path++) {
        text_add_bytes(&pattern, *path == '%' ? "%%" : path, *path == '%' ? 2 : 1);
    }
    char *value = allocated(text_finish(&pattern));
    if (setenv(setting_variable(SETTING_TRACE), value, true) != 0) {
        exit_out_of_memory();
    }
    free(value);
}

bool run_outputs_start_trace(const RunOutputs *outputs) {
    const char *path = outputs->trace;
    if (!path) {
        return true;
    }
    bool is_stream = file_is_stream(path);
    if (is_stream || !empty_unless_in_use(path)) {
        print_message("cannot write the trace to %s: %s", path,
                      is_stream ? "it is no regular file" : strerror(errno));
        return false;
    }
    set_trace_variable(path);
    return true;
}

void run_outputs_empty(RunOutputs *outputs) {
    output_file_write(&outputs->json, NULL);
    if (outputs->html.path) {
        output_file_write(&outputs->html, NULL);
    }
}

void run_outputs_close(RunOutputs *outputs) {
    close_output(&outputs->json);
    close_output(&outputs->html);
    free(outputs->named_json);
    free(outputs->trace);
}
