#include "text/csv/names.h"

#include <utf8proc.h>

#include "base/utf8.h"
#include "table/name_set.h"
#include "vector/text/digits.h"

// If the file is not in a single-byte encoding after all, its survey fails.
static const char *to_utf8(const char *name, TextEncoding encoding, Arena *arena, Error *err) {
    size_t length = strlen(name);
    if (!encoding_is_narrow(encoding) && utf8_is_valid(name, length)) return name;
    char *wide = arena_alloc(arena, length * ENCODING_MAX_GROWTH + 1, err);
    if (wide) encoding_widen(encoding, name, length, wide);
    return wide;
}

// The letter or digit of ASCII that a character is, with or without an accent, or NUL.
static char plain_letter(utf8proc_int32_t character) {
    utf8proc_int32_t parts[8];
    utf8proc_ssize_t count =
        utf8proc_decompose_char(character, parts, COUNT_OF(parts), UTF8PROC_DECOMPOSE, NULL);
    if (count < 1 || count > (utf8proc_ssize_t)COUNT_OF(parts) || parts[0] >= 0x80) return '\0';
    char letter = ascii_lower((char)parts[0]);
    return ascii_is_letter(letter) || ascii_is_digit(letter) || letter == '_' ? letter : '\0';
}

// "Café (net) total" becomes cafe_net_total: a name that needs no quotes.
static const char *normalize(const char *name, Arena *arena, Error *err) {
    char *plain = arena_alloc(arena, strlen(name) + 2, err);
    if (!plain) return NULL;
    size_t length = 0;
    bool follows_space = false;
    while (*name) {
        utf8proc_int32_t character;
        name += utf8proc_iterate((const utf8proc_uint8_t *)name, -1, &character);
        follows_space |= character < 0x80 && ascii_is_space((char)character);
        char letter = plain_letter(character);
        if (!letter) continue;
        if (length == 0 ? ascii_is_digit(letter) : follows_space) plain[length++] = '_';
        plain[length++] = letter;
        follows_space = false;
    }
    return plain;
}

static const char *first_choice(const CsvLayout *layout, const CsvOptions *options, uint32_t column,
                                Arena *arena, Error *err) {
    const char *name;
    if (column < options->names.count) {
        name = options->names.items[column];
        name = arena_text(arena, name, strlen(name), err);
    } else {
        name = to_utf8(layout->names[column], options->input.encoding, arena, err);
        if (name && options->normalizes_names) name = normalize(name, arena, err);
    }
    if (!name || *name) return name;
    // As in DuckDB, the numbers have equal lengths.
    int digits = (int)digits_count(layout->shape.column_count - 1);
    return arena_format(arena, err, "column%0*u", digits, column);
}

bool csv_name_columns(const CsvLayout *layout, const CsvOptions *options, Arena *arena,
                      const char ***out, Error *err) {
    uint32_t count = layout->shape.column_count;
    TRY(*out = arena_array(arena, count, sizeof **out, err));
    for (uint32_t i = 0; i < count; i++)
        TRY((*out)[i] = first_choice(layout, options, i, arena, err));
    return names_make_unique(*out, count, arena, err);
}

const Type *csv_declared_type(const CsvOptions *options, const char *name, uint32_t position) {
    static const Type text = {.id = TYPE_TEXT};
    const DeclaredType *types = options->types.items;
    if (position < options->types.count && !types[position].name) return &types[position].type;
    for (uint32_t i = 0; i < options->types.count && types[i].name; i++)
        if (strcasecmp(types[i].name, name) == 0) return &types[i].type;
    return options->all_text ? &text : NULL;
}
