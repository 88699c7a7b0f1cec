// What the fuzz targets share. A program includes this once and defines `fuzz_one`, whose arena
// must give all its memory back.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/arena.h"

// Unlike assert, this holds in every build.
#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            (void)fprintf(stderr, "%s:%d: %s is false\n", __FILE__, __LINE__, #condition);         \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

// Bad input may fail, but only with an error that a user could be shown.
static inline void require_clear_error(const Error *err) {
    REQUIRE(strlen(err->sqlstate) == 5 && *err->message);
    REQUIRE(!error_is(err, SQLSTATE_INTERNAL_ERROR));
}

// Bytes that a reader can open by a path. The caller closes `descriptor`.
typedef struct InputFile {
    int descriptor;
    char path[32];
} InputFile;

static inline InputFile input_file(const void *data, size_t bytes) {
    InputFile file = {.descriptor = memfd_create("input", MFD_CLOEXEC)};
    REQUIRE(file.descriptor >= 0 && write(file.descriptor, data, bytes) == (ssize_t)bytes);
    (void)snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.descriptor);
    return file;
}

static void fuzz_one(const uint8_t *data, size_t bytes, Arena *arena);

// NOLINTBEGIN(readability-identifier-naming): libFuzzer chose the name.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
    static Pool *pool;
    Error err;
    REQUIRE(pool || pool_create(64 * MIB, &pool, &err));
    Account account;
    account_init(&account, pool, NULL);
    Arena arena;
    arena_init(&arena, &account);
    fuzz_one(data, bytes, &arena);
    arena_release(&arena);
    REQUIRE(pool_stats(pool).used_bytes == 0);
    return 0;
}
// NOLINTEND(readability-identifier-naming)
