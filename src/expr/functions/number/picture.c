#include "expr/functions/number/picture.h"

#include <ctype.h>

typedef struct PictureCache {
    Picture picture;
    Arena *arena;
    bool is_final; // The pattern is a constant, and has been parsed.
} PictureCache;

// Each is taken in upper case or in lower case. A longer one comes before its beginning.
static const struct {
    const char *text;
    Mark mark;
} keywords[] = {
    {"9", MARK_DIGIT},     {"0", MARK_DIGIT},    {".", MARK_POINT},       {"D", MARK_POINT},
    {",", MARK_GROUP},     {"G", MARK_GROUP},    {"L", MARK_CURRENCY},    {"MI", MARK_MINUS},
    {"PL", MARK_PLUS},     {"SG", MARK_SIGN},    {"SP", MARK_IGNORED},    {"S", MARK_ANCHORED_SIGN},
    {"PR", MARK_BRACKETS}, {"TH", MARK_ORDINAL}, {"RN", MARK_ROMAN},      {"V", MARK_SHIFT},
    {"FM", MARK_FILL},     {"B", MARK_IGNORED},  {"EEEE", MARK_EXPONENT}, {"C", MARK_IGNORED},
};

#define BIT(mark) (1U << (mark))
#define PLACED_SIGNS (BIT(MARK_MINUS) | BIT(MARK_PLUS) | BIT(MARK_SIGN))

static bool starts_with_keyword(const char *at, const char *end, const char *keyword) {
    size_t length = strlen(keyword);
    if ((size_t)(end - at) < length) return false;
    for (size_t i = 0; i < length; i++)
        if (at[i] != (islower((uint8_t)*at) ? tolower(keyword[i]) : keyword[i])) return false;
    return true;
}

// What may not have come before `mark`.
static unsigned conflicts_of(Mark mark) {
    unsigned signs = BIT(MARK_ANCHORED_SIGN) | BIT(MARK_BRACKETS);
    switch (mark) {
    case MARK_DIGIT: return BIT(MARK_BRACKETS);
    case MARK_POINT: return BIT(MARK_POINT) | BIT(MARK_SHIFT);
    case MARK_SHIFT: return BIT(MARK_POINT);
    case MARK_ANCHORED_SIGN: return signs | PLACED_SIGNS;
    case MARK_BRACKETS: return BIT(MARK_ANCHORED_SIGN) | PLACED_SIGNS;
    case MARK_MINUS:
    case MARK_PLUS:
    case MARK_SIGN: return BIT(MARK_ANCHORED_SIGN);
    case MARK_EXPONENT:
        return signs | PLACED_SIGNS | BIT(MARK_FILL) | BIT(MARK_ROMAN) | BIT(MARK_SHIFT);
    default: return 0;
    }
}

static void count_place(Picture *picture, bool is_zero) {
    if (picture_has(picture, MARK_POINT)) {
        picture->fraction++;
        if (is_zero) picture->forced_fraction = picture->fraction;
        return;
    }
    picture->whole++;
    picture->shift += picture_has(picture, MARK_SHIFT);
    picture->forced_whole += is_zero || picture->forced_whole > 0;
}

static bool note_mark(Picture *picture, PictureItem item, const char *keyword, Error *err) {
    if (picture->marks & (conflicts_of(item.mark) | BIT(MARK_EXPONENT)))
        return FAIL(err, SQLSTATE_SYNTAX_ERROR,
                    "cannot use \"%s\" after what comes before it in the number's pattern",
                    keyword);
    if (item.mark == MARK_DIGIT) {
        count_place(picture, item.character == '0');
        // An S with digits after it stands before the number, unless it follows the point.
        if (picture->sign == SIGN_AFTER && picture->fraction == 0) picture->sign = SIGN_BEFORE;
    }
    if (item.mark == MARK_ANCHORED_SIGN)
        picture->sign =
            picture->whole > 0 || picture_has(picture, MARK_POINT) ? SIGN_AFTER : SIGN_BEFORE;
    if (item.mark == MARK_BRACKETS) picture->sign = SIGN_BRACKETS;
    if (item.mark == MARK_MINUS || item.mark == MARK_SIGN) picture->sign = SIGN_NONE;
    picture->marks |= BIT(item.mark);
    return picture->whole + picture->fraction <= PICTURE_MAX_PLACES ||
           FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "a number's pattern can have %d digits",
                PICTURE_MAX_PLACES);
}

bool picture_parse(const String *pattern, Arena *arena, Picture *out, Error *err) {
    *out = (Picture){.items = out->items};
    out->items.count = 0;
    const char *end = string_text(pattern) + pattern->length;
    bool is_quoted = false;
    for (const char *at = string_text(pattern); at < end; at++) {
        if (*at == '"') {
            is_quoted = !is_quoted;
            continue;
        }
        bool is_escaped = *at == '\\' && at + 1 < end && (is_quoted || at[1] == '"');
        at += is_escaped;
        PictureItem item = {MARK_TEXT, *at};
        for (size_t i = 0; !is_quoted && item.mark == MARK_TEXT && i < COUNT_OF(keywords); i++) {
            if (!starts_with_keyword(at, end, keywords[i].text)) continue;
            item.mark = keywords[i].mark;
            TRY(note_mark(out, item, keywords[i].text, err));
            at += strlen(keywords[i].text) - 1;
        }
        TRY(ARRAY_PUSH(arena, &out->items, item, err));
    }
    return true;
}

bool picture_prepare(const Expr *call, Arena *arena, void **prepared, Error *err) {
    UNUSED(call);
    *prepared = arena_copy(arena, &(PictureCache){.arena = arena}, sizeof(PictureCache), err);
    return *prepared != NULL;
}

bool picture_for_row(const Call *call, size_t row, const Picture **out) {
    PictureCache *cache = call->prepared;
    *out = &cache->picture;
    if (cache->is_final) return true;
    TRY(picture_parse(&CALL_ARG(String, call, 1, row), cache->arena, &cache->picture, call->err));
    cache->is_final = call->expr->args[1]->kind == EXPR_CONSTANT;
    return true;
}
