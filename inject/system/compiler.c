#include "inject/system/compiler.h"

#include <stdlib.h>
#include <string.h>

#include "inject/system/driver.h"
#include "inject/system/interned.h"
#include "inject/system/log.h"

// A version is kept as 100 * major + minor.
enum {
    MAJOR = 100,
    OLDEST_VERSION = 804, // that of CUDA 12.4, which every supported driver takes
    ERROR_LOG_BYTES = 16384,
    MAX_ERROR_LENGTH = 200
};

#define VERSION_PARTS(version) (version) / MAJOR, (version) % MAJOR

// PTX text, split around the number of its `.version`.
typedef struct {
    const char *text, *number, *rest;
    int version; // 0 if it has none
} Versioned;

static _Atomic int ceiling = INT32_MAX; // the driver has refused the version above it

void compiler_add_option(CompilerOptions *options, CUjit_option name, uintptr_t value) {
    options->names[options->count] = name;
    options->values[options->count++] = (void *)value;
}

static Versioned split(const char *ptx) {
    const char *directive = strstr(ptx, ".version ");
    if (!directive) {
        return (Versioned){.text = ptx};
    }
    const char *number = directive + strlen(".version ");
    char *rest;
    uint8_t major = strtoul(number, &rest, 10);
    uint8_t minor = *rest == '.' ? strtoul(rest + 1, &rest, 10) : 0;
    return (Versioned){ptx, number, rest, major * MAJOR + minor};
}

static int version_before(int version) {
    return version % MAJOR ? version - 1 : version - MAJOR + 9;
}

static CUresult load_as(const Versioned *ptx, int version, CompilerOptions options, char *errors,
                        CUmodule *module) {
    char *lowered = NULL;
    errors[0] = '\0';
    if (version != ptx->version &&
        !(lowered = text_format("%.*s%d.%d%s", (int)(ptx->number - ptx->text), ptx->text,
                                VERSION_PARTS(version), ptx->rest))) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    compiler_add_option(&options, CU_JIT_ERROR_LOG_BUFFER, (uintptr_t)errors);
    compiler_add_option(&options, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, ERROR_LOG_BYTES);
    CUresult status = driver.ModuleLoadDataEx(module, lowered ? lowered : ptx->text, options.count,
                                              options.names, options.values);
    free(lowered);
    return status;
}

static void log_errors(const char *subject, const char *errors) {
    for (const char *line = errors; *line; line += *line == '\n') {
        int length = (int)strcspn(line, "\n");
        log_info("the driver's compiler on %s: %.*s", subject, length, line);
        line += length;
    }
}

// A line of the log reads "ptxas application ptx input, line 9; error   : TEXT". The place is left
// out, since the user never sees that PTX.
static const char *describe_error(CUresult status, const char *errors) {
    const char *line_end = strchrnul(errors, '\n');
    const char *colon = memmem(errors, line_end - errors, " : ", strlen(" : "));
    const char *error = colon ? colon + strlen(" : ") : errors;
    int length = line_end - error < MAX_ERROR_LENGTH ? (int)(line_end - error) : MAX_ERROR_LENGTH;
    return interned_format("%s%s%.*s", driver_status_name(status), length ? ": " : "", length,
                           error);
}

static const char *describe_failure(const char *what, const Versioned *ptx, int version,
                                    CUresult status, const char *errors) {
    const char *error = describe_error(status, errors);
    bool may_need_its_version =
        status == CUDA_ERROR_INVALID_PTX || status == CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    if (version == ptx->version || !may_need_its_version) {
        return interned_format("the driver's compiler gave %s (while compiling %s)", error, what);
    }
    return interned_format("its PTX %d.%d is newer than the driver, and did not compile as %d.%d "
                           "(%s); update the driver, or build with a toolkit no newer than it",
                           VERSION_PARTS(ptx->version), VERSION_PARTS(version), error);
}

const char *compiler_load(const char *subject, const char *what, const char *ptx,
                          const CompilerOptions *options, CUmodule *module) {
    char *errors = calloc(1, ERROR_LOG_BYTES + 1);
    if (!errors) {
        return "firstnan ran out of host memory";
    }
    Versioned versioned = split(ptx);
    int version = ceiling;
    version = versioned.version < version ? versioned.version : version;
    CUresult status;
    while ((status = load_as(&versioned, version, *options, errors, module)) ==
               CUDA_ERROR_UNSUPPORTED_PTX_VERSION &&
           version > OLDEST_VERSION) {
        log_debug("the driver refuses PTX %d.%d", VERSION_PARTS(version));
        ceiling = version = version_before(version);
    }
    if (version != versioned.version) {
        log_info("lowered %s from PTX %d.%d to %d.%d for this driver", subject,
                 VERSION_PARTS(versioned.version), VERSION_PARTS(version));
    }
    const char *failure = NULL;
    if (status != CUDA_SUCCESS) {
        log_errors(subject, errors);
        failure = describe_failure(what, &versioned, version, status, errors);
    }
    free(errors);
    return failure;
}
