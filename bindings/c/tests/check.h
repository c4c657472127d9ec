// What the tests of C and of C++ check with. The first failure ends the program.

#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <undangle.h>

static inline void check_at(bool holds, const char* what, const char* file, int line) {
    if (!holds) {
        (void)fprintf(stderr, "%s:%d: %s\nThe last error: %s\n", file, line, what, undangle_last_error());
        abort();
    }
}

#define CHECK(...) check_at((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

#define OK(...) CHECK((__VA_ARGS__) == UNDANGLE_OK)

// The call fails with this status, and has these words in its message.
#define FAILS(status, words, ...) CHECK((__VA_ARGS__) == (status) && strstr(undangle_last_error(), words) != NULL)
