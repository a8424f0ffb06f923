#include "tests/unit/inject/frames.h"

#include <alloca.h>
#include <stddef.h>

// The room is never written, so it keeps the return addresses of earlier descents.
#define FRAME(name, make_room)                                                                     \
    __attribute__((noinline)) static void name(const char *path, void (*at_the_end)(void)) {       \
        make_room;                                                                                 \
        frames_descend(path + 1, at_the_end);                                                      \
        __asm__ volatile("" : : "r"(room) : "memory");                                             \
    }

FRAME(small, char room[8])
FRAME(large, char room[40])
FRAME(with_pointer, void *room = __builtin_frame_address(0))
FRAME(aligned, _Alignas(64) char room[8])
FRAME(variable, void *room = alloca((size_t)(*path - '0') * 16))

void frames_descend(const char *path, void (*at_the_end)(void)) {
    switch (*path) {
    case '\0':
        at_the_end();
        break;
    case 'S':
        small(path, at_the_end);
        break;
    case 'L':
        large(path, at_the_end);
        break;
    case 'P':
        with_pointer(path, at_the_end);
        break;
    case 'A':
        aligned(path, at_the_end);
        break;
    default:
        variable(path, at_the_end);
    }
}
