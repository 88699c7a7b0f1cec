// Reads nested values. It recurses as deep as the type does, whatever the text holds.
#include "vector/map_keys.h"
#include "vector/packed.h"
#include "vector/system_type.h"
#include "vector/text/nested_text.h"

typedef struct Reader {
    TextCursor whole, text;
    const char *kind; // For messages.
    const TextStyle *style;
    Arena *arena;
    Error *err;
} Reader;

// One element or field, with its quotes and escapes taken off.
typedef struct Member {
    Buffer text;
    bool is_quoted; // In whole or in part.
} Member;

static bool fail_malformed(const Reader *reader) {
    return FAIL(reader->err, SQLSTATE_INVALID_TEXT_REPRESENTATION, "malformed %s literal: \"%.*s\"",
                reader->kind, QUOTED(reader->whole));
}

static bool accept(Reader *reader, char character) {
    cursor_skip_spaces(&reader->text);
    return cursor_accept(&reader->text, character);
}

static bool expect(Reader *reader, char character) {
    return accept(reader, character) || fail_malformed(reader);
}

// Moves one character to the member, or the one after it if it is a backslash.
static bool take_character(Reader *reader, Member *member) {
    member->is_quoted |= cursor_accept(&reader->text, '\\');
    if (cursor_done(&reader->text)) return fail_malformed(reader);
    buffer_append_char(&member->text, *reader->text.at++);
    return true;
}

// From after an opening quote to after the closing one.
static bool take_quoted(Reader *reader, char quote, Member *member) {
    member->is_quoted = true;
    while (!cursor_accept(&reader->text, quote))
        TRY(take_character(reader, member));
    return true;
}

// Copies a nested value as it stands, for its own reader.
static bool take_bracketed(Reader *reader, Member *member) {
    TextCursor *text = &reader->text;
    const char *start = text->at;
    char quote = '\0';
    size_t depth = 0;
    do {
        bool is_escaped = cursor_accept(text, '\\');
        if (cursor_done(text)) return fail_malformed(reader);
        char next = *text->at++;
        if (is_escaped || (quote && next != quote)) continue;
        bool opens_quote = next == '"' || (next == '\'' && strchr("[= ", text->at[-2]));
        if (quote || opens_quote) quote = (char)(quote ? '\0' : next);
        if (next == '{' || next == '(' || next == '[') depth++;
        if (next == '}' || next == ')' || next == ']') depth--;
    } while (depth > 0);
    buffer_append(&member->text, start, (size_t)(text->at - start));
    return true;
}

// Up to one of `stops`, without the spaces at the end.
static bool take_bare(Reader *reader, const char *stops, Member *member) {
    size_t kept = 0;
    for (char next; !strchr(stops, next = cursor_peek(&reader->text, 0));) {
        TRY(take_character(reader, member));
        if (!ascii_is_space(next)) kept = member->text.length;
    }
    member->text.length = kept;
    return buffer_check(&member->text, reader->err) && (kept > 0 || fail_malformed(reader));
}

static bool parse_member(const Reader *reader, Type type, Member *member, Datum *out) {
    const char *text = buffer_text(&member->text, reader->err);
    return text && text_parse(type, text, member->text.length, reader->style, reader->arena, out,
                              reader->err);
}

// Sets `*out` to `room`, or to NULL for a NULL.
static bool read_element(Reader *reader, Type type, char quote, const char *stops, Datum *room,
                         const void **out) {
    Member member = {.text = buffer_new(reader->arena)};
    bool is_quoted = accept(reader, quote);
    char next = cursor_peek(&reader->text, 0);
    if (is_quoted)
        TRY(take_quoted(reader, quote, &member));
    else if (type_is_nested(type) && quote == '\'' && (next == '{' || next == '(' || next == '['))
        TRY(take_bracketed(reader, &member));
    else
        TRY(take_bare(reader, stops, &member));
    const char *text = buffer_text(&member.text, reader->err);
    TRY(text);
    TextCursor word = {text, text + member.text.length};
    bool is_null = !member.is_quoted && cursor_is_word(word, "null");
    *out = is_null ? NULL : room;
    return is_null || parse_member(reader, type, &member, room);
}

// A list may also stand in square brackets, with single quotes, as DuckDB writes it.
static bool read_list(Reader *reader, Type type, String *out) {
    bool is_square = accept(reader, '[');
    TRY(is_square || expect(reader, '{'));
    Type element = type_element(type);
    ListBuilder list = list_builder_new(element, reader->arena);
    while (!accept(reader, is_square ? ']' : '}')) {
        if (list.count > 0) TRY(expect(reader, ','));
        cursor_skip_spaces(&reader->text);
        char next = cursor_peek(&reader->text, 0);
        Datum room;
        const void *datum = &room;
        if (element.id == TYPE_LIST && (next == '{' || next == '['))
            TRY(read_list(reader, element, &room.string));
        else if (next == '{' && list.count == 0 && !is_square)
            return FAIL(reader->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                        "an array with more dimensions than its type is not supported: \"%.*s\"",
                        QUOTED(reader->whole));
        else if (is_square)
            TRY(read_element(reader, element, next == '"' ? '"' : '\'', ",]", &room, &datum));
        else
            TRY(read_element(reader, element, '"', ",{}\"", &room, &datum));
        list_builder_add(&list, datum);
    }
    return list_builder_finish(&list, reader->arena, out, reader->err);
}

static bool read_map(Reader *reader, Type type, String *out) {
    Type entry = type_element(type);
    ListBuilder list = list_builder_new(entry, reader->arena);
    TRY(expect(reader, '{'));
    while (!accept(reader, '}')) {
        if (list.count > 0) TRY(expect(reader, ','));
        Datum room[2];
        const void *pair[2];
        TRY(read_element(reader, entry.children[0].type, '\'', "=,}", &room[0], &pair[0]));
        TRY(pair[0] ? expect(reader, '=') : fail_malformed(reader));
        TRY(read_element(reader, entry.children[1].type, '\'', ",}", &room[1], &pair[1]));
        String packed;
        TRY(packed_struct_make(entry, pair, reader->arena, &packed, reader->err));
        list_builder_add(&list, &packed);
    }
    return list_builder_finish(&list, reader->arena, out, reader->err) &&
           map_check_keys(type, out, reader->arena, reader->err);
}

// In a record, spaces count, and quotes may open and close anywhere.
static bool take_field(Reader *reader, Member *member) {
    TextCursor *text = &reader->text;
    while (cursor_peek(text, 0) != ',' && cursor_peek(text, 0) != ')') {
        if (!cursor_accept(text, '"')) {
            TRY(take_character(reader, member));
            continue;
        }
        TRY(take_quoted(reader, '"', member));
        if (cursor_peek(text, 0) == '"') buffer_append_char(&member->text, '"');
    }
    return true;
}

static bool read_record(Reader *reader, Type type, String *out) {
    Datum *room = arena_array(reader->arena, type.child_count, sizeof *room, reader->err);
    const void **fields = arena_array(reader->arena, type.child_count, sizeof *fields, reader->err);
    TRY(room && fields && expect(reader, '('));
    for (uint32_t i = 0; i < type.child_count; i++) {
        if (i > 0) TRY(expect(reader, ','));
        Member member = {.text = buffer_new(reader->arena)};
        TRY(take_field(reader, &member) && buffer_check(&member.text, reader->err));
        if (member.text.length == 0 && !member.is_quoted) continue;
        TRY(parse_member(reader, type.children[i].type, &member, &room[i]));
        fields[i] = &room[i];
    }
    return expect(reader, ')') && packed_struct_make(type, fields, reader->arena, out, reader->err);
}

static bool is_not_space(char character) {
    return !ascii_is_space(character);
}

// Numbers with spaces between them.
static bool read_zero_based(Type type, TextCursor text, Arena *arena, String *out, Error *err) {
    ListBuilder list = list_builder_new(type_element(type), arena);
    for (text = cursor_trim(text); !cursor_done(&text); cursor_skip_spaces(&text)) {
        TextCursor word = cursor_take(&text, is_not_space);
        Datum number;
        TRY(text_parse(type_element(type), word.at, cursor_left(&word), NULL, arena, &number, err));
        list_builder_add(&list, &number);
    }
    return list_builder_finish(&list, arena, out, err);
}

bool nested_parse(Type type, TextCursor text, const TextStyle *style, Arena *arena, String *out,
                  Error *err) {
    if (type_is_zero_based(type)) return read_zero_based(type, text, arena, out, err);
    Reader reader = {text, text, type_id_name(type.id), style, arena, err};
    TextCursor start = cursor_trim(text);
    if (type.id == TYPE_LIST && cursor_peek(&start, 0) == '[' && start.end[-1] == '}')
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "explicit array bounds are not supported");
    if (type.id == TYPE_STRUCT)
        TRY(read_record(&reader, type, out));
    else
        TRY(type.id == TYPE_MAP ? read_map(&reader, type, out) : read_list(&reader, type, out));
    cursor_skip_spaces(&reader.text);
    return cursor_done(&reader.text) || fail_malformed(&reader);
}

uint32_t array_text_dimensions(TextCursor text) {
    Reader reader = {.text = text};
    uint32_t count = 0;
    while (accept(&reader, '{'))
        count++;
    return count;
}
