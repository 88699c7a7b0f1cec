// The tables are those of RFC 3454, by its numbering.
#include "catalog/users/saslprep.h"

#include <stdlib.h>
#include <utf8proc.h>

#include "base/buffer.h"

typedef struct Range {
    int32_t first, last;
} Range;

// C.1.2
static const Range spaces[] = {{0xA0, 0xA0},     {0x1680, 0x1680}, {0x2000, 0x200B},
                               {0x202F, 0x202F}, {0x205F, 0x205F}, {0x3000, 0x3000}};

// B.1
static const Range dropped[] = {{0xAD, 0xAD},     {0x34F, 0x34F},   {0x1806, 0x1806},
                                {0x180B, 0x180D}, {0x200B, 0x200D}, {0x2060, 0x2060},
                                {0xFE00, 0xFE0F}, {0xFEFF, 0xFEFF}};

// C.2 to C.9, and the blocks of A.1. That table is what Unicode 3.2 had not assigned, and utf8proc
// knows only today's gaps, so a letter that was added to an older block since then passes.
static const Range prohibited[] = {
    {0x0, 0x1F},        {0x7F, 0x9F},       {0x340, 0x341},     {0x6DD, 0x6DD},
    {0x70F, 0x70F},     {0x7B2, 0x900},     {0x105A, 0x109F},   {0x180E, 0x180E},
    {0x18AA, 0x1DFF},   {0x200C, 0x200F},   {0x2028, 0x202E},   {0x2060, 0x2063},
    {0x206A, 0x206F},   {0x268A, 0x2700},   {0x2B00, 0x2E7F},   {0x2FF0, 0x2FFB},
    {0x4DB6, 0x4DFF},   {0x9FA6, 0x9FFF},   {0xA4C7, 0xABFF},   {0xD7A4, 0xF8FF},
    {0xFA6B, 0xFAFF},   {0xFFF9, 0x102FF},  {0x1034B, 0x103FF}, {0x1044E, 0x1CFFF},
    {0x1D173, 0x1D17A}, {0x1D1DE, 0x1D3FF}, {0x1D800, 0x1FFFF}, {0x2A6D7, 0x2F7FF},
    {0x2FA1E, 0x10FFFF}};

static bool is_among(int32_t code, const Range *ranges, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (code >= ranges[i].first && code <= ranges[i].last) return true;
    return false;
}

// Text that runs from right to left must start and end so, and have no letter that does not.
typedef struct Directions {
    bool has_left, has_right, starts_right, ends_right;
} Directions;

static void note_direction(int32_t code, bool is_first, Directions *seen) {
    int direction = utf8proc_get_property(code)->bidi_class;
    seen->ends_right = direction == UTF8PROC_BIDI_CLASS_R || direction == UTF8PROC_BIDI_CLASS_AL;
    seen->has_right |= seen->ends_right;
    seen->has_left |= direction == UTF8PROC_BIDI_CLASS_L;
    if (is_first) seen->starts_right = seen->ends_right;
}

// Gives false if the profile refuses the password.
static bool map_characters(const uint8_t *password, Buffer *out) {
    Directions seen = {0};
    while (*password) {
        int32_t code;
        utf8proc_ssize_t length = utf8proc_iterate(password, -1, &code);
        TRY(length > 0);
        password += length;
        if (is_among(code, spaces, COUNT_OF(spaces))) code = ' ';
        if (is_among(code, dropped, COUNT_OF(dropped))) continue;
        TRY(!is_among(code, prohibited, COUNT_OF(prohibited)));
        TRY(utf8proc_category(code) != UTF8PROC_CATEGORY_CN);
        note_direction(code, out->length == 0, &seen);
        uint8_t bytes[4];
        buffer_append(out, bytes, (size_t)utf8proc_encode_char(code, bytes));
    }
    return out->length > 0 &&
           (!seen.has_right || (!seen.has_left && seen.starts_right && seen.ends_right));
}

bool saslprep(const char *password, Arena *arena, const char **out, Error *err) {
    Buffer mapped = buffer_new(arena);
    *out = password;
    if (!map_characters((const uint8_t *)password, &mapped)) return buffer_check(&mapped, err);
    TRY(buffer_text(&mapped, err));
    char *normal = (char *)utf8proc_NFKC((const uint8_t *)mapped.data);
    if (!normal) return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "out of memory");
    *out = normal;
    return arena_defer(arena, free, normal, err);
}
