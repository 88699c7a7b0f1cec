#include "sql/identifier.h"

#include "sql/keywords.h"

enum { MAX_KEYWORD_BYTES = 31 };

static bool is_plain_character(char character) {
    return (character >= 'a' && character <= 'z') || ascii_is_digit(character) || character == '_';
}

static bool is_plain(TextCursor name) {
    if (cursor_done(&name) || ascii_is_digit(*name.at)) return false;
    TextCursor word = cursor_take(&name, is_plain_character);
    if (!cursor_done(&name)) return false;
    if (cursor_left(&word) > MAX_KEYWORD_BYTES) return true;
    char text[MAX_KEYWORD_BYTES + 1] = {0};
    memcpy(text, word.at, cursor_left(&word));
    return keyword_class(text) == WORD_PLAIN;
}

void sql_quote(TextCursor text, char quote, Buffer *out) {
    buffer_append_char(out, quote);
    for (; !cursor_done(&text); text.at++) {
        if (*text.at == quote) buffer_append_char(out, quote);
        buffer_append_char(out, *text.at);
    }
    buffer_append_char(out, quote);
}

void sql_quote_name(const char *name, Buffer *out) {
    sql_quote(cursor_over(name), '"', out);
}

void identifier_write(TextCursor name, Buffer *out) {
    if (is_plain(name))
        buffer_append(out, name.at, cursor_left(&name));
    else
        sql_quote(name, '"', out);
}

// From after the opening quote. Gives nothing if there is no closing one.
static void take_quoted(TextCursor *text, Buffer *out) {
    while (!cursor_done(text)) {
        if (cursor_accept(text, '"') && cursor_peek(text, 0) != '"') return;
        buffer_append_char(out, *text->at++);
    }
    out->length = 0;
}

static bool take_name(TextCursor *text, bool (*is_part)(char), Arena *arena, AstName *out,
                      Error *err) {
    Buffer written = buffer_new(arena);
    cursor_skip_spaces(text);
    *out = (AstName){.quoted = cursor_accept(text, '"')};
    if (out->quoted) take_quoted(text, &written);
    while (!out->quoted && !cursor_done(text) && is_part(*text->at))
        buffer_append_char(&written, *text->at++);
    cursor_skip_spaces(text);
    TRY(out->spelling = buffer_text(&written, err));
    char *folded = arena_text(arena, written.data, written.length, err);
    for (size_t i = 0; folded && !out->quoted && i < written.length; i++)
        folded[i] = ascii_lower(folded[i]);
    out->text = folded;
    return folded != NULL;
}

bool identifier_split(TextCursor *text, bool (*is_part)(char), Arena *arena, AstNameList *out,
                      Error *err) {
    *out = (AstNameList){0};
    do {
        AstName name;
        TRY(take_name(text, is_part, arena, &name, err));
        if (name.text[0] == '\0') {
            out->count = 0;
            return true;
        }
        TRY(ARRAY_PUSH(arena, out, name, err));
    } while (cursor_accept(text, '.'));
    return true;
}
