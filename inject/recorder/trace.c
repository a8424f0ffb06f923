// Several processes share the file, so each appends whole lines in one write. It is opened for each
// write, since a program may close descriptors that it does not know, and reuse their numbers.
#include "inject/recorder/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "inject/system/lock.h"
#include "inject/system/log.h"
#include "reports/delivery/output_kind.h"
#include "reports/delivery/output_path.h"
#include "reports/json/write.h"
#include "reports/model/float_format.h"

enum {
    BUFFER_BYTES = 1 << 16
};

static Lock lock;
static atomic_bool is_on;
static char *path;
static Text unwritten;

static void give_up(const char *cause) {
    is_on = false;
    message_print("the trace ends here: %s: %s", path, cause);
}

void trace_open(const char *pattern) {
    const char *error = NULL;
    path = pattern ? output_path_expand(pattern, &error) : NULL;
    is_on = path != NULL;
    if (pattern && !path) {
        message_print("FIRSTNAN_TRACE is wrong: %s", error);
    }
}

// NULL on success. Any other kind of file could block the program or raise a signal in it, and so
// could a write past its limit on a file's size.
static const char *append(int file, const char *bytes, size_t length) {
    struct stat status;
    struct rlimit limit;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) {
        return "it is no regular file";
    }
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && status.st_size + length > limit.rlim_cur) {
        return strerror(EFBIG);
    }
    ssize_t written = write(file, bytes, length);
    return written == (ssize_t)length ? NULL : strerror(written < 0 ? errno : ENOSPC);
}

// Not before the first line, since by then the report is there if it has the same path.
static bool may_append(void) {
    static bool is_examined;
    const char *objection = is_examined ? NULL : output_kind_objection(OUTPUT_TRACE, path);
    is_examined = true;
    if (objection) {
        is_on = false;
        message_print("no trace is written to %s, which %s", path, objection);
    }
    return !objection;
}

static void write_out(void) {
    if (!is_on || (unwritten.length == 0 && !unwritten.failed) || !may_append()) {
        return;
    }
    size_t length = unwritten.length;
    char *lines = text_finish(&unwritten);
    int file =
        lines ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666) : -1;
    const char *failure = file < 0 ? strerror(lines ? errno : ENOMEM) : append(file, lines, length);
    if (file >= 0) {
        close(file);
    }
    if (failure) {
        give_up(failure);
    }
    free(lines);
}

bool trace_is_on(void) {
    return is_on;
}

void trace_flush(void) {
    if (is_on) {
        lock_take(&lock);
        write_out();
        lock_release(&lock);
    }
}

static void count_or_null(JsonStream *json, const char *key, bool is_known, uint64_t count) {
    if (is_known) {
        json_count(json, key, count);
    } else {
        json_null(json, key);
    }
}

static void begin_line(JsonStream *json, const Report *report, CallId id, uint64_t calls,
                       const char *status) {
    const Operator *op = &report->operators.items[id.operator_index];
    json_begin_object(json, NULL, JSON_ONE_LINE);
    json_string(json, "op", op->name);
    json_count(json, "call", id.call);
    json_count(json, "calls", calls);
    count_or_null(json, "step", id.moment.step > 0, id.moment.step);
    json_string(json, "label", op->label);
    json_count(json, "pid", op->pid);
    count_or_null(json, "rank", op->rank.is_known, op->rank.number);
    json_count(json, "operator", id.operator_index);
    json_string(json, "status", status);
}

static void end_line(JsonStream *json) {
    json_end_object(json);
    char *line = json_finish(json);
    lock_take(&lock);
    text_add(&unwritten, line ? line : "");
    unwritten.failed |= !line;
    if (unwritten.length >= BUFFER_BYTES) {
        write_out();
    }
    lock_release(&lock);
    free(line);
}

static void add_output(JsonStream *json, const OutputResult *output) {
    json_begin_object(json, NULL, JSON_ONE_LINE);
    json_string(json, "name", output->operand.name);
    json_string(json, "dtype", format_name(output->operand.dtype));
    write_figures(json, output->figures);
    json_count(json, "nan", output->nan);
    json_count(json, "pos_inf", output->pos_inf);
    json_count(json, "neg_inf", output->neg_inf);
    json_end_object(json);
}

void trace_add_result(const Report *report, const CallResult *result) {
    if (!is_on || result->is_provisional) {
        return;
    }
    JsonStream json = {0};
    begin_line(&json, report, (CallId){result->operator_index, result->call, result->moment},
               result->calls, result->complete ? "checked" : "partial");
    json_string(&json, "method", method_name(result->method));
    json_begin_array(&json, "outputs", JSON_ONE_LINE);
    for (size_t i = 0; i < result->output_count; i++) {
        add_output(&json, &result->outputs[i]);
    }
    json_end_array(&json);
    end_line(&json);
}

void trace_add_skipped(const Report *report, const CallId *id, const char *reason) {
    if (is_on) {
        JsonStream json = {0};
        begin_line(&json, report, *id, 1, reason ? "unchecked" : "excluded");
        json_string(&json, "reason", reason);
        end_line(&json);
    }
}
