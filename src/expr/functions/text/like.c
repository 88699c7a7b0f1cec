// LIKE and ILIKE: compiles patterns for kernel/text.h.
#include "expr/functions/text/like.h"

#include "base/utf8.h"
#include "expr/evaluator/shortcuts.h"
#include "expr/functions/hooks.h"
#include "expr/functions/text/letter_case.h"
#include "expr/functions/text/probe.h"
#include "expr/functions/text/string.h"
#include "expr/functions/text_result.h"
#include "expr/hidden_functions.h"
#include "kernel/gather.h"
#include "kernel/mask.h"

// A piece with `_` between two `%` is tried at each place in the text, so its length bounds the
// work for each byte.
enum { MAX_SOUGHT_PIECE_BYTES = 4096 };

typedef struct Like {
    Pattern pattern;
    char *text;         // Of the pieces.
    TextProbe any_case; // For text that is yet to be lowered.
    // The pattern ends with a lone backslash. As in PostgreSQL, that is an error only for text that
    // gets that far, so it is compiled as "_%" and a match is the error.
    bool is_cut_short;
} Like;

// With room for any pattern of up to `length` bytes.
static Like *like_new(size_t length, Arena *arena, Error *err) {
    Like *like = arena_alloc(arena, sizeof *like, err);
    char *text = arena_bytes(arena, length + 1, err);
    PatternPiece *pieces = arena_buffer(arena, length / 2 + 3, sizeof *pieces, err);
    if (!like || !text || !pieces) return NULL;
    *like = (Like){.pattern.pieces = pieces, .text = text};
    return like;
}

static void start_piece(Like *like) {
    Pattern *pattern = &like->pattern;
    pattern->pieces[pattern->piece_count++] = (PatternPiece){like->text + pattern->min_length};
}

static void add_to_piece(Like *like, char byte) {
    PatternPiece *piece = &like->pattern.pieces[like->pattern.piece_count - 1];
    if (byte != PATTERN_ANY_CHARACTER && piece->literal_length == piece->length)
        piece->literal_length++;
    piece->length++;
    like->text[like->pattern.min_length++] = byte;
}

// "%_" means what "_%" does, so a piece starts only at the first literal after a percent sign.
static void like_compile(Like *like, const String *source) {
    const char *at = string_text(source);
    const char *end = at + source->length;
    bool after_percent = false;
    *like = (Like){.pattern.pieces = like->pattern.pieces, .text = like->text};
    start_piece(like);
    for (; at < end; at++) {
        if (*at == '%') {
            after_percent = true;
        } else if (*at == '_') {
            add_to_piece(like, PATTERN_ANY_CHARACTER);
        } else if (*at == '\\' && at + 1 == end) {
            add_to_piece(like, PATTERN_ANY_CHARACTER);
            after_percent = like->is_cut_short = true;
        } else {
            if (after_percent) start_piece(like);
            after_percent = false;
            at += *at == '\\';
            add_to_piece(like, *at);
        }
    }
    if (after_percent) start_piece(like);
}

static void choose_probe(Pattern *pattern) {
    for (uint32_t i = 1; i + 1 < pattern->piece_count; i++) {
        const PatternPiece *piece = &pattern->pieces[i];
        if (piece->literal_length > pattern->probe.length)
            pattern->probe = probe_for_literal(piece->text, piece->literal_length);
    }
}

static const String *constant_text(const Expr *expr) {
    return expr->kind == EXPR_CONSTANT && !expr->value.is_null ? &expr->value.as.string : NULL;
}

static bool prepare_like(const Expr *call, Arena *arena, void **prepared, Error *err) {
    const String *source = constant_text(call->args[1]);
    if (!source) return true;
    Like *like = *prepared = like_new(source->length, arena, err);
    TRY(like);
    like_compile(like, source);
    choose_probe(&like->pattern);
    return true;
}

static bool like_can_fail(const Expr *call) {
    const String *source = constant_text(call->args[1]);
    if (!source || source->length > MAX_SOUGHT_PIECE_BYTES) return true;
    size_t backslashes = 0;
    while (backslashes < source->length &&
           string_text(source)[source->length - 1 - backslashes] == '\\')
        backslashes++;
    return backslashes % 2 == 1;
}

static bool check_pieces(const Pattern *pattern, Error *err) {
    for (uint32_t i = 1; i + 1 < pattern->piece_count; i++) {
        const PatternPiece *piece = &pattern->pieces[i];
        if (piece->length > MAX_SOUGHT_PIECE_BYTES && piece->literal_length < piece->length)
            return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                        "a part of a LIKE pattern that has _ and lies between two %% can have at "
                        "most %d bytes",
                        MAX_SOUGHT_PIECE_BYTES);
    }
    return true;
}

static bool match_rows(const Call *call, const Like *like, size_t first, size_t count) {
    TRY(check_pieces(&like->pattern, call->err));
    text_kernels()->match(&like->pattern, &CALL_ARG(String, call, 0, first), count,
                          &CALL_RESULT(uint8_t, call, first));
    for (size_t row = first; like->is_cut_short && row < first + count; row++)
        if (CALL_RESULT(uint8_t, call, row) && !call_is_null(call, row))
            return FAIL(call->err, SQLSTATE_INVALID_ESCAPE_SEQUENCE,
                        "LIKE pattern must not end with escape character");
    return true;
}

static bool match_like(const Call *call) {
    if (call->prepared) return match_rows(call, call->prepared, 0, call->rows);
    size_t patterns = call_arg_is_constant(call, 1) ? 1 : call->rows;
    size_t longest = 0;
    for (size_t row = 0; row < patterns; row++)
        longest = MAX(longest, CALL_ARG(String, call, 1, row).length);
    Like *like = like_new(longest, call->scratch, call->err);
    TRY(like);
    for (size_t row = 0; row < patterns; row++) {
        like_compile(like, &CALL_ARG(String, call, 1, row));
        if (patterns == 1) choose_probe(&like->pattern);
        TRY(match_rows(call, like, row, call->rows / patterns));
    }
    return true;
}

static bool prepare_lowered(const Expr *call, Arena *arena, void **prepared, Error *err) {
    TRY(prepare_like(call, arena, prepared, err));
    Like *like = *prepared;
    for (uint32_t i = 0; i < like->pattern.piece_count; i++) {
        const PatternPiece *piece = &like->pattern.pieces[i];
        TextProbe probe = probe_ignoring_case(piece->text, piece->length);
        if (probe.length > like->any_case.length) like->any_case = probe;
    }
    return true;
}

static bool match_lowered(const Call *call) {
    const Like *like = call->prepared;
    const String *strings = call->args[0].values;
    uint8_t *results = call->result->values;
    memset(results, like->any_case.length == 0, call->rows);
    if (like->any_case.length > 0)
        text_kernels()->mark_candidates(&like->any_case, strings, call->rows, results);

    uint32_t *rows = arena_buffer(call->scratch, call->rows, sizeof *rows, call->err);
    TRY(rows);
    size_t count = mask_kernels()->select(results, false, call->rows, rows);
    String *lowered = arena_buffer(call->scratch, count, sizeof *lowered, call->err);
    uint8_t *matched = arena_buffer(call->scratch, count, 1, call->err);
    TRY(lowered && matched);
    gather_kernels()->gather(strings, sizeof *strings, rows, count, lowered);
    TRY(change_case_of(call, lowered, count, false, lowered));
    text_kernels()->match(&like->pattern, lowered, count, matched);
    gather_kernels()->scatter(matched, 1, rows, count, results);
    return true;
}

const Function lowered_like_function = {.name = "~~*",
                                        .signature = "(s text, pattern text) -> boolean",
                                        .kernel = match_lowered,
                                        .prepare = prepare_lowered};

bool like_absorb_lower(const Expr **expr, Arena *arena, Error *err) {
    const Expr *like = *expr;
    if (like->kind != EXPR_CALL || like->function->kernel != match_like ||
        !expr_is_lower(like->args[0]) || like_can_fail(like) ||
        !session_allows_shortcuts(like->session))
        return true;
    Expr joined = *like;
    joined.function = &lowered_like_function;
    joined.args = (const Expr *[]){like->args[0]->args[0], like->args[1]};
    return (*expr = expr_new(joined, arena, err)) != NULL;
}

static bool bind_ilike(BIND_PARAMETERS) {
    Type text = type_of(TYPE_TEXT);
    TRY(bind_as_output(builder, function, args, count, &text));
    for (uint32_t i = 0; i < count; i++)
        TRY(args[i] = build_call(builder, "lower", &args[i], 1));
    return true;
}

// Returns the length of the pattern with backslashes for `escape`, and writes it if there is `out`.
static size_t change_escape(const String *pattern, const String *escape, char *out) {
    const char *text = string_text(pattern);
    size_t length = 0;
    bool is_escaped = false;
    for (size_t at = 0; at < pattern->length;) {
        bool is_escape = !is_escaped && escape->length > 0 &&
                         escape->length <= pattern->length - at &&
                         memcmp(text + at, string_text(escape), escape->length) == 0;
        if (is_escape || (text[at] == '\\' && !is_escaped)) {
            if (out) out[length] = '\\';
            length++;
        }
        if (!is_escape) {
            if (out) out[length] = text[at];
            length++;
        }
        at += is_escape ? escape->length : 1;
        is_escaped = is_escape;
    }
    return length;
}

static bool like_escape_row(const Call *call, size_t row) {
    const String *pattern = &CALL_ARG(String, call, 0, row);
    const String *escape = &CALL_ARG(String, call, 1, row);
    if (utf8_count_characters(string_text(escape), escape->length) > 1) {
        error_set(call->err, 0, SQLSTATE_INVALID_ESCAPE_SEQUENCE, "invalid escape string");
        error_hint(call->err, "Give one character, or none.");
        return false;
    }
    char inline_room[STRING_INLINE_BYTES];
    char *text = text_room(call, change_escape(pattern, escape, NULL), inline_room);
    TRY(text);
    CALL_RESULT(String, call, row) = string_make(text, change_escape(pattern, escape, text));
    return true;
}
ROW_KERNEL(like_escape)

// clang-format off
const Function like_functions[] = {
    {.name = "~~", .signature = "(s text, pattern text) -> boolean", .kernel = match_like,
     .flags = FUNCTION_CAN_FAIL, .can_fail = like_can_fail, .prepare = prepare_like,
     .doc = "LIKE. In the pattern, `_` is any character, `%` is any text and a backslash escapes.",
     .example = "'tarn' LIKE 't_r%'", .result = "t"},
    {.name = "~~", .signature = "(s char, pattern text) -> boolean", .kernel = match_like,
     .flags = FUNCTION_CAN_FAIL, .can_fail = like_can_fail, .prepare = prepare_like,
     .example = "'a'::char(2) LIKE 'a'", .result = "f"},
    {.name = "~~*", .signature = "(s text, pattern text) -> boolean", .kernel = match_like,
     .flags = FUNCTION_CAN_FAIL, .bind = bind_ilike, .can_fail = like_can_fail,
     .prepare = prepare_like, .doc = "ILIKE, which is LIKE with both sides in lower case.",
     .example = "'Tarn' ILIKE 'tA%'", .result = "t"},
    {.name = "~~*", .signature = "(s char, pattern text) -> boolean", .kernel = match_like,
     .flags = FUNCTION_CAN_FAIL, .bind = bind_ilike, .can_fail = like_can_fail,
     .prepare = prepare_like, .example = "'a'::char(2) ILIKE 'A_'", .result = "t"},
    {.name = "like_escape", .signature = "(pattern text, escape text) -> text",
     .kernel = like_escape, .flags = FUNCTION_CAN_FAIL,
     .doc = "Rewrites a LIKE pattern with this escape character to use a backslash.",
     .example = "like_escape('5!%', '!')", .result = "5\\%"},
    {0},
};
// clang-format on
