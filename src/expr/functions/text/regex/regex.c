// PCRE2's backtracking matcher, compiled to machine code, finds the matches. Its other matcher,
// which follows all paths at once, settles PostgreSQL's choice of the longest or shortest match,
// and takes over from the first when a pattern such as `(a+)+$` makes it try too many paths.
//
// PCRE2's own limit holds for each place where a match may start, so a search can still be
// quadratic. Where that would matter, a copy of the pattern is used that reports each step.
#include "expr/functions/text/regex/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/cancel_watch.h"
#include "base/library_memory.h"
#include "expr/evaluator/shortcuts.h"
#include "expr/functions/text/characters.h"

enum {
    CACHED_PATTERNS = 16,
    USES_BEFORE_JIT = 16, // Patterns that come from a column may each be used once.
    MATCH_LIMIT = 10000000,
    HEAP_LIMIT_KIB = 16384,
    PATH_WORKSPACE = 4096,
};
#define JIT_STACK_BYTES (8 * MIB)
#define MAX_UNMETERED_BYTES (64 * KIB)

// Work is counted in the time that a repeat takes to pass one byte. A search may do a step for each
// byte of the text and each of the pattern, which is what an automaton needs, and some spare work.
enum { BACKTRACKING_STEP_WORK = 32, ALL_PATHS_STEP_WORK = 256, SPARE_WORK = 1 << 30 };

typedef struct Meter {
    const ExprSession *session;
    int64_t work_left, step_work;
    size_t position;
} Meter;

typedef struct RegexCache RegexCache;

struct Regex {
    RegexCache *cache;
    Buffer source, translated;
    unsigned given_options, options;
    RegexChoice choice;
    pcre2_code *code;
    pcre2_code *metered_code; // Made when it is first needed.
    pcre2_match_data *groups;
    uint64_t uses;
    bool has_jit;
    RegexShortcuts *shortcuts; // Made for the first batch that has this pattern throughout.
};

struct RegexCache {
    Regex entries[CACHED_PATTERNS];
    Regex *latest;
    Arena *arena;
    bool allows_shortcuts;
    size_t next_victim;
    LibraryMemory memory;
    pcre2_general_context *allocator;
    pcre2_compile_context *compiling;
    pcre2_match_context *matching;
    pcre2_jit_stack *stack;
    pcre2_match_data *extent; // Room for just the whole match.
    Meter meter;
    int workspace[PATH_WORKSPACE];
};

static bool fail_memory(Error *err) {
    return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "out of memory: no room for a regular expression");
}

static void forget(Regex *regex) {
    pcre2_match_data_free(regex->groups);
    pcre2_code_free(regex->code);
    pcre2_code_free(regex->metered_code);
    *regex =
        (Regex){.cache = regex->cache, .source = regex->source, .translated = regex->translated};
}

static void free_cache(void *context) {
    RegexCache *cache = context;
    for (size_t i = 0; i < CACHED_PATTERNS; i++)
        forget(&cache->entries[i]);
    pcre2_match_data_free(cache->extent);
    pcre2_jit_stack_free(cache->stack);
    pcre2_match_context_free(cache->matching);
    pcre2_compile_context_free(cache->compiling);
    pcre2_general_context_free(cache->allocator);
}

static void *allocate(size_t bytes, void *memory) {
    return library_alloc(memory, bytes);
}

static void release(void *data, void *memory) {
    library_free(memory, data);
}

static int count_step(pcre2_callout_block *step, void *context) {
    enum { AUTOMATIC_CALLOUT = 255 };
    if (step->callout_number != AUTOMATIC_CALLOUT) return 0;
    Meter *meter = context;
    size_t passed = step->current_position - MIN(step->current_position, meter->position);
    meter->position = step->current_position;
    meter->work_left -= meter->step_work + (int64_t)passed;
    Error ignored;
    bool may_go_on = meter->work_left > 0 && session_check_cancelled(meter->session, &ignored);
    return may_go_on ? 0 : PCRE2_ERROR_CALLOUT;
}

bool regex_prepare(const Expr *call, Arena *arena, void **prepared, Error *err) {
    RegexCache *cache = arena_alloc(arena, sizeof *cache, err);
    TRY(cache && arena_defer(arena, free_cache, cache, err));
    for (size_t i = 0; i < CACHED_PATTERNS; i++)
        cache->entries[i] =
            (Regex){.cache = cache, .source = buffer_new(arena), .translated = buffer_new(arena)};
    cache->latest = cache->entries;
    cache->arena = arena;
    cache->allows_shortcuts =
        call->args[1]->kind == EXPR_CONSTANT && session_allows_shortcuts(call->session);
    cache->memory.account = arena->account;
    cache->allocator = pcre2_general_context_create(allocate, release, &cache->memory);
    if (!cache->allocator) return fail_memory(err);
    cache->compiling = pcre2_compile_context_create(cache->allocator);
    cache->matching = pcre2_match_context_create(cache->allocator);
    cache->extent = pcre2_match_data_create(1, cache->allocator);
    if (!cache->compiling || !cache->matching || !cache->extent) return fail_memory(err);
    pcre2_set_newline(cache->compiling, PCRE2_NEWLINE_LF);
    pcre2_set_match_limit(cache->matching, MATCH_LIMIT);
    pcre2_set_heap_limit(cache->matching, HEAP_LIMIT_KIB);
    cache->meter.session = call->session;
    pcre2_set_callout(cache->matching, count_step, &cache->meter);
    *prepared = cache;
    return true;
}

bool regex_can_fail(const Expr *call) {
    const Expr *pattern = call->args[1];
    if (pattern->kind != EXPR_CONSTANT) return true;
    RegexTranslation discarded = {.pattern.failed = true};
    Error ignored;
    return !regex_translate(&pattern->value.as.string, &discarded, &ignored) ||
           discarded.may_be_refused;
}

// ---- Compiling

static uint32_t library_options(const char *pattern, unsigned options, RegexChoice choice) {
    uint32_t flags = PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C | PCRE2_DOLLAR_ENDONLY;
    if (!(options & REGEX_PERL)) flags |= PCRE2_UCP;
    if (options & REGEX_IGNORES_CASE) flags |= PCRE2_CASELESS;
    if (!(options & REGEX_STOPS_AT_NEWLINE)) flags |= PCRE2_DOTALL;
    if (options & REGEX_ANCHORS_LINES) flags |= PCRE2_MULTILINE | PCRE2_ALT_CIRCUMFLEX;
    if (choice == REGEX_SHORTEST) flags |= PCRE2_NO_AUTO_POSSESS;
    // PCRE2 10.42 counts a lookahead's character twice, and decides that `b` is too short for
    // `(?=b)a?b`.
    if (strstr(pattern, "(?=")) flags |= PCRE2_NO_START_OPTIMIZE;
    return flags;
}

static bool fail_in_library(int code, Error *err) {
    if (code == PCRE2_ERROR_NOMEMORY || code == PCRE2_ERROR_HEAP_FAILED) return fail_memory(err);
    if (code == PCRE2_ERROR_LOOKBEHIND_NOT_FIXED_LENGTH)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "a lookbehind of varying length is not supported");
    if (code < 0) return regex_fail_invalid(err, "regular expression is too complex");
    PCRE2_UCHAR reason[256];
    pcre2_get_error_message(code, reason, sizeof reason);
    return regex_fail_invalid(err, (const char *)reason);
}

static bool compile(Regex *regex, const String *source, unsigned options, const Call *call) {
    forget(regex);
    regex->source.length = 0;
    append_string(&regex->source, source);
    RegexTranslation translation = {.pattern = buffer_new(call->scratch), .options = options};
    TRY(buffer_check(&regex->source, call->err) &&
        regex_translate(source, &translation, call->err));
    const char *pattern = buffer_text(&translation.pattern, call->err);
    TRY(pattern);
    regex->translated.length = 0;
    buffer_append(&regex->translated, pattern, translation.pattern.length + 1);
    TRY(buffer_check(&regex->translated, call->err));

    int fault;
    PCRE2_SIZE offset;
    regex->given_options = options;
    regex->options = translation.options;
    regex->choice = translation.choice;
    regex->code = pcre2_compile((PCRE2_SPTR)pattern, translation.pattern.length,
                                library_options(pattern, regex->options, regex->choice), &fault,
                                &offset, regex->cache->compiling);
    if (!regex->code) return fail_in_library(fault, call->err);
    regex->groups = pcre2_match_data_create_from_pattern(regex->code, NULL);
    return regex->groups || fail_memory(call->err);
}

static bool holds(const Regex *regex, const String *source, unsigned options) {
    return regex->groups && regex->given_options == options &&
           regex->source.length == source->length &&
           memcmp(regex->source.data, string_text(source), source->length) == 0;
}

// Where there is no compiler to machine code, the interpreter stays in use.
static void compile_to_machine_code(Regex *regex) {
    RegexCache *cache = regex->cache;
    if (!cache->stack) cache->stack = pcre2_jit_stack_create(32 * KIB, JIT_STACK_BYTES, NULL);
    pcre2_jit_stack_assign(cache->matching, NULL, cache->stack);
    regex->has_jit = pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE) == 0;
}

bool regex_for_row(const Call *call, size_t row, unsigned options, const String *flags,
                   Regex **out) {
    RegexCache *cache = call->prepared;
    const String *source = &CALL_ARG(String, call, 1, row);
    if (flags) TRY(regex_read_flags(flags, &options, call->err));
    Regex *regex = cache->latest;
    for (size_t i = 0; !holds(regex, source, options); i++) {
        regex = &cache->entries[i < CACHED_PATTERNS ? i : cache->next_victim++ % CACHED_PATTERNS];
        if (i == CACHED_PATTERNS) TRY(compile(regex, source, options, call));
    }
    bool is_long = CALL_ARG(String, call, 0, row).length > 4 * KIB;
    if (regex->uses < USES_BEFORE_JIT && (is_long || ++regex->uses == USES_BEFORE_JIT)) {
        regex->uses = USES_BEFORE_JIT;
        compile_to_machine_code(regex);
    }
    *out = cache->latest = regex;
    return true;
}

static bool make_shortcuts(Regex *regex, const Call *call) {
    RegexTranslation translation = {.pattern = buffer_new(call->scratch),
                                    .options = regex->given_options};
    TRY(regex_translate(call->args[1].values, &translation, call->err));
    TRY(buffer_text(&translation.pattern, call->err));
    return regex_shortcuts_new(&translation, regex->cache->arena, &regex->shortcuts, call->err);
}

bool regex_match_batch(const Call *call, size_t flags_arg, bool needs_groups, Regex **regex,
                       BatchMatches *out) {
    const RegexCache *cache = call->prepared;
    bool has_flags = flags_arg < call->arg_count;
    const uint64_t *validity = call->result->validity;
    *regex = NULL;
    // A bad pattern is an error only if some row is not NULL.
    if (!cache->allows_shortcuts || call_arg_is_constant(call, 0) ||
        (has_flags && call->expr->args[flags_arg]->kind != EXPR_CONSTANT) ||
        (validity && bitmap_count(validity, call->rows) == 0))
        return true;
    const String *flags = has_flags ? call->args[flags_arg].values : NULL;
    TRY(regex_for_row(call, 0, (unsigned)call_variant(call), flags, regex));
    if (!(*regex)->shortcuts) TRY(make_shortcuts(*regex, call));
    return regex_shortcuts_run((*regex)->shortcuts, call, needs_groups, out);
}

unsigned regex_options(const Regex *regex) {
    return regex->options;
}

uint32_t regex_group_count(const Regex *regex) {
    return pcre2_get_ovector_count(regex->groups) - 1;
}

// ---- Matching

// Gives the code to search with. A pattern too large to be metered has only PCRE2's own limit.
static const pcre2_code *start_meter(Regex *regex, const String *text, size_t start,
                                     int64_t step_work) {
    Meter *meter = &regex->cache->meter;
    int64_t steps = (int64_t)text->length * (int64_t)MIN(regex->translated.length, MIB);
    meter->work_left = SPARE_WORK + steps * step_work;
    meter->step_work = step_work;
    meter->position = start;
    if (regex->metered_code) return regex->metered_code;
    const char *pattern = regex->translated.data;
    uint32_t options = library_options(pattern, regex->options, regex->choice) | PCRE2_AUTO_CALLOUT;
    int fault;
    PCRE2_SIZE offset;
    regex->metered_code = pcre2_compile((PCRE2_SPTR)pattern, regex->translated.length - 1, options,
                                        &fault, &offset, regex->cache->compiling);
    if (!regex->metered_code) return regex->code;
    (void)pcre2_jit_compile(regex->metered_code, PCRE2_JIT_COMPLETE); // Or it is interpreted.
    return regex->metered_code;
}

static int backtrack(Regex *regex, const String *text, size_t start) {
    PCRE2_SPTR subject = (PCRE2_SPTR)string_text(text);
    pcre2_match_context *context = regex->cache->matching;
    if (text->length - start > MAX_UNMETERED_BYTES)
        return pcre2_match(start_meter(regex, text, start, BACKTRACKING_STEP_WORK), subject,
                           text->length, start, PCRE2_NO_UTF_CHECK, regex->groups, context);
    if (regex->has_jit)
        return pcre2_jit_match(regex->code, subject, text->length, start, 0, regex->groups,
                               context);
    return pcre2_match(regex->code, subject, text->length, start, PCRE2_NO_UTF_CHECK, regex->groups,
                       context);
}

// Leaves the match in the cache's `extent`.
static int follow_all_paths(Regex *regex, const String *text, size_t start, uint32_t flags) {
    RegexCache *cache = regex->cache;
    const pcre2_code *code =
        flags & PCRE2_ANCHORED ? regex->code : start_meter(regex, text, start, ALL_PATHS_STEP_WORK);
    return pcre2_dfa_match(code, (PCRE2_SPTR)string_text(text), text->length, start,
                           flags | PCRE2_NO_UTF_CHECK, cache->extent, cache->matching,
                           cache->workspace, PATH_WORKSPACE);
}

static bool gave_up(int outcome) {
    return outcome < PCRE2_ERROR_NOMATCH;
}

// Other paths would take no less time, if the meter has run out.
static bool tried_too_many_paths(int outcome) {
    return gave_up(outcome) && outcome != PCRE2_ERROR_CALLOUT;
}

static bool fail_search(const Regex *regex, int outcome, Error *err) {
    return session_check_cancelled(regex->cache->meter.session, err) &&
           fail_in_library(outcome, err);
}

bool regex_test(Regex *regex, const String *text, size_t start, bool *found, Error *err) {
    TRY(cancel_check_thread(err)); // One row can take milliseconds.
    int outcome = backtrack(regex, text, start);
    if (tried_too_many_paths(outcome))
        outcome = follow_all_paths(regex, text, start, PCRE2_DFA_SHORTEST);
    *found = outcome >= 0;
    return !gave_up(outcome) || fail_search(regex, outcome, err);
}

// Matches again, for the groups, exactly the text that follow_all_paths chose.
static int match_extent(Regex *regex, const String *text) {
    const PCRE2_SIZE *extent = pcre2_get_ovector_pointer(regex->cache->extent);
    if (regex_group_count(regex) == 0) {
        memcpy(pcre2_get_ovector_pointer(regex->groups), extent, 2 * sizeof *extent);
        return 1;
    }
    uint32_t flags = PCRE2_ANCHORED | PCRE2_ENDANCHORED | PCRE2_NO_UTF_CHECK;
    if (extent[1] < text->length && string_text(text)[extent[1]] != '\n') flags |= PCRE2_NOTEOL;
    return pcre2_match(regex->code, (PCRE2_SPTR)string_text(text), extent[1], extent[0], flags,
                       regex->groups, regex->cache->matching);
}

static int find_match(Regex *regex, const String *text, size_t start) {
    uint32_t choice = regex->choice == REGEX_SHORTEST ? PCRE2_DFA_SHORTEST : 0;
    int outcome = backtrack(regex, text, start);
    if (tried_too_many_paths(outcome)) {
        outcome = follow_all_paths(regex, text, start, choice);
        return outcome < 0 ? outcome : match_extent(regex, text);
    }
    const PCRE2_SIZE *first = pcre2_get_ovector_pointer(regex->groups);
    bool is_settled = regex->choice == REGEX_FIRST || outcome < 0 ||
                      first[1] == (regex->choice == REGEX_LONGEST ? text->length : first[0]);
    if (is_settled || follow_all_paths(regex, text, first[0], choice | PCRE2_ANCHORED) < 0 ||
        pcre2_get_ovector_pointer(regex->cache->extent)[1] == first[1])
        return outcome;
    // A lookahead at the match's end cannot see past it, and then the first match has to do.
    return match_extent(regex, text) >= 0 ? outcome : backtrack(regex, text, start);
}

bool regex_search(RegexSearch *search, Error *err) {
    TRY(cancel_check_thread(err));
    const String *text = search->text;
    search->found = false;
    if (search->next > text->length) return true;
    int outcome = find_match(search->regex, text, search->next);
    if (outcome < 0) return !gave_up(outcome) || fail_search(search->regex, outcome, err);

    search->found = true;
    const PCRE2_SIZE *match = pcre2_get_ovector_pointer(search->regex->groups);
    search->next = match[1];
    if (match[0] < match[1]) return true;
    const char *at = string_text(text) + match[1];
    size_t step = (size_t)(skip_characters(at, text_end(text), 1) - at);
    search->next += MAX(step, 1);
    return true;
}

RegexGroup regex_group(const RegexSearch *search, size_t group) {
    if (group > regex_group_count(search->regex)) return (RegexGroup){0};
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(search->regex->groups) + 2 * group;
    if (offsets[0] == PCRE2_UNSET) return (RegexGroup){0};
    const char *text = string_text(search->text);
    return (RegexGroup){text + offsets[0], text + offsets[1]};
}
