// Checks JSON text, and writes it as a jsonb in the same pass. An object's members are written as
// they come, and moved afterwards if their keys turn out not to be in order.
#include "base/array.h"
#include "base/cancel_watch.h"
#include "base/code_point.h"
#include "base/stable_sort.h"
#include "base/utf8.h"
#include "vector/json/json.h"
#include "vector/json/scan.h"

// The limits of PostgreSQL's numeric.
enum { MAX_WHOLE_DIGITS = 131072, MAX_FRACTION_DIGITS = 16383 };
enum { FEW_MEMBERS = 32, SHOWN_BYTES = 24 };

// A `"key": value` in the output.
typedef struct Member {
    size_t start;
    size_t key_length; // Of the text that the key stands for.
    size_t key_bytes;  // Between its quotes.
    TextCursor key;    // These two are set when the object is complete.
    size_t length;
} Member;

typedef ARRAY(Member) MemberList;

// An array or an object that is open.
typedef struct Container {
    char closer;
    uint32_t first_member;
} Container;

// What takes a Reader is inlined and never recurses. So its fields stay in registers, and the copy
// of the code that only checks has no trace of the writing.
typedef struct Reader {
    TextCursor text;
    Buffer *out;         // NULL if the text is only checked.
    MemberList *members; // Of all the open objects.
    Container *open;
    unsigned depth;
    Error *err;
} Reader;

static void report_syntax(TextCursor rest, Error *err) {
    if (cursor_done(&rest))
        error_set(err, 0, SQLSTATE_INVALID_TEXT_REPRESENTATION,
                  "invalid input syntax for type json: the text ends too soon");
    else
        error_set(err, 0, SQLSTATE_INVALID_TEXT_REPRESENTATION,
                  "invalid input syntax for type json at \"%.*s\"",
                  (int)utf8_valid_prefix(rest.at, MIN(cursor_left(&rest), SHOWN_BYTES)), rest.at);
}

static inline ALWAYS_INLINE bool fail_syntax(const Reader *reader) {
    report_syntax(reader->text, reader->err);
    return false;
}

static inline ALWAYS_INLINE void emit(Reader *reader, const char *text, size_t length) {
    if (reader->out) buffer_append(reader->out, text, length);
}

static inline ALWAYS_INLINE void emit_since(Reader *reader, const char *start) {
    emit(reader, start, (size_t)(reader->text.at - start));
}

static inline bool is_json_space(char character) {
    return character <= ' ' &&
           (character == ' ' || character == '\n' || character == '\t' || character == '\r');
}

static inline ALWAYS_INLINE bool take_symbol(Reader *reader, char symbol) {
    if (cursor_accept(&reader->text, symbol)) return true;
    cursor_take(&reader->text, is_json_space);
    return cursor_accept(&reader->text, symbol);
}

// ---- Scalars

static inline ALWAYS_INLINE bool read_word(Reader *reader, const char *word) {
    size_t length = strlen(word);
    if (cursor_left(&reader->text) < length || memcmp(reader->text.at, word, length) != 0)
        return fail_syntax(reader);
    reader->text.at += length;
    emit(reader, word, length);
    return true;
}

static inline ALWAYS_INLINE bool read_escape(Reader *reader, size_t *length) {
    TextCursor rest = reader->text;
    int32_t code_point = json_take_escape(&rest);
    reader->text = rest;
    if (code_point == JSON_NOT_AN_ESCAPE) return fail_syntax(reader);
    if (!reader->out) return true;
    TRY(json_check_code_point(code_point, reader->err));
    char bytes[CODE_POINT_MAX_BYTES];
    TextCursor character = {bytes, bytes + code_point_write((uint32_t)code_point, bytes)};
    *length += cursor_left(&character);
    json_escape(character, reader->out);
    return true;
}

// Starts after the opening quote, and gives the length of the text that the string stands for.
static inline ALWAYS_INLINE bool read_string(Reader *reader, size_t *length) {
    TextCursor *text = &reader->text;
    *length = 0;
    for (const char *unwritten = text->at - 1;; unwritten = text->at) {
        const char *special = json_find_special(text->at, text->end);
        *length += (size_t)(special - text->at);
        text->at = special;
        bool is_closed = cursor_accept(text, '"');
        emit_since(reader, unwritten);
        if (LIKELY(is_closed)) return true;
        if (cursor_peek(text, 0) != '\\') return fail_syntax(reader);
        TRY(read_escape(reader, length));
    }
}

typedef struct Decimal {
    bool negative;
    TextCursor whole, fraction;
    int64_t exponent;
} Decimal;

// Counts from the first digit of the whole part. There are zeros on both sides.
static char digit_at(const Decimal *number, int64_t place) {
    int64_t whole_digits = (int64_t)cursor_left(&number->whole);
    if (place < 0 || place >= whole_digits + (int64_t)cursor_left(&number->fraction)) return '0';
    if (place < whole_digits) return number->whole.at[place];
    return number->fraction.at[place - whole_digits];
}

// Without an exponent, with as many decimal places as were given, and with no sign on a zero.
static bool write_decimal(const Decimal *number, Buffer *out, Error *err) {
    int64_t point = (int64_t)cursor_left(&number->whole) + number->exponent;
    int64_t digits = (int64_t)(cursor_left(&number->whole) + cursor_left(&number->fraction));
    int64_t first = 0;
    while (first < digits && digit_at(number, first) == '0')
        first++;
    bool is_zero = first == digits;
    if (is_zero || first >= point) first = point - 1;
    if (point - first > MAX_WHOLE_DIGITS || digits - point > MAX_FRACTION_DIGITS)
        return FAIL(err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE, "value overflows numeric format");
    if (number->negative && !is_zero) buffer_append_char(out, '-');
    for (int64_t place = first; place < MAX(point, digits); place++) {
        if (place == point) buffer_append_char(out, '.');
        buffer_append_char(out, digit_at(number, place));
    }
    return buffer_check(out, err);
}

static inline ALWAYS_INLINE bool read_number(Reader *reader) {
    TextCursor *text = &reader->text;
    const char *start = text->at;
    Decimal number = {.negative = cursor_accept(text, '-')};
    bool is_below_one = cursor_accept(text, '0');
    number.whole =
        is_below_one ? (TextCursor){text->at - 1, text->at} : cursor_take(text, ascii_is_digit);
    if (cursor_done(&number.whole)) return fail_syntax(reader);
    if (cursor_accept(text, '.')) {
        number.fraction = cursor_take(text, ascii_is_digit);
        if (cursor_done(&number.fraction)) return fail_syntax(reader);
    }
    bool has_exponent = cursor_accept(text, 'e') || cursor_accept(text, 'E');
    if (has_exponent) {
        int64_t sign = cursor_take_minus(text) ? -1 : 1;
        Int128 magnitude;
        if (cursor_take_number(text, &magnitude) == 0) return fail_syntax(reader);
        number.exponent = sign * (int64_t)MIN(magnitude, INT32_MAX);
    }
    if (!reader->out) return true;
    if (has_exponent || (number.negative && is_below_one) || text->at - start > MAX_FRACTION_DIGITS)
        return write_decimal(&number, reader->out, reader->err);
    emit_since(reader, start);
    return true;
}

// ---- The order of an object's members

static uint8_t take_key_byte(TextCursor *key) {
    return (uint8_t)(*key->at == '\\' ? json_take_escape(key) : *key->at++);
}

static inline int compare_keys(const Member *a, const Member *b) {
    if (a->key_length != b->key_length) return a->key_length < b->key_length ? -1 : 1;
    TextCursor left = a->key, right = b->key;
    int order = 0;
    while (order == 0 && !cursor_done(&left))
        order = take_key_byte(&left) - take_key_byte(&right);
    return order;
}

static int compare_members(const void *left, const void *right) {
    const Member *a = left, *b = right;
    int order = compare_keys(a, b);
    return order != 0 ? order : (a->start > b->start) - (a->start < b->start);
}

// Equal keys keep their order.
static void sort_members(Member *members, size_t count) {
    if (count > FEW_MEMBERS) {
        stable_sort(members, count, sizeof *members, compare_members);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        Member moved = members[i];
        size_t place = i;
        for (; place > 0 && compare_keys(&members[place - 1], &moved) > 0; place--)
            members[place] = members[place - 1];
        members[place] = moved;
    }
}

// The members are the end of `out`. Of those with equal keys, the last is kept.
static bool order_members(Member *members, size_t count, Buffer *out, Error *err) {
    size_t start = members[0].start;
    char *spare = buffer_room(out, out->length - start + strlen(", "));
    TRY(buffer_check(out, err));
    bool is_ordered = true;
    for (size_t i = 0; i < count; i++) {
        const char *key = out->data + members[i].start + 1;
        members[i].key = (TextCursor){key, key + members[i].key_bytes};
        size_t end = i + 1 < count ? members[i + 1].start - strlen(", ") : out->length;
        members[i].length = end - members[i].start;
        is_ordered = is_ordered && (i == 0 || compare_keys(&members[i - 1], &members[i]) < 0);
    }
    if (is_ordered) return true;

    sort_members(members, count);
    char *next = spare;
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count && compare_keys(&members[i], &members[i + 1]) == 0) continue;
        memcpy(next, out->data + members[i].start, members[i].length);
        next += members[i].length;
        *next++ = ',';
        *next++ = ' ';
    }
    size_t length = (size_t)(next - spare) - strlen(", ");
    memcpy(out->data + start, spare, length);
    out->length = start + length;
    return true;
}

// ---- Containers

// What comes before the value of an item: nothing, or a key and a colon.
static inline ALWAYS_INLINE bool start_item(Reader *reader) {
    if (reader->open[reader->depth - 1].closer == ']') return true;
    Buffer *out = reader->out;
    Member member = {.start = out ? out->length : 0};
    if (!take_symbol(reader, '"')) return fail_syntax(reader);
    TRY(read_string(reader, &member.key_length));
    if (!take_symbol(reader, ':')) return fail_syntax(reader);
    if (!out) return true;
    member.key_bytes = out->length - member.start - 2;
    emit(reader, ": ", 2);
    return ARRAY_PUSH(out->arena, reader->members, member, reader->err);
}

static inline ALWAYS_INLINE bool open_container(Reader *reader, char closer) {
    if (reader->depth == JSON_MAX_DEPTH)
        return FAIL(reader->err, SQLSTATE_STATEMENT_TOO_COMPLEX,
                    "JSON value is nested more than %d levels deep", JSON_MAX_DEPTH);
    reader->open[reader->depth++] = (Container){closer, reader->out ? reader->members->count : 0};
    emit(reader, reader->text.at++, 1);
    return true;
}

static inline ALWAYS_INLINE bool close_container(Reader *reader) {
    const Container *container = &reader->open[--reader->depth];
    if (!take_symbol(reader, container->closer)) return fail_syntax(reader);
    if (!reader->out) return true;
    MemberList *members = reader->members;
    uint32_t count = members->count - container->first_member;
    members->count = container->first_member;
    if (count > 1)
        TRY(order_members(members->items + members->count, count, reader->out, reader->err));
    emit(reader, &container->closer, 1);
    return true;
}

// Reads a scalar, or only the opening bracket of a container.
static inline ALWAYS_INLINE bool start_value(Reader *reader) {
    size_t length;
    cursor_take(&reader->text, is_json_space);
    if (cursor_accept(&reader->text, '"')) return read_string(reader, &length);
    switch (cursor_peek(&reader->text, 0)) {
    case '{': return open_container(reader, '}');
    case '[': return open_container(reader, ']');
    case 't': return read_word(reader, "true");
    case 'f': return read_word(reader, "false");
    case 'n': return read_word(reader, "null");
    default: return read_number(reader);
    }
}

static inline ALWAYS_INLINE bool read_document(Reader *reader) {
    for (size_t values = 0;; values++) {
        if (reader->out) TRY(cancel_check_at(values, reader->err));
        unsigned outer_depth = reader->depth;
        TRY(start_value(reader));
        cursor_take(&reader->text, is_json_space);
        bool has_opened = reader->depth > outer_depth;
        if (has_opened && cursor_peek(&reader->text, 0) == reader->open[outer_depth].closer) {
            TRY(close_container(reader));
            has_opened = false;
        }
        if (!has_opened) {
            while (reader->depth > 0 && !take_symbol(reader, ','))
                TRY(close_container(reader));
            if (reader->depth == 0) break;
            emit(reader, ", ", 2);
        }
        TRY(start_item(reader));
    }
    cursor_take(&reader->text, is_json_space);
    return cursor_done(&reader->text) || fail_syntax(reader);
}

bool json_validate(const char *text, size_t length, Error *err) {
    Container open[JSON_MAX_DEPTH];
    return read_document(&(Reader){.text = {text, text + length}, .open = open, .err = err});
}

bool jsonb_append(const char *text, size_t length, Buffer *out, Error *err) {
    Container open[JSON_MAX_DEPTH];
    Member few[FEW_MEMBERS];
    MemberList members = {.items = few, .capacity = FEW_MEMBERS};
    Reader reader = {
        .text = {text, text + length}, .out = out, .members = &members, .open = open, .err = err};
    return read_document(&reader) && buffer_check(out, err);
}
