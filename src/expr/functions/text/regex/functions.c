// The functions and operators that use regular expressions.
#include "expr/functions/hooks.h"
#include "expr/functions/nested/list_call.h"
#include "expr/functions/text/characters.h"
#include "expr/functions/text/regex/call.h"
#include "expr/functions/text_result.h"
#include "expr/simplify/simplify.h"
#include "vector/packed.h"

enum { DUCKDB_OPTIONS = REGEX_PERL | REGEX_STOPS_AT_NEWLINE };

// ---- Arguments

static bool begin_plain_search(const Call *call, size_t row, size_t flags_arg, RegexSearch *out) {
    TRY(begin_search(call, row, flags_arg, out));
    return !is_global(out) ||
           FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                "%s() does not support the \"global\" option", call->expr->function->name);
}

static bool check_group(const Call *call, const RegexSearch *search, size_t group) {
    return group <= regex_group_count(search->regex) ||
           FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE, "the pattern has no group %zu", group);
}

static bool give_group(const Call *call, size_t row, RegexGroup group) {
    CALL_RESULT(String, call, row) = text_between(group.start, group.end);
    return group.start || call_set_null(call, row);
}

// ---- Finding

// As regex_match_batch, but the flag `g` is left for each row to refuse.
static bool match_batch(const Call *call, size_t flags_arg, bool needs_groups, Regex **regex,
                        BatchMatches *out) {
    TRY(regex_match_batch(call, flags_arg, needs_groups, regex, out));
    if (*regex && (regex_options(*regex) & REGEX_GLOBAL)) *regex = NULL;
    return true;
}

static bool is_open(const Call *call, const BatchMatches *matches, size_t row) {
    return matches->verdicts[row] == MATCH_OPEN && !call_is_null(call, row);
}

static bool test_row(const Call *call, size_t row) {
    RegexSearch search;
    TRY(begin_plain_search(call, row, 2, &search));
    TRY(regex_test(search.regex, search.text, 0, &search.found, call->err));
    CALL_RESULT(uint8_t, call, row) = search.found;
    return true;
}

static bool test(const Call *call) {
    Regex *regex;
    BatchMatches matches;
    TRY(match_batch(call, 2, false, &regex, &matches));
    if (!regex) return call_each_row(call, test_row);
    uint8_t *results = call->result->values;
    for (size_t row = 0; row < matches.rows; row++) {
        results[row] = matches.verdicts[row] == MATCH_FOUND;
        if (is_open(call, &matches, row)) TRY(test_row(call, row));
    }
    return true;
}

static bool test_can_fail(const Expr *call) {
    const Expr *flags = call->args[2];
    return flags->kind != EXPR_CONSTANT || flags->value.as.string.length > 0 ||
           regex_can_fail(call);
}

static bool bind_whole_text(BIND_PARAMETERS) {
    const Expr *before[] = {build_constant(builder, value_string(args[1]->type, "\\A(?:", 5)),
                            args[1]};
    const Expr *after[] = {NULL, build_constant(builder, value_string(args[1]->type, ")\\z", 3))};
    TRY(before[0] && after[1] && (after[0] = build_call(builder, "||", before, 2)));
    return (args[1] = build_call(builder, "||", after, 2)) != NULL;
}

static bool count_row(const Call *call, size_t row) {
    RegexSearch search;
    TRY(begin_plain_search(call, row, 3, &search) && move_to_start(call, row, 2, &search));
    int32_t matches = 0;
    do {
        TRY(regex_search(&search, call->err));
        matches += search.found;
    } while (search.found);
    CALL_RESULT(int32_t, call, row) = matches;
    return true;
}
ROW_KERNEL(count)

// The arguments are the text, the pattern, the start, the match's number, ..., flags and the group.
static bool find_numbered(const Call *call, size_t row, RegexGroup *out) {
    RegexSearch search;
    size_t number;
    size_t group;
    TRY(read_number(call, row, 3, "n", 1, &number));
    TRY(read_number(call, row, call->arg_count - 1, "subexpr", 0, &group));
    TRY(begin_plain_search(call, row, call->arg_count - 2, &search));
    TRY(move_to_start(call, row, 2, &search));
    do
        TRY(regex_search(&search, call->err));
    while (search.found && --number > 0);
    if (group == 1 && regex_group_count(search.regex) == 0) group = 0;
    *out = search.found ? regex_group(&search, group) : (RegexGroup){0};
    return true;
}

static bool locate_row(const Call *call, size_t row) {
    int32_t wants_end = CALL_ARG(int32_t, call, 4, row);
    if (wants_end != 0 && wants_end != 1)
        return FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "invalid value for parameter \"endoption\": %d", wants_end);
    RegexGroup group;
    TRY(find_numbered(call, row, &group));
    const char *text = string_text(&CALL_ARG(String, call, 0, row));
    const char *place = wants_end ? group.end : group.start;
    CALL_RESULT(int32_t, call, row) =
        place ? (int32_t)utf8_count_characters(text, (size_t)(place - text)) + 1 : 0;
    return true;
}
ROW_KERNEL(locate)

static bool numbered_match_row(const Call *call, size_t row) {
    RegexGroup group;
    return find_numbered(call, row, &group) && give_group(call, row, group);
}
ROW_KERNEL(numbered_match)

static bool first_group_row(const Call *call, size_t row) {
    RegexSearch search;
    TRY(begin_search(call, row, SIZE_MAX, &search) && regex_search(&search, call->err));
    size_t group = MIN(1, regex_group_count(search.regex));
    return give_group(call, row, search.found ? regex_group(&search, group) : (RegexGroup){0});
}

static bool first_group(const Call *call) {
    Regex *regex;
    BatchMatches matches;
    TRY(match_batch(call, SIZE_MAX, true, &regex, &matches));
    if (!regex) return call_each_row(call, first_group_row);
    size_t group = MIN(1, regex_group_count(regex));
    for (size_t row = 0; row < call->rows; row++)
        TRY(is_open(call, &matches, row)
                ? first_group_row(call, row)
                : give_group(call, row, settled_group(&matches, row, group)));
    return true;
}

// substring(s, pattern, escape) takes the pattern of SIMILAR TO.
static bool bind_similar(BIND_PARAMETERS) {
    return (args[1] = build_call(builder, "similar_to_escape", &args[1], 2)) != NULL;
}

static bool extract_row(const Call *call, size_t row) {
    RegexSearch search;
    size_t number = 0;
    size_t flags_arg = call->arg_count - 1;
    TRY(flags_arg == 2 || read_number(call, row, 2, "group", 0, &number));
    TRY(begin_plain_search(call, row, flags_arg, &search) && regex_search(&search, call->err));
    RegexGroup group = search.found ? regex_group(&search, number) : (RegexGroup){0};
    CALL_RESULT(String, call, row) = text_between(group.start, group.end);
    return true;
}

static bool extract(const Call *call) {
    Regex *regex = NULL;
    BatchMatches matches;
    size_t flags_arg = call->arg_count - 1;
    size_t number = flags_arg == 2 ? 0 : (size_t)CALL_ARG(int32_t, call, 2, 0);
    if (call_arg_is_constant(call, 2)) TRY(match_batch(call, flags_arg, true, &regex, &matches));
    if (!regex || number > regex_group_count(regex)) return call_each_row(call, extract_row);
    for (size_t row = 0; row < call->rows; row++) {
        RegexGroup group = settled_group(&matches, row, number);
        CALL_RESULT(String, call, row) = text_part(&matches.strings[row], group.start, group.end);
        if (is_open(call, &matches, row)) TRY(extract_row(call, row));
    }
    return true;
}

static bool extract_groups(const Call *call) {
    Type record = call->result->type;
    uint32_t count = packed_list_count(&CALL_ARG(String, call, 2, 0));
    Vector *fields = arena_array(call->scratch, count, sizeof *fields, call->err);
    String *texts =
        arena_array(call->scratch, (size_t)count * call->rows, sizeof *texts, call->err);
    TRY(fields && texts);
    for (size_t row = 0; row < call->rows; row++) {
        if (call_is_null(call, row)) continue;
        RegexSearch search;
        TRY(begin_plain_search(call, row, 3, &search) && check_group(call, &search, count));
        TRY(regex_search(&search, call->err));
        for (size_t i = 0; search.found && i < count; i++) {
            RegexGroup group = regex_group(&search, i + 1);
            texts[i * call->rows + row] = text_between(group.start, group.end);
        }
    }
    for (size_t i = 0; i < count; i++)
        fields[i] = (Vector){.type = type_of(TYPE_TEXT),
                             .encoding = ENCODING_FLAT,
                             .values = texts + i * call->rows,
                             .value_count = call->rows};
    return packed_structs_pack(record, fields, call->rows, call->scratch, call->result->values,
                               call->err);
}

static bool bind_group_names(BIND_PARAMETERS) {
    TRY(expr_simplify(args[2], builder->arena, &args[2], builder->err));
    PackedList names = {0};
    if (expr_has_value(args[2])) names = packed_list(&args[2]->value.as.string, 0);
    if (!names.slots || names.count == 0 || names.validity)
        return FAIL_AT(builder->err, builder->position, SQLSTATE_INVALID_PARAMETER_VALUE,
                       "the names of the groups must be a constant list of one or more texts");
    Field *fields = arena_array(builder->arena, names.count, sizeof *fields, builder->err);
    TRY(fields);
    for (uint32_t i = 0; i < names.count; i++) {
        String name = packed_list_string(&names, i);
        fields[i].type = type_of(TYPE_TEXT);
        TRY(fields[i].name =
                arena_text(builder->arena, string_text(&name), name.length, builder->err));
    }
    return type_struct(fields, names.count, builder->arena, result, builder->err);
}

// ---- Lists

static void add_group(ListBuilder *list, RegexGroup group) {
    String text = text_between(group.start, group.end);
    list_builder_add(list, group.start ? &text : NULL);
}

static void add_groups(ListBuilder *list, const RegexSearch *search) {
    uint32_t count = regex_group_count(search->regex);
    for (uint32_t group = MIN(1, count); group <= count; group++)
        add_group(list, regex_group(search, group));
}

static bool match_list(const Call *call, size_t row, ListBuilder *items) {
    RegexSearch search;
    TRY(begin_plain_search(call, row, 2, &search) && regex_search(&search, call->err));
    if (search.found) add_groups(items, &search);
    return search.found || call_set_null(call, row);
}
LIST_KERNEL(match)

static bool add_matches(const Call *call, void *context, size_t row, ListBuilder *items) {
    ListBuilder *inner = context;
    RegexSearch search;
    TRY(begin_search(call, row, 2, &search));
    do {
        TRY(regex_search(&search, call->err));
        if (!search.found) break;
        String groups;
        add_groups(inner, &search);
        TRY(list_builder_finish(inner, call->scratch, &groups, call->err));
        list_builder_add(items, &groups);
    } while (is_global(&search));
    return true;
}

static bool matches(const Call *call) {
    ListBuilder groups = list_builder_new(type_of(TYPE_TEXT), call->scratch);
    return call_each_list(call, add_matches, &groups);
}

static bool bind_list_of_results(BIND_PARAMETERS) {
    return type_list(*result, builder->arena, result, builder->err);
}

static bool extract_all_list(const Call *call, size_t row, ListBuilder *items) {
    RegexSearch search;
    size_t group;
    TRY(read_number(call, row, 2, "group", 0, &group) && begin_search(call, row, 3, &search));
    TRY(check_group(call, &search, group));
    for (;;) {
        TRY(regex_search(&search, call->err));
        if (!search.found) return true;
        add_group(items, regex_group(&search, group));
    }
}
LIST_KERNEL(extract_all)

static bool split_list(const Call *call, size_t row, ListBuilder *items) {
    RegexSearch search;
    TRY(begin_plain_search(call, row, 2, &search));
    const char *start = string_text(search.text);
    const char *end = text_end(search.text);
    for (;;) {
        TRY(regex_search(&search, call->err));
        if (!search.found) break;
        RegexGroup separator = regex_group(&search, 0);
        // An empty match at either end, or straight after another match, separates nothing.
        if (separator.start == end || separator.end == start) continue;
        add_group(items, (RegexGroup){start, separator.start});
        start = separator.end;
    }
    add_group(items, (RegexGroup){start, end});
    return true;
}
LIST_KERNEL(split)

#define USES(kernel_name, more_flags)                                                              \
    .kernel = (kernel_name), .prepare = regex_prepare, .flags = FUNCTION_CAN_FAIL | (more_flags)
#define OPERATOR(type, options)                                                                    \
    .signature = "(s " type ", pattern text) -> boolean", USES(test, 0), .variant = (options),     \
    .can_fail = regex_can_fail
#define WITH_FLAGS "(s text, pattern text, flags text = '')"

// clang-format off
const Function regex_functions[] = {
    {.name = "~", OPERATOR("text", 0),
     .doc = "Whether the regular expression matches anywhere in `s`. `!~` is the opposite.",
     .example = "'tarn' ~ 'a.n$'", .result = "t"},
    {.name = "~", OPERATOR("char", 0), .example = "'a'::char(2) ~ 'a$'", .result = "f"},
    {.name = "~*", OPERATOR("text", REGEX_IGNORES_CASE),
     .doc = "Like `~`, ignoring case. `!~*` is the opposite.", .example = "'Tarn' ~* '^t'", .result = "t"},
    {.name = "~*", OPERATOR("char", REGEX_IGNORES_CASE), .example = "'a'::char(2) ~* 'A '", .result = "t"},
    {.name = "regexp_like", .signature = WITH_FLAGS " -> boolean", USES(test, 0),
     .can_fail = test_can_fail, .doc = "`~` as a function.",
     .example = "regexp_like('Tarn', '^t', 'i')", .result = "t"},
    {.name = "regexp_full_match", .signature = WITH_FLAGS " -> boolean", USES(test, 0),
     .variant = DUCKDB_OPTIONS, .bind = bind_whole_text, .doc = "Whether the pattern matches all of `s`.",
     .example = "regexp_full_match('tarn', 't|tar')", .result = "f"},
    {.name = "regexp_partial_match", .signature = WITH_FLAGS " -> boolean", USES(test, 0),
     .variant = DUCKDB_OPTIONS, .doc = "`regexp_like` with DuckDB's syntax. `regexp_matches` means this in a condition.",
     .example = "regexp_partial_match('a tarn', '\\bt')", .result = "t"},
    {.name = "regexp_count", USES(count, 0),
     .signature = "(s text, pattern text, start integer = 1, flags text = '') -> integer",
     .doc = "How many matches there are from the character `start` on.",
     .example = "regexp_count('banana', 'an')", .result = "2"},
    {.name = "regexp_instr", USES(locate, 0),
     .signature = "(s text, pattern text, start integer = 1, n integer = 1, endoption integer = 0, "
                  "flags text = '', subexpr integer = 0) -> integer",
     .doc = "Where match `n`, or its group `subexpr`, starts, or 0. With `endoption` 1, where it has ended.",
     .example = "regexp_instr('banana', 'an', 1, 2)", .result = "4"},
    {.name = "regexp_substr", USES(numbered_match, FUNCTION_MAY_BE_NULL),
     .signature = "(s text, pattern text, start integer = 1, n integer = 1, flags text = '', "
                  "subexpr integer = 0) -> text",
     .doc = "Match `n`, or its group `subexpr`, or NULL.",
     .example = "regexp_substr('a1b22', '\\d+', 1, 2)", .result = "22"},
    {.name = "substring", .signature = "(s text, pattern text) -> text",
     USES(first_group, FUNCTION_MAY_BE_NULL), .can_fail = regex_can_fail,
     .doc = "The first match, or its first group if it has one, or NULL.",
     .example = "substring('id=42' FROM '=(\\d+)')", .result = "42"},
    {.name = "substring", .signature = "(s text, pattern text, escape text) -> text",
     USES(first_group, FUNCTION_MAY_BE_NULL), .bind = bind_similar,
     .doc = "The part of `s` between the escaped double quotes of a pattern for SIMILAR TO.",
     .example = "substring('tarn' SIMILAR 't#\"a_#\"%' ESCAPE '#')", .result = "ar"},
    {.name = "regexp_extract", USES(extract, 0), .variant = DUCKDB_OPTIONS,
     .signature = "(s text, pattern text, group integer = 0, flags text = '') -> text",
     .doc = "The first match, or one of its groups. Empty if there is none.",
     .example = "regexp_extract('a=1', '(\\w)=(\\d)', 2)", .result = "1"},
    {.name = "regexp_extract", USES(extract, 0), .variant = DUCKDB_OPTIONS,
     .signature = "(s text, pattern text, flags text) -> text",
     .example = "regexp_extract('TARN', 'a.', 'i')", .result = "AR"},
    {.name = "regexp_extract", USES(extract_groups, 0), .variant = DUCKDB_OPTIONS, .bind = bind_group_names,
     .signature = "(s text, pattern text, names text[], flags text = '') -> record",
     .doc = "The groups of the first match, as a struct with these names.",
     .example = "(regexp_extract('a=1', '(\\w)=(\\d)', ['k', 'v'])).v", .result = "1"},
    {.name = "regexp_extract_all", USES(extract_all, 0), .variant = DUCKDB_OPTIONS,
     .signature = "(s text, pattern text, group integer = 0, flags text = '') -> text[]",
     .doc = "Every match, or one group of each.",
     .example = "regexp_extract_all('a1b22', '\\d+')", .result = "{1,22}"},
    {.name = "regexp_match", .signature = WITH_FLAGS " -> text[]", USES(match, FUNCTION_MAY_BE_NULL),
     .doc = "The groups of the first match, or the match itself if there are none, or NULL.",
     .example = "regexp_match('a=1', '(\\w)=(\\d)')", .result = "{a,1}"},
    {.name = "regexp_matches", .signature = WITH_FLAGS " -> text[]",
     USES(matches, FUNCTION_RETURNS_SET), .bind = bind_list_of_results,
     .doc = "A row like that of `regexp_match` for the first match or, with the flag `g`, for each.",
     .example = "regexp_matches('a=1', '(\\w)=(\\d)', 'g')", .result = "{a,1}"},
    {.name = "regexp_split_to_array", .signature = WITH_FLAGS " -> text[]", USES(split, 0),
     .doc = "The parts of `s` between the matches.",
     .example = "regexp_split_to_array('a, b,c', ', *')", .result = "{a,b,c}"},
    {.name = "string_split_regex", .signature = WITH_FLAGS " -> text[]", USES(split, 0),
     .variant = DUCKDB_OPTIONS, .doc = "`regexp_split_to_array` with DuckDB's syntax.",
     .example = "string_split_regex('x or more', ' ?\\bor\\b ?')", .result = "{x,more}"},
    {.name = "str_split_regex", .alias_of = "string_split_regex"},
    {.name = "regexp_split_to_table", .signature = WITH_FLAGS " -> text[]",
     USES(split, FUNCTION_RETURNS_SET), .doc = "A row for each part of `s` between the matches.",
     .example = "regexp_split_to_table('a, b', ', *')", .result = "a\nb"},
    {.name = "regexp_replace", USES(regex_replace, 0),
     .signature = "(s text, pattern text, replacement text, flags text = '') -> text",
     .doc = "Replaces the first match or, with the flag `g`, each. In `replacement`, `\\1` to `\\9` "
            "are the groups and `\\&` is the match.",
     .example = "regexp_replace('a1b22', '\\d+', '<\\&>', 'g')", .result = "a<1>b<22>"},
    {.name = "regexp_replace", USES(regex_replace, 0),
     .signature = "(s text, pattern text, replacement text, start integer, n integer = 1, "
                  "flags text = '') -> text",
     .doc = "Replaces match `n` from the character `start` on, or each if `n` is 0.",
     .example = "regexp_replace('a1b22', '\\d+', '#', 1, 2)", .result = "a1b#"},
    {0},
};
// clang-format on
