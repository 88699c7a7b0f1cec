// The patterns of to_char and to_number for numbers, such as 'FM9,999.00', as in the C locale.
#pragma once

#include "expr/function.h"

enum { PICTURE_MAX_PLACES = 1000 };

typedef enum Mark {
    MARK_TEXT,
    MARK_DIGIT,
    MARK_POINT,
    MARK_GROUP,
    MARK_CURRENCY,
    MARK_MINUS, // MI
    MARK_PLUS,  // PL
    MARK_SIGN,  // SG
    MARK_ORDINAL,
    MARK_ROMAN,
    MARK_ANCHORED_SIGN, // S
    MARK_BRACKETS,      // PR
    MARK_SHIFT,         // V
    MARK_EXPONENT,
    MARK_FILL, // FM
    MARK_IGNORED,
} Mark;

typedef struct PictureItem {
    Mark mark;
    char character; // One byte of MARK_TEXT, or the first of the mark as it was written.
} PictureItem;

// How a number shows its sign, beside any MI, PL and SG.
typedef enum SignStyle { SIGN_MINUS, SIGN_NONE, SIGN_BEFORE, SIGN_AFTER, SIGN_BRACKETS } SignStyle;

typedef struct Picture {
    ARRAY(PictureItem) items;
    unsigned marks;      // A bit for each that occurs.
    int whole, fraction; // Places for digits. Those after a V are whole.
    int shift;           // The places after a V.
    int forced_whole;    // From the first 0 to the point.
    int forced_fraction; // From the point to the last 0.
    SignStyle sign;
} Picture;

static inline bool picture_has(const Picture *picture, Mark mark) {
    return picture->marks >> mark & 1;
}

// Reuses the room of `out->items`. Fails with 42601.
MUST_USE bool picture_parse(const String *pattern, Arena *arena, Picture *out, Error *err);

// The `prepare` hook of a function that calls picture_for_row.
bool picture_prepare(const Expr *call, Arena *arena, void **prepared, Error *err);

// The second argument at `row`, parsed. It lasts until the next call.
MUST_USE bool picture_for_row(const Call *call, size_t row, const Picture **out);
