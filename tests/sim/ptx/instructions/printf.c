// The arguments lie in the thread's memory, each at its natural alignment, with floats as doubles.
#include "tests/sim/ptx/instructions/printf.h"

#include "tests/sim/ptx/machine/access.h"

enum {
    LONGEST_CONVERSION = 64
};

typedef struct {
    const Caller *caller;
    uint64_t next;
    int used;
} Arguments;

static const unsigned char *bytes_at(const Caller *caller, uint64_t address, unsigned size) {
    Access access = {caller->op, &(Address){.space = SPACE_GENERIC}, size, false};
    return access_locate_one(caller->warp, &access, caller->lane, address);
}

const char *printf_string_at(const Caller *caller, uint64_t address) {
    uint64_t end = address;
    while (*bytes_at(caller, end, 1) != '\0') {
        end++;
    }
    return (const char *)bytes_at(caller, address, 1);
}

static uint64_t take_argument(Arguments *arguments, unsigned size) {
    uint64_t address = align_up(arguments->next, size);
    arguments->next = address + size;
    arguments->used++;
    return access_read(bytes_at(arguments->caller, address, size), size);
}

// Copies a conversion as far as its letter, with each * replaced by its argument.
static const char *copy_flags(const char *format, Arguments *arguments, char *flags, size_t room) {
    for (size_t length = 0; *format && strchr("#-+ .*0123456789hlzjt", *format); format++) {
        int number = *format == '*' ? (int)take_argument(arguments, sizeof(int)) : 0;
        if (length < room) {
            length += *format == '*' ? snprintf(flags + length, room - length, "%d", number)
                                     : snprintf(flags + length, room - length, "%c", *format);
        }
    }
    return format;
}

// Takes the format from just after a percent sign, and returns what is left of it.
static const char *print_conversion(const char *format, Arguments *arguments) {
    char flags[LONGEST_CONVERSION] = "";
    const char *letter = copy_flags(format, arguments, flags, sizeof flags);
    if (*letter == '\0') {
        return letter;
    }
    bool is_integer = strchr("diouxX", *letter) != NULL;
    if (!is_integer) {
        flags[strcspn(flags, "hlzjt")] = '\0';
    }
    char conversion[LONGEST_CONVERSION + 2];
    snprintf(conversion, sizeof conversion, "%%%s%c", flags, *letter);
    if (*letter == 'p' || strpbrk(flags, "lzjt")) {
        printf(conversion, take_argument(arguments, sizeof(uint64_t)));
    } else if (is_integer || *letter == 'c') {
        printf(conversion, (int)take_argument(arguments, sizeof(int)));
    } else if (strchr("aAeEfFgG", *letter)) {
        printf(conversion, f64_value(take_argument(arguments, sizeof(double))));
    } else if (*letter == 's') {
        uint64_t string = take_argument(arguments, sizeof(uint64_t));
        printf(conversion, string ? printf_string_at(arguments->caller, string) : "(null)");
    } else {
        fputs(*letter == '%' ? "%" : conversion, stdout);
    }
    return letter + 1;
}

int printf_run(const Caller *caller, uint64_t format, uint64_t arguments) {
    if (format == 0) {
        return -1;
    }
    Arguments left = {caller, arguments, 0};
    for (const char *at = printf_string_at(caller, format); *at;) {
        size_t plain = strcspn(at, "%");
        fwrite(at, 1, plain, stdout);
        at = at[plain] ? print_conversion(at + plain + 1, &left) : at + plain;
    }
    return left.used;
}
