// The settings that the command and the library share, and the variables that carry them.
#ifndef FIRSTNAN_SETTINGS_SETTINGS_H
#define FIRSTNAN_SETTINGS_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Between the patterns in one variable. The names of templates have commas and colons.
#define PATTERN_SEPARATOR ";"

enum {
    STOPPED_STATUS = 66 // of a process that --stop ended
};

#include "settings/dump_request.h"

typedef enum {
    SETTING_OUTPUT,
    SETTING_DUMP,
    SETTING_DUMP_FOLDER,
    SETTING_METHOD,
    SETTING_MIN_COVERAGE,
    SETTING_SUPPRESSIONS,
    SETTING_STOP,
    SETTING_FAIL_ON,
    SETTING_INCLUDE,
    SETTING_EXCLUDE,
    SETTING_STEPS,
    SETTING_TRACE,
    SETTING_AUDIT,
    SETTING_CACHE,
    SETTING_LOG,
    SETTING_PARTS,
    SETTING_COUNT
} Setting;

typedef enum {
    CHOICE_AUTO, // probe each kernel that allows it
    CHOICE_SCAN  // never run a rewritten kernel
} MethodChoice;

typedef enum {
    LOG_LEVEL_OFF,
    LOG_LEVEL_INFO,
    LOG_LEVEL_DEBUG
} LogLevel;

// Steps count from 1, and both ends are included.
typedef struct {
    uint64_t first, last;
} StepRange;

// The strings are borrowed from the text that they were parsed from.
typedef struct {
    const char *output; // a pattern for `output_path_expand`
    DumpRequest dump;
    const char *dump_folder; // or NULL for the one beside the report
    MethodChoice method;
    double min_coverage;      // in percent
    const char *suppressions; // a file's path, or NULL
    bool stops;
    bool fails_on_notes;
    const char *include, *exclude; // lists of patterns, or NULL
    StepRange steps;
    const char *trace; // like `output`, or NULL
    bool audits;
    const char *cache; // the folder for twins, "off", or NULL for the default
    LogLevel log_level;

    // The folder that `firstnan run` collects reports from, or NULL without it. There each process
    // that uses CUDA keeps one `*.json` of its own, and ignores `output`.
    const char *parts;
} Settings;

Settings settings_default(void);

// Such as "FIRSTNAN_OUTPUT".
const char *setting_variable(Setting setting);

// NULL on success. For a wrong value it changes nothing, and gives a phrase for what is allowed.
const char *settings_parse(Settings *settings, Setting setting, const char *value);

// Starts from the defaults; an empty variable counts as unset. A wrong value keeps its default and
// makes the result false, with a message in `error`. The other variables are read all the same.
bool settings_from_environment(Settings *settings, char *error, size_t error_size);

#endif
