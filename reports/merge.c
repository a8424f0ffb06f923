// Operators stay distinct, each with its process's ID. An item that moves is zeroed behind it, so
// that both reports can be freed at any point.
#include "reports/merge.h"

#include <stdlib.h>
#include <string.h>

#include "reports/text.h"

static bool move_item(void *to, void *from, size_t size) {
    if (to) {
        memcpy(to, from, size);
        memset(from, 0, size);
    }
    return to != NULL;
}

static bool move_operators(Report *whole, Report *part) {
    for (size_t i = 0; i < part->operators.count; i++) {
        Operator *op = &part->operators.items[i];
        if (op->pid == 0) {
            op->pid = part->process.pid;
        }
        if (!move_item(LIST_APPEND(&whole->operators), op, sizeof *op)) {
            return false;
        }
    }
    return true;
}

static void shift_operator_indices(Finding *finding, size_t shift) {
    finding->operator_index += shift;
    for (size_t i = 0; i < finding->path.count; i++) {
        finding->path.items[i].operator_index += shift;
    }
}

// Not a sort: a process knows the order of its own findings better than their times do.
static bool move_findings(Report *whole, Report *part, size_t first_operator) {
    size_t total = whole->findings.count + part->findings.count;
    if (part->findings.count == 0) {
        return true;
    }
    Finding *merged = calloc(total, sizeof *merged);
    if (!merged) {
        return false;
    }
    const Finding *ours = whole->findings.items;
    const Finding *theirs = part->findings.items;
    for (size_t i = 0, j = 0; i + j < total;) {
        Finding *next = &merged[i + j];
        if (j == part->findings.count ||
            (i < whole->findings.count && ours[i].time <= theirs[j].time)) {
            *next = ours[i++];
        } else {
            *next = theirs[j++];
            shift_operator_indices(next, first_operator);
        }
    }
    free(whole->findings.items);
    whole->findings.items = merged;
    whole->findings.count = whole->findings.capacity = total;
    part->findings.count = 0;
    return true;
}

static bool move_api_errors(Report *whole, Report *part) {
    for (size_t i = 0; i < part->api_errors.count; i++) {
        ApiError *error = &part->api_errors.items[i];
        if (!move_item(LIST_APPEND(&whole->api_errors), error, sizeof *error)) {
            return false;
        }
    }
    return true;
}

static bool has_device(const Report *report, const Device *device) {
    for (size_t i = 0; i < report->devices.count; i++) {
        const Device *known = &report->devices.items[i];
        bool same_name = known->name && device->name ? strcmp(known->name, device->name) == 0
                                                     : known->name == device->name;
        if (same_name && known->driver_version == device->driver_version) {
            return true;
        }
    }
    return false;
}

static bool move_devices(Report *whole, Report *part) {
    for (size_t i = 0; i < part->devices.count; i++) {
        Device *device = &part->devices.items[i];
        if (!has_device(whole, device) &&
            !move_item(LIST_APPEND(&whole->devices), device, sizeof *device)) {
            return false;
        }
    }
    return true;
}

static bool add_unfinished(Report *whole, const Process *process) {
    char *problem =
        text_format("process %d (%s) ended before its last report, or is still running",
                    process->pid, process->command.count > 0 ? process->command.items[0] : "?");
    bool added = problem && report_add_problem(whole, problem);
    free(problem);
    return added;
}

static bool copy_problems(Report *whole, const Report *part) {
    for (size_t i = 0; i < part->problems.count; i++) {
        if (!report_add_problem(whole, part->problems.items[i])) {
            return false;
        }
    }
    return part->process.finished || add_unfinished(whole, &part->process);
}

bool report_merge(Report *whole, Report *part) {
    size_t first_operator = whole->operators.count;
    bool merged = move_operators(whole, part) && move_findings(whole, part, first_operator) &&
                  move_api_errors(whole, part) && move_devices(whole, part) &&
                  copy_problems(whole, part);
    report_free(part);
    return merged;
}
