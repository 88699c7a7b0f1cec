// The kernel of regexp_replace.
#include "expr/functions/text/regex/call.h"
#include "expr/functions/text_result.h"

enum { NAMEABLE_GROUPS = 10, NO_GROUP = -1 };

// The group that the text starts by naming, or NO_GROUP.
static int named_group(const char *at, const char *end) {
    char next = at + 1 < end && *at == '\\' ? at[1] : '\0';
    if (next == '&') return 0;
    return next >= '1' && next <= '9' ? next - '0' : NO_GROUP;
}

static size_t nameable_groups(const Regex *regex) {
    return MIN(regex_group_count(regex) + 1, NAMEABLE_GROUPS);
}

static void append_replacement(Buffer *out, const String *replacement, const RegexGroup *groups,
                               size_t group_count) {
    const char *at = string_text(replacement);
    const char *end = text_end(replacement);
    while (at < end) {
        int group = named_group(at, end);
        if (group == NO_GROUP) {
            buffer_append_char(out, *at);
            at += 1 + (at + 1 < end && at[0] == '\\' && at[1] == '\\');
            continue;
        }
        if ((size_t)group < group_count)
            append_between(out, groups[group].start, groups[group].end);
        at += 2;
    }
}

// The fourth argument is the flags, or the start, which the match's number and the flags follow.
static bool replace_row(const Call *call, size_t row, Buffer *out) {
    RegexSearch search;
    TRY(begin_search(call, row, call->arg_count - 1, &search));
    size_t wanted = is_global(&search) ? 0 : 1;
    if (call->arg_count > 4) {
        TRY(move_to_start(call, row, 3, &search) && read_number(call, row, 4, "n", 0, &wanted));
    }
    size_t group_count = nameable_groups(search.regex);
    const char *copied = string_text(search.text);
    for (size_t number = 1; wanted == 0 || number <= wanted; number++) {
        TRY(regex_search(&search, call->err));
        if (!search.found) break;
        if (number < wanted) continue;
        RegexGroup groups[NAMEABLE_GROUPS];
        groups[0] = regex_group(&search, 0);
        for (size_t group = 1; group < group_count; group++)
            groups[group] = regex_group(&search, group);
        append_between(out, copied, groups[0].start);
        append_replacement(out, &CALL_ARG(String, call, 2, row), groups, group_count);
        copied = groups[0].end;
    }
    append_between(out, copied, text_end(search.text));
    return true;
}

static void replace_settled(const Call *call, const BatchMatches *matches, size_t row,
                            size_t group_count, Buffer *out) {
    RegexGroup groups[NAMEABLE_GROUPS];
    groups[0] = settled_group(matches, row, 0);
    for (size_t group = 1; group < group_count; group++)
        groups[group] = settled_group(matches, row, group);
    append_between(out, string_text(&matches->strings[row]), groups[0].start);
    append_replacement(out, &CALL_ARG(String, call, 2, row), groups, group_count);
    append_between(out, groups[0].end, text_end(&matches->strings[row]));
}

// The group that is the whole of every row's replacement, or NO_GROUP.
static int sole_group(const Call *call, size_t group_count) {
    const String *replacement = call->args[2].values;
    if (!call_arg_is_constant(call, 2) || replacement->length != 2) return NO_GROUP;
    int group = named_group(string_text(replacement), text_end(replacement));
    return (size_t)group < group_count ? group : NO_GROUP;
}

static bool matches_all(const BatchMatches *matches, size_t row) {
    return matches->offsets[row] == 0 &&
           matches->offsets[matches->rows + row] == matches->strings[row].length;
}

// A result that is all of its text, or one group of it, borrows that text.
bool regex_replace(const Call *call) {
    Regex *regex = NULL;
    BatchMatches matches;
    if (call->arg_count == 4) TRY(regex_match_batch(call, 3, true, &regex, &matches));
    if (!regex) return call_write_each_row(call, replace_row);

    bool replaces_all = regex_options(regex) & REGEX_GLOBAL;
    size_t group_count = nameable_groups(regex);
    int sole = sole_group(call, group_count);
    Buffer buffer = buffer_new(call->scratch);
    String *results = call->result->values;
    for (size_t row = 0; row < call->rows; row++) {
        bool is_settled = matches.verdicts[row] == MATCH_FOUND && !replaces_all;
        if (matches.verdicts[row] == MATCH_NONE || call_is_null(call, row)) {
            results[row] = matches.strings[row];
        } else if (is_settled && sole != NO_GROUP && matches_all(&matches, row)) {
            RegexGroup group = settled_group(&matches, row, (size_t)sole);
            results[row] = text_part(&matches.strings[row], group.start, group.end);
        } else {
            if (is_settled)
                replace_settled(call, &matches, row, group_count, &buffer);
            else
                TRY(replace_row(call, row, &buffer));
            TRY(text_take(call, &buffer, &results[row]));
        }
    }
    return true;
}
