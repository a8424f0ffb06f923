// Reads and writes a suppression's line. Names hold spaces, commas and colons, so a pattern runs
// on until the next " key=", and the entry until the first " #".
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reports/suppress/pasted_names.h"
#include "reports/suppress/suppressions.h"

static const char blanks[] = " \t\r";
static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_";

static const char *cause_word(unsigned index) {
    return index < CAUSE_COUNT ? cause_name(index) : OVERFLOW_CAUSE;
}

static const struct {
    const char *key;
    const char *(*name_of)(unsigned); // where only these names and * are allowed
    unsigned name_count;
} fields[FIELD_COUNT] = {
    [FIELD_VALUE] = {"value", bad_value_name, VALUE_COUNT},
    [FIELD_OP] = {.key = "op"},
    [FIELD_CAUSE] = {"cause", cause_word, CAUSE_COUNT + 1},
    [FIELD_FATE] = {"fate", fate_name, FATE_COUNT},
    [FIELD_OUTPUT] = {.key = "output"},
    [FIELD_CALLER] = {.key = "caller"},
    [FIELD_NTH] = {.key = "nth"},
};

const char *suppression_key(SuppressionField field) {
    return fields[field].key;
}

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
    if (!*copy) {
        read_error(error, "%s", strerror(ENOMEM));
    }
    return *copy != NULL;
}

// FIELD_COUNT if the word that `text` starts with is no key.
static SuppressionField field_named(const char *text) {
    size_t length = strspn(text, letters);
    SuppressionField field = FIELD_CAUSE;
    while (field < FIELD_COUNT &&
           (strncasecmp(text, fields[field].key, length) != 0 || fields[field].key[length])) {
        field++;
    }
    return field;
}

// Finds the next word that has the form "key=", or else the end of the text. With `allows_gaps`, a
// known key may have blanks before its "=".
static const char *next_key(const char *text, bool allows_gaps) {
    for (; *text; text++) {
        size_t length = is_blank(*text) ? strspn(text + 1, letters) : 0;
        const char *after = text + 1 + length;
        if (length > 0 && allows_gaps && field_named(text + 1) < FIELD_COUNT) {
            after += strspn(after, blanks);
        }
        if (length > 0 && *after == '=') {
            return text + 1;
        }
    }
    return text;
}

// Gives the pattern the name's own spelling.
static bool check_name(SuppressionField field, char *pattern, ReadError *error) {
    char choices[128] = "";
    for (unsigned i = 0; i < fields[field].name_count; i++) {
        const char *name = fields[field].name_of(i);
        if (strcasecmp(pattern, name) == 0) {
            memcpy(pattern, name, strlen(name) + 1);
            return true;
        }
        size_t used = strlen(choices);
        snprintf(choices + used, sizeof choices - used, "%s, ", name);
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
    if (fields[field].name_of) {
        return check_name(field, *pattern, error);
    }
    if (field == FIELD_NTH) {
        return (**pattern != '0' && !(*pattern)[strspn(*pattern, "0123456789")]) ||
               read_error(error, "nth must be a whole number from 1, not '%s'", *pattern);
    }
    return pasted_name_strip(*pattern, &suppression->bare_names[field]) ||
           read_error(error, "%s", strerror(ENOMEM));
}

static bool parse_entry(Suppression *suppression, const char *entry, bool allows_gaps,
                        ReadError *error) {
    const char *colon = strchr(entry, ':');
    if (!colon) {
        return read_error(error, "an entry is VALUE:OP and a reason, as in 'nan:softmax  # why'");
    }
    const char *key = next_key(colon, allows_gaps);
    bool is_valid = copy_trimmed(&suppression->entry, entry, entry + strlen(entry), error) &&
                    set_pattern(suppression, FIELD_VALUE, entry, colon, error) &&
                    set_pattern(suppression, FIELD_OP, colon + 1, key, error);
    while (is_valid && *key) {
        SuppressionField field = field_named(key);
        if (field == FIELD_COUNT) {
            return read_error(error, "the keys are cause, fate, output, caller and nth, not '%.*s'",
                              (int)strspn(key, letters), key);
        }
        const char *pattern = strchr(key, '=') + 1;
        key = next_key(pattern, allows_gaps);
        is_valid = set_pattern(suppression, field, pattern, key, error);
    }
    return is_valid;
}

bool suppression_parse(const char *entry, Suppression *suppression, ReadError *error) {
    *suppression = (Suppression){0};
    return parse_entry(suppression, entry, true, error);
}

void suppression_free(Suppression *suppression) {
    for (SuppressionField field = 0; field < FIELD_COUNT; field++) {
        free(suppression->patterns[field]);
        free(suppression->bare_names[field]);
    }
    free(suppression->entry);
    free(suppression->reason);
    *suppression = (Suppression){0};
}

static const char *reason_mark(const char *line, const char *end) {
    for (const char *cursor = line + 1; cursor < end; cursor++) {
        if (*cursor == '#' && is_blank(cursor[-1])) {
            return cursor;
        }
    }
    return end;
}

// The placeholder in an offered line does not count as a reason, and neither does half of it.
static bool check_reason(const char *reason, ReadError *error) {
    char word[sizeof "todosaywhy" + 1] = "";
    size_t length = 0;
    for (const char *cursor = reason; *cursor && length + 1 < sizeof word; cursor++) {
        if (!ispunct((unsigned char)*cursor) && !is_blank(*cursor)) {
            word[length++] = *cursor;
        }
    }
    if (!strcasecmp(word, "todosaywhy") || !strcasecmp(word, "todo") ||
        !strcasecmp(word, "saywhy")) {
        return read_error(error, "'%s' is no reason: replace it with why the finding is acceptable",
                          reason);
    }
    return *reason || read_error(error, "the entry has no reason: add '  # why it is acceptable'");
}

// A name may hold "word = ", so that is part of the name if it makes no sense as a key.
static bool parse_line(Suppression *suppression, const char *line, const char *end,
                       ReadError *error) {
    const char *mark = reason_mark(line, end);
    char *entry = NULL;
    bool is_valid = copy_trimmed(&entry, line, mark, error);
    if (is_valid && !suppression_parse(entry, suppression, error)) {
        suppression_free(suppression);
        is_valid = parse_entry(suppression, entry, false, &(ReadError){0});
    }
    free(entry);
    return is_valid && copy_trimmed(&suppression->reason, mark + (mark < end), end, error) &&
           check_reason(suppression->reason, error);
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

static bool parse_lines(const char *text, Suppressions *suppressions, ReadError *error) {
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

// A line that was copied from a web page may have no-break spaces.
bool suppressions_parse(const char *text, Suppressions *suppressions, ReadError *error) {
    static const char no_break_space[] = u8"\u00a0";
    *suppressions = (Suppressions){0};
    Text plain = {0};
    for (const char *space; (space = strstr(text, no_break_space));
         text = space + strlen(no_break_space)) {
        text_add_bytes(&plain, text, (size_t)(space - text));
        text_add(&plain, " ");
    }
    text_add(&plain, text);
    char *lines = text_finish(&plain);
    bool parsed =
        lines ? parse_lines(lines, suppressions, error) : read_error(error, "%s", strerror(ENOMEM));
    free(lines);
    return parsed;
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
        suppression_free(&suppressions->items[i]);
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
