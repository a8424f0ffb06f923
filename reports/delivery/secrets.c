// A secret can look like anything, so this recognises what is harmless, and masks the rest.
#include "reports/delivery/secrets.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/program_file.h"
#include "base/text.h"

#define DIGITS "0123456789"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum {
    LONGEST_NUMBER = 15,
    LONGEST_FRACTION = 24, // a double with all its digits
    LONGEST_NAME = 64
};

static bool is_made_of(const char *word, size_t length, const char *characters) {
    return strspn(word, characters) >= length;
}

// Writes the name in lower case, with a dash on both sides of each of its parts. It avoids tolower,
// which follows the program's locale.
static void spell_plainly(char plain[LONGEST_NAME + 3], const char *name, size_t length) {
    *plain++ = '-';
    for (size_t i = length > LONGEST_NAME ? length - LONGEST_NAME : 0; i < length; i++) {
        const char *upper = strchr(UPPER, name[i]);
        const char *lower = upper ? &LOWER[strcspn(UPPER, (char[]){*upper, 0})] : name + i;
        *plain++ = *(strchr(LOWER, *lower) ? lower : "-");
    }
    memcpy(plain, "-", 2);
}

static bool names_a_secret(const char *name, size_t length) {
    static const char *const harmless[] = {
        "tokeniz",      "tokenis",      "max-tokens", "min-tokens", "num-tokens", "new-tokens",
        "total-tokens", "batch-tokens", "-n-tokens",  "tokens-per", "pin-mem",    "passes"};
    static const char *const secret[] = {"key",    "token", "pass",   "pwd",     "secret",
                                         "auth",   "cred",  "cookie", "session", "bearer",
                                         "privat", "licen", "jwt",    "signat",  "-pw-",
                                         "-pin-",  "-otp-", "-pat-",  "-psk-"};
    char plain[LONGEST_NAME + 3];
    spell_plainly(plain, name, length);
    for (size_t i = 0; i < sizeof harmless / sizeof *harmless; i++) {
        char *found = strstr(plain, harmless[i]);
        if (found) {
            memset(found, '-', strlen(harmless[i]));
        }
    }
    bool is_secret = strcmp(plain, "--p-") == 0; // -p is often a password
    for (size_t i = 0; i < sizeof secret / sizeof *secret; i++) {
        is_secret |= strstr(plain, secret[i]) != NULL;
    }
    return is_secret;
}

// A number with a decimal point may be longer than others, since keys and card numbers have none.
static bool is_list_of_fractions(const char *word) {
    for (;; word++) {
        size_t length = strcspn(word, ",");
        if (length > LONGEST_FRACTION || !is_made_of(word, length, DIGITS ".+-eE") ||
            !memchr(word, '.', length)) {
            return false;
        }
        word += length;
        if (*word == '\0') {
            return true;
        }
    }
}

// A short list or range counts as a number too, as in 0,1 and 5:9 and 224x224.
static bool is_number(const char *word) {
    size_t length = strlen(word);
    return (length <= LONGEST_NUMBER && is_made_of(word, length, DIGITS ".,:+-eEx")) ||
           is_list_of_fractions(word);
}

static bool is_file(const char *word) {
    char path[PATH_MAX];
    return access(word, F_OK) == 0 || program_file_find(word, path);
}

static bool is_harmless_value(const char *word) {
    return is_number(word) || strcasecmp(word, "true") == 0 || strcasecmp(word, "false") == 0 ||
           is_file(word);
}

// After one dash, a letter may be followed by its value, as in -phunter2. So -batch is no flag
// here, while -np is too short to hold a secret.
static bool is_flag(const char *word, size_t length) {
    if (word[0] != '-' || length > LONGEST_NAME) {
        return false;
    }
    if (length <= 2 || word[1] == '-') {
        return is_made_of(word, length, LOWER UPPER DIGITS "_.-");
    }
    return word[1] != 'p' && strchr(LOWER UPPER, word[1]) &&
           ((length == 3 && strchr(LOWER, word[2])) || is_number(word + 2));
}

// The name must be in one case and have a value, since Base64 mixes cases and may end in equals
// signs.
static bool is_assignment(const char *word, size_t length) {
    return word[length] == '=' && word[length + 1] != '\0' && word[length + 1] != '=' &&
           length <= LONGEST_NAME &&
           (is_made_of(word, length, UPPER DIGITS "_") ||
            is_made_of(word, length, LOWER DIGITS "_.+-"));
}

// A process may have rewritten its first word into a title that holds the others.
static bool is_program(const char *word) {
    return !strpbrk(word, " =:@");
}

static char *masked(const char *word, bool is_first) {
    if (is_harmless_value(word) || (is_first && is_program(word))) {
        return strdup(word);
    }
    size_t length = strcspn(word, "=");
    if (!is_flag(word, length) && !is_assignment(word, length)) {
        return strdup(MASK);
    }
    bool is_kept = word[length] == '\0' ||
                   (!names_a_secret(word, length) && is_harmless_value(word + length + 1));
    return is_kept ? strdup(word) : text_format("%.*s=" MASK, (int)length, word);
}

// What the words so far say of the next one.
typedef enum {
    EXPECTS_ANYTHING,
    EXPECTS_ONE_SECRET, // after a bare word such as `password`, which may be a value itself
    EXPECTS_SECRETS,    // after a flag such as --api-keys
    EXPECTS_MORE_SECRETS
} Expectation;

// A random key may start with dashes too, but it then has capitals.
static bool is_next_flag(const char *word, Expectation expected) {
    size_t length = strcspn(word, "=");
    return is_flag(word, length) && !is_number(word) &&
           (expected == EXPECTS_MORE_SECRETS || length == 2 || strcspn(word, UPPER) >= length);
}

static bool is_expected_secret(const char *word, Expectation expected) {
    return expected != EXPECTS_ANYTHING && !is_next_flag(word, expected) &&
           !(expected == EXPECTS_MORE_SECRETS &&
             (is_assignment(word, strcspn(word, "=")) || is_file(word)));
}

static Expectation expectation_after(const char *word, Expectation expected) {
    size_t length = strcspn(word, "=");
    bool has_value = word[length] == '=' && word[length + 1] != '\0';
    bool is_named = names_a_secret(word, length) && !is_file(word);
    if (is_named && word[0] == '-') {
        return has_value ? EXPECTS_MORE_SECRETS : EXPECTS_SECRETS;
    }
    if (expected >= EXPECTS_SECRETS && is_expected_secret(word, expected)) {
        return is_named ? EXPECTS_SECRETS : EXPECTS_MORE_SECRETS;
    }
    return is_named && !has_value ? EXPECTS_ONE_SECRET : EXPECTS_ANYTHING;
}

bool secrets_mask(Process *process) {
    Strings *command = &process->command;
    Expectation expected = EXPECTS_ANYTHING;
    for (size_t i = 0; !process->is_masked && i < command->count; i++) {
        char *word = command->items[i];
        char *shown =
            !word || is_expected_secret(word, expected) ? strdup(MASK) : masked(word, i == 0);
        if (!shown) {
            strings_free(command);
            return false;
        }
        expected = i > 0 && word ? expectation_after(word, expected) : EXPECTS_ANYTHING;
        command->items[i] = shown;
        free(word);
    }
    process->is_masked = true;
    return true;
}
