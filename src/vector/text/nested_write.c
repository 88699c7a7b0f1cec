// Writes nested values. A member is written plainly first, and quoted in place if it needs to be.
#include "vector/packed.h"
#include "vector/system_type.h"
#include "vector/text/nested_text.h"

typedef struct Quoting {
    const char *special; // Characters that call for quotes.
    char quote;
    bool doubles;     // A quote or a backslash is doubled rather than put after a backslash.
    bool spells_null; // A NULL is written as the word, so the word itself needs quotes.
    bool keeps_inner_spaces;
} Quoting;

static const Quoting array_quoting = {.special = "{},\"\\", .quote = '"', .spells_null = true};
static const Quoting record_quoting = {.special = "(),\"\\", .quote = '"', .doubles = true};
static const Quoting map_quoting = {
    .special = "{}[](),=:'\"\\", .quote = '\'', .spells_null = true, .keeps_inner_spaces = true};

static bool needs_quotes(TextCursor text, const Quoting *quoting) {
    if (cursor_done(&text) || ascii_is_space(*text.at) || ascii_is_space(text.end[-1])) return true;
    if (quoting->spells_null && cursor_is_word(text, "null")) return true;
    for (const char *at = text.at; at < text.end; at++) {
        if (ascii_is_digit(*at) || ascii_is_letter(*at)) continue;
        if (ascii_is_space(*at) && !quoting->keeps_inner_spaces) return true;
        if (strchr(quoting->special, *at)) return true;
    }
    return false;
}

static void quote_from(size_t start, const Quoting *quoting, Buffer *out) {
    size_t added = 2;
    for (size_t i = start; i < out->length; i++)
        added += out->data[i] == quoting->quote || out->data[i] == '\\';
    if (!buffer_room(out, added)) return;
    const char *from = out->data + out->length;
    out->length += added;
    char *to = out->data + out->length;
    *--to = quoting->quote;
    while (from > out->data + start) {
        char character = *--from;
        *--to = character;
        if (character == quoting->quote || character == '\\')
            *--to = (char)(quoting->doubles ? character : '\\');
    }
    *--to = quoting->quote;
}

// `datum` is NULL for a NULL.
static void format_member(Type type, const Datum *datum, const Quoting *quoting,
                          const TextStyle *style, Buffer *out) {
    if (!datum) {
        if (quoting->spells_null) buffer_append_text(out, "NULL");
        return;
    }
    size_t start = out->length;
    text_format(type, datum, style, out);
    bool is_dimension = quoting == &array_quoting && type.id == TYPE_LIST && !type.system;
    bool is_bracketed = quoting == &map_quoting && type_is_nested(type);
    if (out->failed || is_dimension || is_bracketed || type_is_number(type)) return;
    if (needs_quotes((TextCursor){out->data + start, out->data + out->length}, quoting))
        quote_from(start, quoting, out);
}

static void format_fields(Type type, const String *record, char separator, const Quoting *quoting,
                          const TextStyle *style, Buffer *out) {
    for (uint32_t i = 0; i < type.child_count; i++) {
        if (i > 0) buffer_append_char(out, separator);
        PackedField field = packed_field(type, i);
        Datum datum;
        bool is_valid = packed_field_get(&field, record, &datum);
        format_member(type.children[i].type, is_valid ? &datum : NULL, quoting, style, out);
    }
}

static void format_zero_based(Type type, const String *value, Buffer *out) {
    Type element = type_element(type);
    PackedList list = packed_list(value, packed_width(element));
    for (uint32_t i = 0; i < list.count; i++) {
        if (i > 0) buffer_append_char(out, ' ');
        Datum datum;
        bool is_valid = packed_list_get(&list, i, &datum);
        format_member(element, is_valid ? &datum : NULL, &array_quoting, NULL, out);
    }
}

void nested_format(Type type, const String *value, const TextStyle *style, Buffer *out) {
    if (type_is_zero_based(type)) {
        format_zero_based(type, value, out);
        return;
    }
    if (type.id == TYPE_STRUCT) {
        buffer_append_char(out, '(');
        format_fields(type, value, ',', &record_quoting, style, out);
        buffer_append_char(out, ')');
        return;
    }
    Type element = type_element(type);
    PackedList list = packed_list(value, packed_width(element));
    buffer_append_char(out, '{');
    for (uint32_t i = 0; i < list.count && !out->failed; i++) {
        if (i > 0) buffer_append_text(out, type.id == TYPE_MAP ? ", " : ",");
        Datum datum;
        bool is_valid = packed_list_get(&list, i, &datum);
        if (is_valid && type.id == TYPE_MAP)
            format_fields(element, &datum.string, '=', &map_quoting, style, out);
        else
            format_member(element, is_valid ? &datum : NULL, &array_quoting, style, out);
    }
    buffer_append_char(out, '}');
}
