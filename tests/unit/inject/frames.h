// Builds call stacks to order. It is a library of its own, since firstnan drops its own frames.
#ifndef FIRSTNAN_TESTS_UNIT_INJECT_FRAMES_H
#define FIRSTNAN_TESTS_UNIT_INJECT_FRAMES_H

// Calls `at_the_end` through one frame for each letter of `path`: a Small or a Large one, one with
// a frame Pointer, an Aligned one, or for a digit one that takes that much with alloca.
void frames_descend(const char *path, void (*at_the_end)(void));

#endif
