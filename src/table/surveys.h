// A survey is a pass over a whole file, for a format whose files do not say what they hold. This
// shares the files out among the workers, and keeps each survey in the column cache.
#pragma once

#include "table/file_reader.h"

typedef struct SurveyMethod {
    uint32_t format;          // Four letters that no other format's cache keys start with.
    uint64_t options_hash[2]; // Of the options that a survey depends on.
    bool splits_files;        // Whether `run` can use several workers.

    // Surveys the request's file at `index`. The outcome borrows nothing but `arena`.
    bool (*run)(void *context, uint32_t index, const Workers *workers, Arena *arena,
                const void **out, Error *err);
    void *context;
} SurveyMethod;

// Tells the user that a file's last row looks like totals, and how to leave it out.
MUST_USE bool surveys_note_totals(const ReadRequest *request, uint32_t index, const char *remedy,
                                  Error *err);

// Gives a survey for each of the request's files, valid as long as `arena`.
MUST_USE bool surveys_fetch(const ReadRequest *request, const SurveyMethod *method, Arena *arena,
                            const void ***out, Error *err);
