#include "expr/functions/text/regex/batch.h"

#include "expr/functions/text/regex/literals.h"

// A shortcut that leaves most rows open only adds to PCRE2's work, so it is rested for a while.
enum { BATCHES_TO_REST = 30, MIN_JUDGED_ROWS = 64 };

struct RegexShortcuts {
    RegexLiterals literals;
    const GreedyProgram *greedy; // May be NULL.
    bool wants_longest;          // And the greedy match may not be.
    uint32_t literals_rest, greedy_rest;
};

bool regex_shortcuts_new(const RegexTranslation *translation, Arena *arena, RegexShortcuts **out,
                         Error *err) {
    RegexShortcuts *shortcuts = *out = arena_alloc(arena, sizeof **out, err);
    RegexTokens *tokens = arena_buffer(arena, 1, sizeof *tokens, err);
    TRY(shortcuts && tokens);
    unsigned options = translation->options;
    if (!regex_tokenize(translation->pattern.data, translation->pattern.length, options, tokens))
        return true;
    if (!(options & (REGEX_IGNORES_CASE | REGEX_ANCHORS_LINES)))
        TRY(greedy_compile(tokens, arena, &shortcuts->greedy, err));
    const GreedyProgram *greedy = shortcuts->greedy;
    shortcuts->wants_longest =
        greedy && translation->choice != REGEX_FIRST && !greedy_finds_longest(greedy);
    if (!greedy || !greedy_is_anchored(greedy))
        shortcuts->literals = regex_find_literals(tokens, options & REGEX_IGNORES_CASE);
    return true;
}

static bool is_resting(uint32_t *rest) {
    if (*rest == 0) return false;
    --*rest;
    return true;
}

// Returns how many rows are still open.
static uint32_t judge(const BatchMatches *matches, uint32_t open_before, uint32_t *rest) {
    uint32_t open = 0;
    for (size_t row = 0; row < matches->rows; row++)
        open += matches->verdicts[row] == MATCH_OPEN;
    if (open_before >= MIN_JUDGED_ROWS && open > open_before / 4 * 3) *rest = BATCHES_TO_REST;
    return open;
}

// A match that stops short of the end might not be the longest.
static void reopen_short_matches(const BatchMatches *matches) {
    const uint32_t *ends = matches->offsets + matches->rows;
    for (size_t row = 0; row < matches->rows; row++)
        if (matches->verdicts[row] == MATCH_FOUND && ends[row] < matches->strings[row].length)
            matches->verdicts[row] = MATCH_OPEN;
}

bool regex_shortcuts_run(RegexShortcuts *shortcuts, const Call *call, bool needs_groups,
                         BatchMatches *out) {
    *out = (BatchMatches){.strings = call->args[0].values, .rows = call->rows};
    TRY(out->verdicts = arena_buffer(call->scratch, call->rows, 1, call->err));
    uint32_t open = call->rows;
    if (shortcuts->literals.count == 0 || is_resting(&shortcuts->literals_rest)) {
        memset(out->verdicts, MATCH_OPEN, call->rows);
    } else {
        regex_literals_test(&shortcuts->literals, out->strings, call->rows, out->verdicts);
        open = judge(out, open, &shortcuts->literals_rest);
    }
    if (!shortcuts->greedy || open == 0 || is_resting(&shortcuts->greedy_rest)) return true;
    TRY(greedy_run(shortcuts->greedy, out, call->scratch, call->err));
    if (needs_groups && shortcuts->wants_longest) reopen_short_matches(out);
    judge(out, open, &shortcuts->greedy_rest);
    return true;
}
