// The options of a function such as read_csv, or of COPY. Whoever knows an option asks for it, and
// what nobody has asked for is refused at the end.
#pragma once

#include "base/array.h"
#include "vector/value.h"
#include "vector/zone/time_zone.h"

typedef struct FileOption {
    const char *name; // In lower case.
    // A bare option of COPY is true, a word is text, and names in parentheses are a list of text.
    Value value;
    int32_t position;
    bool is_used;
} FileOption;

typedef struct FileOptions {
    ARRAY(FileOption) list;
    ARRAY(const char *) asked; // The names so far, for a hint.
    Arena *arena;
    Error *err;
} FileOptions;

typedef ARRAY(const char *) TextList;

// `names` holds an option's spellings with spaces between them: "delim sep delimiter". It must
// outlive `options`. `*out` is NULL if the option is not given. One that is given twice, or is
// NULL, is an error.
MUST_USE bool option_find(FileOptions *options, const char *names, const FileOption **out);

// These leave `*out` as it is if the option is not given, and fail with 22023 if it does not suit.
MUST_USE bool option_bool(FileOptions *options, const char *names, bool *out);
MUST_USE bool option_integer(FileOptions *options, const char *names, int64_t least, int64_t most,
                             int64_t *out);
MUST_USE bool option_real(FileOptions *options, const char *names, double least, double most,
                          const char *expected, double *out);
MUST_USE bool option_text(FileOptions *options, const char *names, const char **out);

// An instant, in microseconds since 1970. A date or a time without a zone is one in `zone`.
MUST_USE bool option_instant(FileOptions *options, const char *names, const TimeZone *zone,
                             int64_t *out);

// One text counts as a list of one.
MUST_USE bool option_text_list(FileOptions *options, const char *names, TextList *out);

// Which of the `choices`, a list that ends with NULL, the option spells in any case.
MUST_USE bool option_choice(FileOptions *options, const char *names, const char *const *choices,
                            int *out);

// Gives a text for each field of an option that is a struct, such as {'id': 'bigint'}.
MUST_USE bool option_field_texts(const FileOptions *options, const FileOption *option,
                                 const char *expected, TextList *out);

// Fails with 22023, for options that do not go together.
bool options_refuse(const FileOptions *options, const char *message);

// Fails with 22023, saying that the option must be what `expected` describes.
bool option_fail(const FileOptions *options, const FileOption *option, const char *expected);

// Fails with 42601 if some option has not been asked for. `owner` is "read_csv", say.
MUST_USE bool options_check_used(const FileOptions *options, const char *owner);
