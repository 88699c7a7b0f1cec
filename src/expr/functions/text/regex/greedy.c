#include "expr/functions/text/regex/greedy.h"

#include "base/bitmap.h"
#include "expr/functions/text/characters.h"
#include "kernel/mask.h"
#include "kernel/text.h"

enum { WORD_BYTES = 8, SEVERAL_STOPS = -1, NO_STOP = -2 };

typedef enum StepKind { STEP_LITERAL, STEP_RUN, STEP_MARK, STEP_END } StepKind;

typedef struct GreedyStep {
    StepKind kind;
    uint32_t fewest, most; // Bytes. A literal is optional if `fewest` is 0.
    char literal[WORD_BYTES];
    uint32_t group; // That an optional literal stands for, or 0.
    uint32_t mark;  // Which of the offsets is noted.
    CharacterClass members;
    int stop; // The one byte that is not a member, SEVERAL_STOPS or NO_STOP.
    MatchVerdict on_failure;
} GreedyStep;

struct GreedyProgram {
    GreedyStep steps[REGEX_MAX_TOKENS];
    uint32_t step_count, group_count;
    bool is_anchored, finds_longest;
};

// ---- Compiling

static GreedyStep *add_step(GreedyProgram *program, GreedyStep step) {
    program->steps[program->step_count] = step;
    return &program->steps[program->step_count++];
}

static bool is_once(const RegexToken *token) {
    return token->fewest == 1 && token->most == 1;
}

static bool is_optional(const RegexToken *token) {
    return token->fewest == 0 && token->most == 1;
}

static bool extend_literal(GreedyStep *step, const RegexToken *token) {
    if (token->kind != TOKEN_CHARACTER || step->most + token->length > WORD_BYTES) return false;
    memcpy(step->literal + step->most, token->bytes, token->length);
    step->most += token->length;
    return true;
}

// Bytes can be counted for characters only where all members are ASCII.
static bool add_run(GreedyProgram *program, const RegexToken *token, CharacterClass members) {
    bool counts = token->fewest > 1 || token->most != REGEX_UNBOUNDED;
    if (counts && members.wide == WIDE_ALL) return false;
    GreedyStep step = {STEP_RUN, token->fewest, token->most, .members = members};
    size_t stops = 0x80 - bitmap_count(members.ascii, 0x80);
    if (members.wide != WIDE_ALL || stops > 1)
        step.stop = SEVERAL_STOPS;
    else if (stops == 0)
        step.stop = NO_STOP;
    while (step.stop >= 0 && bitmap_get(members.ascii, (size_t)step.stop))
        step.stop++;
    add_step(program, step);
    return true;
}

static bool add_character(GreedyProgram *program, const RegexToken *token) {
    if (!is_once(token) && !is_optional(token)) {
        if (token->length > 1) return false;
        CharacterClass members = {0};
        bitmap_set(members.ascii, (size_t)token->bytes[0]);
        return add_run(program, token, members);
    }
    GreedyStep *step = program->step_count > 0 ? &program->steps[program->step_count - 1] : NULL;
    bool follows_literal = step && step->kind == STEP_LITERAL && step->fewest > 0;
    if (!follows_literal || !is_once(token) || !extend_literal(step, token)) {
        step = add_step(program, (GreedyStep){STEP_LITERAL});
        extend_literal(step, token);
    }
    step->fewest = is_once(token) ? step->most : 0;
    return true;
}

static bool add_optional_group(GreedyProgram *program, const RegexToken *open,
                               const RegexToken *close) {
    GreedyStep *step = add_step(program, (GreedyStep){STEP_LITERAL, .group = open->group});
    for (const RegexToken *token = open + 1; token < close; token++)
        if (!is_once(token) || !extend_literal(step, token)) return false;
    return is_optional(open) && step->most > 0;
}

static bool add_steps(GreedyProgram *program, const RegexTokens *tokens) {
    for (uint32_t i = program->is_anchored; i < tokens->count; i++) {
        const RegexToken *token = &tokens->items[i];
        bool is_group = token->kind == TOKEN_OPEN || token->kind == TOKEN_CLOSE;
        if (is_group && is_once(token)) {
            uint32_t mark = 2 * token->group + (token->kind == TOKEN_CLOSE);
            if (token->group > 0) add_step(program, (GreedyStep){STEP_MARK, .mark = mark});
        } else if (is_group) {
            TRY(add_optional_group(program, token, &tokens->items[token->partner]));
            i = token->partner;
        } else if (token->kind == TOKEN_CHARACTER) {
            TRY(add_character(program, token));
        } else if (token->kind == TOKEN_CLASS) {
            TRY(add_run(program, token, token->members));
        } else {
            TRY(token->kind == TOKEN_END);
            add_step(program, (GreedyStep){STEP_END});
        }
    }
    return true;
}

// The first step from `step` on that looks at the text, or NULL.
static const GreedyStep *skip_marks(const GreedyProgram *program, const GreedyStep *step) {
    for (; step < program->steps + program->step_count; step++)
        if (step->kind != STEP_MARK) return step;
    return NULL;
}

static inline bool is_member(const CharacterClass *members, uint8_t byte) {
    return byte < 0x80 ? bitmap_get(members->ascii, byte) : members->wide == WIDE_ALL;
}

static bool may_start_with(const GreedyStep *step, uint8_t byte) {
    if (step->kind == STEP_LITERAL) return (uint8_t)step->literal[0] == byte;
    if (step->kind != STEP_RUN) return false;
    return is_member(&step->members, byte) || (byte >= 0x80 && step->members.wide == WIDE_SOME);
}

// Whether taking less than all would leave text that the next step cannot start on.
static bool has_no_choice(const GreedyStep *step, const GreedyStep *next) {
    if (step->fewest == step->most || !next || next->kind == STEP_END) return true;
    for (unsigned byte = 0; byte <= UINT8_MAX; byte++)
        if (may_start_with(step, (uint8_t)byte) && may_start_with(next, (uint8_t)byte))
            return false;
    return next->fewest > 0;
}

// Whether the next step would take an optional literal's text, and so ends at the same place.
static bool is_absorbed(const GreedyStep *step, const GreedyStep *next) {
    if (step->kind != STEP_LITERAL || next->kind != STEP_RUN) return false;
    for (uint32_t i = 0; i < step->most; i++)
        if (!is_member(&next->members, (uint8_t)step->literal[i])) return false;
    return next->most == REGEX_UNBOUNDED;
}

// A failure is final as long as there was no other way to get that far.
static void weigh_choices(GreedyProgram *program) {
    bool is_only_path = program->is_anchored;
    program->finds_longest = true;
    for (GreedyStep *step = program->steps; step < program->steps + program->step_count; step++) {
        step->on_failure = is_only_path ? MATCH_NONE : MATCH_OPEN;
        const GreedyStep *next = skip_marks(program, step + 1);
        if (has_no_choice(step, next)) continue;
        is_only_path = false;
        program->finds_longest &= is_absorbed(step, next);
    }
}

bool greedy_compile(const RegexTokens *tokens, Arena *arena, const GreedyProgram **out,
                    Error *err) {
    *out = NULL;
    GreedyProgram *program = arena_alloc(arena, sizeof *program, err);
    TRY(program);
    program->group_count = tokens->group_count;
    program->is_anchored = tokens->count > 0 && tokens->items[0].kind == TOKEN_START;
    if (tokens->has_lazy_repeat || !add_steps(program, tokens)) return true;
    weigh_choices(program);
    *out = program;
    return true;
}

bool greedy_is_anchored(const GreedyProgram *program) {
    return program->is_anchored;
}

bool greedy_finds_longest(const GreedyProgram *program) {
    return program->finds_longest;
}

// ---- Running

// The rows that have passed every step so far, and how far each has got.
typedef struct Walk {
    BatchMatches *matches;
    uint32_t *rows;
    uint32_t count;
    uint32_t *places; // By row.
    bool is_warm;     // A step has read their texts already.
} Walk;

static uint32_t *offsets_of(const Walk *walk, uint32_t mark) {
    return walk->matches->offsets + (size_t)mark * walk->matches->rows;
}

// A step is only a few instructions a row, so it has to look far ahead.
enum { PREFETCH_ROWS = 3 * TEXT_PREFETCH_ROWS, OPENING_BYTES = 40 };

static inline void prefetch_opening(const String *string) {
    __builtin_prefetch(string_text(string));
    __builtin_prefetch(string_text(string) + MIN(string->length, OPENING_BYTES));
}

// Moves `*place` past the step. Gives MATCH_FOUND if the row may go on.
typedef MatchVerdict Advance(const GreedyStep *step, const String *string, uint32_t *place);

static inline ALWAYS_INLINE void advance_all(Walk *walk, const GreedyStep *wanted,
                                             Advance *advance) {
    GreedyStep step = *wanted;
    const String *strings = walk->matches->strings;
    uint8_t *restrict verdicts = walk->matches->verdicts;
    uint32_t *restrict rows = walk->rows;
    uint32_t *restrict places = walk->places;
    size_t kept = 0;
    size_t count = walk->count;
    size_t cold = walk->is_warm ? 0 : count;
    walk->is_warm = true;
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_ROWS < cold) prefetch_opening(&strings[rows[i + PREFETCH_ROWS]]);
        uint32_t row = rows[i];
        MatchVerdict verdict = advance(&step, &strings[row], &places[row]);
        verdicts[row] = (uint8_t)verdict;
        rows[kept] = row;
        kept += verdict == MATCH_FOUND;
    }
    walk->count = (uint32_t)kept;
}

// Near the end of the text, the word is read from further back and shifted.
static inline ALWAYS_INLINE MatchVerdict take_literal(const GreedyStep *step, const String *string,
                                                      uint32_t *place) {
    uint32_t start = MIN(*place, MAX(string->length, STRING_INLINE_BYTES) - WORD_BYTES);
    uint64_t word = load_u64(string_text(string) + start) >> (*place - start) % WORD_BYTES * 8;
    uint64_t difference = (word ^ load_u64(step->literal)) << (WORD_BYTES - step->most) * 8;
    bool is_there = (difference == 0) & (string->length - *place >= step->most);
    *place += step->most & -(uint32_t)is_there;
    bool passes = is_there | (step->fewest == 0);
    return passes ? MATCH_FOUND : step->on_failure;
}

static inline ALWAYS_INLINE MatchVerdict take_until_stop(const GreedyStep *step,
                                                         const String *string, uint32_t *place) {
    const char *text = string_text(string);
    uint32_t start = *place;
    const char *stop =
        step->stop == NO_STOP ? NULL : memchr(text + start, step->stop, string->length - start);
    *place = stop ? (uint32_t)(stop - text) : string->length;
    return *place - start >= step->fewest ? MATCH_FOUND : step->on_failure;
}

static inline ALWAYS_INLINE MatchVerdict take_members(const GreedyStep *step, const String *string,
                                                      uint32_t *place) {
    const uint8_t *text = (const uint8_t *)string_text(string);
    uint32_t start = *place;
    uint32_t end = start + MIN(step->most, string->length - start);
    uint32_t at = start;
    while (at < end && is_member(&step->members, text[at]))
        at++;
    *place = at;
    if (step->members.wide == WIDE_SOME && at < end && text[at] >= 0x80) return MATCH_OPEN;
    return at - start >= step->fewest ? MATCH_FOUND : step->on_failure;
}

static inline ALWAYS_INLINE MatchVerdict take_end(const GreedyStep *step, const String *string,
                                                  uint32_t *place) {
    return *place == string->length ? MATCH_FOUND : step->on_failure;
}

// Moves to the first place at which `step`, which takes at least a byte, could start.
static inline ALWAYS_INLINE MatchVerdict seek(const GreedyStep *step, const String *string,
                                              uint32_t *place) {
    const char *text = string_text(string);
    if (step->kind == STEP_LITERAL) {
        const char *found = text_kernels()->find(text, string->length, step->literal, step->most);
        if (found) *place = (uint32_t)(found - text);
        return found ? MATCH_FOUND : MATCH_NONE;
    }
    while (*place < string->length && !may_start_with(step, (uint8_t)text[*place]))
        ++*place;
    return *place < string->length ? MATCH_FOUND : MATCH_NONE;
}

static void note_places(const Walk *walk, uint32_t mark) {
    memcpy(offsets_of(walk, mark), walk->places, walk->matches->rows * sizeof *walk->places);
}

static void run_literal(Walk *walk, const GreedyStep *step) {
    if (step->group > 0) note_places(walk, 2 * step->group);
    advance_all(walk, step, take_literal);
    if (step->group == 0) return;
    note_places(walk, 2 * step->group + 1);
    uint32_t *starts = offsets_of(walk, 2 * step->group);
    for (uint32_t row = 0; row < walk->matches->rows; row++)
        starts[row] = starts[row] == walk->places[row] ? NO_OFFSET : starts[row];
}

static void run_step(Walk *walk, const GreedyStep *step) {
    if (step->kind == STEP_MARK)
        note_places(walk, step->mark);
    else if (step->kind == STEP_LITERAL)
        run_literal(walk, step);
    else if (step->kind == STEP_END)
        advance_all(walk, step, take_end);
    else if (step->stop == SEVERAL_STOPS)
        advance_all(walk, step, take_members);
    else
        advance_all(walk, step, take_until_stop);
}

bool greedy_run(const GreedyProgram *program, BatchMatches *matches, Arena *scratch, Error *err) {
    size_t marks = 2 * ((size_t)program->group_count + 1);
    Walk walk = {.matches = matches};
    TRY(matches->offsets = arena_buffer(scratch, marks * matches->rows, sizeof(uint32_t), err));
    TRY(walk.rows = arena_buffer(scratch, matches->rows, sizeof *walk.rows, err));
    TRY(walk.places = arena_array(scratch, matches->rows, sizeof *walk.places, err));
    walk.count =
        (uint32_t)mask_kernels()->select(matches->verdicts, false, matches->rows, walk.rows);

    const GreedyStep *first = skip_marks(program, program->steps);
    if (!program->is_anchored && first && first->fewest > 0) advance_all(&walk, first, seek);
    note_places(&walk, 0);
    for (uint32_t i = 0; i < program->step_count && walk.count > 0; i++)
        run_step(&walk, &program->steps[i]);
    note_places(&walk, 1);
    return true;
}
