// Reads and writes a suppression's line. Names hold spaces, commas and colons, so a pattern runs
// on until the next " key=", and the entry until the first " #".
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reports/gate/suppressions.h"

static const char blanks[] = " \t\r";
static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_";

static const struct {
    const char *key;
    const char *(*name_of)(unsigned); // where only these names and * are allowed
    unsigned name_count;
} fields[FIELD_COUNT] = {
    [FIELD_VALUE] = {"value", bad_value_name, VALUE_COUNT},
    [FIELD_OP] = {.key = "op"},
    [FIELD_CAUSE] = {"cause", cause_name, CAUSE_COUNT},
    [FIELD_FATE] = {"fate", fate_name, FATE_COUNT},
    [FIELD_OUTPUT] = {.key = "output"},
    [FIELD_CALLER] = {.key = "caller"},
    [FIELD_NTH] = {.key = "nth"},
};

static bool is_blank(char character) {
    return character != '\0' && strchr(blanks, character);
}

static bool copy_trimmed(char **copy, const char *start, const char *end, ReadError *error) {
    while (start < end && is_blank(*start)) {
        start++;
    }
    while (start < end && is_blank(end[-1])) {
        end--;
    }
    *copy = strndup(start, (size_t)(end - start));
    return *copy || read_error(error, "%s", strerror(ENOMEM));
}

// Where the first word after `text`'s start is "key=", or its end.
static const char *next_key(const char *text) {
    for (; *text; text++) {
        size_t length = is_blank(*text) ? strspn(text + 1, letters) : 0;
        if (length > 0 && text[1 + length] == '=') {
            return text + 1;
        }
    }
    return text;
}

static bool check_name(SuppressionField field, const char *pattern, ReadError *error) {
    char choices[128] = "";
    for (unsigned i = 0; i < fields[field].name_count; i++) {
        if (strcmp(pattern, fields[field].name_of(i)) == 0) {
            return true;
        }
        size_t used = strlen(choices);
        snprintf(choices + used, sizeof choices - used, "%s, ", fields[field].name_of(i));
    }
    return strcmp(pattern, "*") == 0 || read_error(error, "the %s must be %sor *, not '%s'",
                                                   fields[field].key, choices, pattern);
}

static bool set_pattern(Suppression *suppression, SuppressionField field, const char *start,
                        const char *end, ReadError *error) {
    char **pattern = &suppression->patterns[field];
    if (*pattern) {
        return read_error(error, "the %s is given twice", fields[field].key);
    }
    if (!copy_trimmed(pattern, start, end, error)) {
        return false;
    }
    if (**pattern == '\0') {
        return read_error(error, "the %s is empty; * matches any", fields[field].key);
    }
    if (field == FIELD_NTH && (**pattern == '0' || (*pattern)[strspn(*pattern, "0123456789")])) {
        return read_error(error, "nth must be a whole number from 1, not '%s'", *pattern);
    }
    return !fields[field].name_of || check_name(field, *pattern, error);
}

static bool parse_keys(Suppression *suppression, const char *key, ReadError *error) {
    while (*key) {
        size_t length = strcspn(key, "=");
        SuppressionField field = FIELD_CAUSE;
        while (field < FIELD_COUNT &&
               (strncmp(key, fields[field].key, length) != 0 || fields[field].key[length])) {
            field++;
        }
        if (field == FIELD_COUNT) {
            return read_error(error, "the keys are cause, fate, output, caller and nth, not '%.*s'",
                              (int)length, key);
        }
        const char *pattern = key + length + 1;
        key = next_key(pattern);
        if (!set_pattern(suppression, field, pattern, key, error)) {
            return false;
        }
    }
    return true;
}

static const char *reason_mark(const char *line, const char *end) {
    for (const char *cursor = line + 1; cursor < end; cursor++) {
        if (*cursor == '#' && is_blank(cursor[-1])) {
            return cursor;
        }
    }
    return end;
}

static bool parse_line(Suppression *suppression, const char *line, const char *end,
                       ReadError *error) {
    const char *mark = reason_mark(line, end);
    if (!copy_trimmed(&suppression->entry, line, mark, error) ||
        !copy_trimmed(&suppression->reason, mark + (mark < end), end, error)) {
        return false;
    }
    const char *colon = strchr(suppression->entry, ':');
    if (!colon) {
        return read_error(error, "an entry is VALUE:OP and a reason, as in 'nan:softmax  # why'");
    }
    const char *keys = next_key(colon);
    return set_pattern(suppression, FIELD_VALUE, suppression->entry, colon, error) &&
           set_pattern(suppression, FIELD_OP, colon + 1, keys, error) &&
           parse_keys(suppression, keys, error) &&
           (suppression->reason[0] != '\0' ||
            read_error(error, "the entry has no reason: add '  # why it is acceptable'"));
}

static bool add_line(Suppressions *suppressions, const char *line, const char *end,
                     ReadError *error) {
    line += strspn(line, " \t");
    if (line == end || *line == '#') {
        return true;
    }
    Suppression *suppression = LIST_APPEND(suppressions);
    return suppression ? parse_line(suppression, line, end, error)
                       : read_error(error, "%s", strerror(ENOMEM));
}

bool suppressions_parse(const char *text, Suppressions *suppressions, ReadError *error) {
    *suppressions = (Suppressions){0};
    for (size_t number = 1; *text; number++) {
        const char *end = text + strcspn(text, "\r\n");
        ReadError cause;
        if (!add_line(suppressions, text, end, &cause)) {
            suppressions_free(suppressions);
            return read_error(error, "line %zu: %s", number, cause.message);
        }
        text = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
    }
    return true;
}

bool suppressions_load(const char *path, Suppressions *suppressions, ReadError *error) {
    *suppressions = (Suppressions){0};
    char *text = text_file_read(path, SUPPRESSIONS_MAX_MEBIBYTES, error);
    bool loaded = text && suppressions_parse(text, suppressions, error);
    free(text);
    return loaded;
}

void suppressions_free(Suppressions *suppressions) {
    for (size_t i = 0; i < suppressions->count; i++) {
        Suppression *suppression = &suppressions->items[i];
        for (SuppressionField field = 0; field < FIELD_COUNT; field++) {
            free(suppression->patterns[field]);
        }
        free(suppression->entry);
        free(suppression->reason);
    }
    free(suppressions->items);
    *suppressions = (Suppressions){0};
}

// What would not survive an editor or a terminal becomes a wildcard.
static void add_literal(Text *line, const char *name) {
    bool after_wildcard = false;
    for (const char *cursor = name; *cursor; cursor++) {
        bool is_inner_space = *cursor == ' ' && cursor > name && cursor[1] != '\0';
        bool is_visible = *cursor > ' ' && *cursor < 0x7f;
        if (is_visible || is_inner_space) {
            bool is_mark = *cursor == '#' && cursor > name && cursor[-1] == ' ';
            text_printf(line, "%s%c", is_mark || strchr("\\*?[=", *cursor) ? "\\" : "", *cursor);
        } else if (!after_wildcard) {
            text_add(line, "*");
        }
        after_wildcard = !is_visible && !is_inner_space;
    }
}

char *suppression_line(const Report *report, const Identity *identities, const Finding *finding) {
    const Operator *op = &report->operators.items[finding->operator_index];
    const Identity *identity = &identities[finding->operator_index];
    Text line = {0};
    text_printf(&line, "%s:", bad_value_name(finding->value));
    add_literal(&line, op->name && *op->name ? op->name : " ");
    text_printf(&line, " cause=%s fate=%s", cause_name(finding->cause), fate_name(finding->fate));
    Ordinal ordinal = identity->by_name;
    const char *caller = operator_caller(op);
    if (ordinal.count > 1 && caller && *caller) {
        text_add(&line, " caller=");
        add_literal(&line, caller);
        ordinal = identity->by_caller;
    }
    if (ordinal.count > 1) {
        text_printf(&line, " nth=%zu", ordinal.nth);
    }
    text_add(&line, "  # TODO: say why");
    return text_finish(&line);
}

char *suppression_for(const Report *report, const Finding *finding) {
    Identity *identities = identities_make(report);
    char *line = identities ? suppression_line(report, identities, finding) : NULL;
    free(identities);
    return line;
}
