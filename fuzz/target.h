// What the fuzz targets share. Each fuzz_NAME.c holds one FUZZ_TARGET(NAME), which libfuzzer.c
// explores and replay.c runs on files.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/buffer.h"

// Unlike assert, this holds in every build.
#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            (void)fprintf(stderr, "%s:%d: %s is false\n", __FILE__, __LINE__, #condition);         \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

// How libFuzzer should change a target's inputs so that most get past the first checks.
typedef enum Mutation {
    MUTATE_BYTES,
    MUTATE_IN_PLACE, // Often without moving anything, for a format that has offsets and lengths.
    MUTATE_SQL,      // Mostly by whole terms.
} Mutation;

typedef struct Target {
    const char *name;
    void (*run)(const uint8_t *data, size_t bytes, Arena *arena);
    Mutation mutation;
    const struct Target *next;
} Target;

extern const Target *fuzz_targets; // Those that are linked into the program.

// Opens the definition of a function of `data`, `bytes` and `arena`.
#define FUZZ_TARGET(name) FUZZ_TARGET_WITH(name, MUTATE_BYTES)
#define FUZZ_TARGET_WITH(name, mutation)                                                           \
    static void fuzz_##name(const uint8_t *data, size_t bytes, Arena *arena);                      \
    __attribute__((constructor)) static void add_target(void) {                                    \
        static Target target = {#name, fuzz_##name, mutation};                                     \
        target.next = fuzz_targets;                                                                \
        fuzz_targets = &target;                                                                    \
    }                                                                                              \
    static void fuzz_##name(const uint8_t *data, size_t bytes, Arena *arena)

// Requires that the target gives back all the memory that it takes through its arena's account.
void target_run(const Target *target, const uint8_t *data, size_t bytes);

// Bad input may fail, but only with an error that a user could be shown.
void require_clear_error(const Error *err);

// For a step that no input should make fail.
static inline void require_success(bool ok, const Error *err) {
    if (ok) return;
    (void)fprintf(stderr, "unexpected error %s: %s\n", err->sqlstate, err->message);
    abort();
}

// Bytes that a reader can open by a path. The caller closes `descriptor`.
typedef struct InputFile {
    int descriptor;
    char path[32];
} InputFile;

InputFile input_file(const void *data, size_t bytes);

// For a format that only tarn writes, an input lists edits to sound bytes. Each is its kind, a
// place in two bytes, and a value. What lies before `start` stays.
enum { EDIT_BYTES = 4 };
void apply_edits(Buffer *text, size_t start, const uint8_t *edits, size_t bytes);
