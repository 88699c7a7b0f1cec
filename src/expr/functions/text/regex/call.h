// What the kernels of the functions that use regular expressions share.
#pragma once

#include "expr/functions/text/characters.h"
#include "expr/functions/text/regex/regex.h"

// The flags are the argument `flags_arg`, if there are that many. The variant holds the options.
static inline bool begin_search(const Call *call, size_t row, size_t flags_arg, RegexSearch *out) {
    const String *flags =
        flags_arg < call->arg_count ? &CALL_ARG(String, call, flags_arg, row) : NULL;
    *out = (RegexSearch){.text = &CALL_ARG(String, call, 0, row)};
    return regex_for_row(call, row, (unsigned)call_variant(call), flags, &out->regex);
}

static inline bool is_global(const RegexSearch *search) {
    return regex_options(search->regex) & REGEX_GLOBAL;
}

static inline bool read_number(const Call *call, size_t row, size_t arg, const char *name,
                               int32_t least, size_t *out) {
    int32_t number = CALL_ARG(int32_t, call, arg, row);
    *out = (size_t)number;
    return number >= least || FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                                   "invalid value for parameter \"%s\": %d", name, number);
}

static inline bool move_to_start(const Call *call, size_t row, size_t arg, RegexSearch *search) {
    size_t start;
    TRY(read_number(call, row, arg, "start", 1, &start));
    const char *text = string_text(search->text);
    search->next = (size_t)(skip_characters(text, text_end(search->text), start - 1) - text);
    if (utf8_count_characters(text, search->next) < start - 1) search->next = SIZE_MAX;
    return true;
}

// A group of a row for which regex_match_batch has a verdict. The pattern has such a group.
static inline RegexGroup settled_group(const BatchMatches *matches, size_t row, size_t group) {
    if (matches->verdicts[row] != MATCH_FOUND) return (RegexGroup){0};
    uint32_t start = matches->offsets[2 * group * matches->rows + row];
    uint32_t end = matches->offsets[(2 * group + 1) * matches->rows + row];
    const char *text = string_text(&matches->strings[row]);
    return start == NO_OFFSET ? (RegexGroup){0} : (RegexGroup){text + start, text + end};
}

// replace.c
bool regex_replace(const Call *call);
