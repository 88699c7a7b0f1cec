#include "vector/json/scan.h"

const char *json_kind_name(JsonKind kind) {
    static const char *const names[] = {"null", "string", "number", "boolean", "array", "object"};
    return names[kind];
}

// ---- Skipping. Each function starts at the first byte of a value and gives the end of it.

static inline const char *skip_string(const char *at, const char *end) {
    for (at++; (at = json_find_special(at, end)) < end; at += MIN(2, end - at))
        if (*at == '"') return at + 1;
    return end;
}

static const char *skip_container(const char *at, const char *end) {
    static const int8_t depth_change[256] = {['['] = 1, ['{'] = 1, [']'] = -1, ['}'] = -1};
    int64_t depth = 0;
    do {
        if (*at == '"')
            at = skip_string(at, end);
        else
            depth += depth_change[(uint8_t)*at++];
    } while (depth > 0 && at < end);
    return at;
}

static inline const char *skip_value(const char *at, const char *end) {
    if (*at == '"') return skip_string(at, end);
    if (*at == '[' || *at == '{') return skip_container(at, end);
    do {
        at++;
    } while (at < end && *at != ',' && *at > ' ');
    return at;
}

// ---- Arrays and objects

JsonItems json_items(TextCursor container) {
    JsonItems items = {.has_keys = json_kind(container) == JSON_OBJECT};
    if (!json_is_scalar(container)) items.rest = json_contents(container);
    return items;
}

static inline bool is_separator(char character) {
    return (uint8_t)character <= ' ' || character == ',' || character == ':';
}

static inline ALWAYS_INLINE bool take_value(TextCursor *rest, TextCursor *out) {
    cursor_take(rest, is_separator);
    if (cursor_done(rest)) return false;
    out->at = rest->at;
    out->end = rest->at = skip_value(rest->at, rest->end);
    return true;
}

static inline ALWAYS_INLINE bool next_item(JsonItems *items) {
    if (items->has_keys && !take_value(&items->rest, &items->key)) return false;
    return take_value(&items->rest, &items->value);
}

bool json_next(JsonItems *items) {
    return next_item(items);
}

uint32_t json_count(TextCursor container) {
    uint32_t count = 0;
    for (JsonItems items = json_items(container); next_item(&items);)
        count++;
    return count;
}

bool json_element(TextCursor array, int64_t index, TextCursor *out) {
    if (json_kind(array) != JSON_ARRAY) return false;
    if (index < 0) index += json_count(array);
    for (JsonItems items = json_items(array); index >= 0 && next_item(&items); index--) {
        if (index > 0) continue;
        *out = items.value;
        return true;
    }
    return false;
}

// Settles most comparisons without a call: an escape is longer than what it stands for.
static inline bool may_be_key(TextCursor string, TextCursor key) {
    assert(string.at);
    if (cursor_left(&string) < cursor_left(&key) + 2) return false;
    return cursor_done(&key) || string.at[1] == key.at[0] || string.at[1] == '\\';
}

bool json_member(TextCursor object, TextCursor key, bool first_wins, TextCursor *out) {
    if (json_kind(object) != JSON_OBJECT) return false;
    bool found = false;
    for (JsonItems items = json_items(object); next_item(&items);) {
        if (!may_be_key(items.key, key) || !json_is_text(items.key, key)) continue;
        *out = items.value;
        found = true;
        if (first_wins) break;
    }
    return found;
}

// ---- Compact text. A json may be nested to any depth, so this goes by tokens and does not
// recurse.

static inline bool is_closer(char character) {
    return character == ']' || character == '}';
}

static bool is_in_word(char character) {
    return !is_separator(character) && !is_closer(character);
}

static TextCursor take_token(TextCursor *rest) {
    cursor_take(rest, is_separator);
    const char *start = rest->at;
    char first = cursor_peek(rest, 0);
    if (first == '"')
        rest->at = skip_string(start, rest->end);
    else if (first == '[' || first == '{' || is_closer(first))
        rest->at++;
    else
        cursor_take(rest, is_in_word);
    return (TextCursor){start, rest->at};
}

bool json_compact(TextCursor value, bool strip_nulls, Buffer *out, Error *err) {
    bool follows_value = false;
    for (TextCursor token = take_token(&value); !cursor_done(&token); token = take_token(&value)) {
        cursor_skip_spaces(&value);
        bool is_key = cursor_accept(&value, ':');
        TextCursor ahead = value;
        if (is_key && strip_nulls && json_kind(take_token(&ahead)) == JSON_NULL) {
            value = ahead;
            continue;
        }
        if (follows_value && !is_closer(*token.at)) buffer_append_char(out, ',');
        follows_value = !is_key && json_is_scalar(token);
        if (json_kind(token) == JSON_STRING) {
            TRY(json_unquote(token, out->arena, &token, err));
            json_quote(token, out);
        } else {
            buffer_append_cursor(out, token);
        }
        if (is_key) buffer_append_char(out, ':');
    }
    return true;
}

// ---- Numbers

JsonbNumber jsonb_number(TextCursor number) {
    JsonbNumber parts = {.sign = cursor_accept(&number, '-') ? -1 : 1};
    cursor_accept(&number, '0');
    parts.whole = cursor_take(&number, ascii_is_digit);
    cursor_accept(&number, '.');
    while (!cursor_done(&number) && number.end[-1] == '0')
        number.end--;
    parts.fraction = number;
    if (cursor_done(&parts.whole) && cursor_done(&parts.fraction)) parts.sign = 0;
    return parts;
}

static int compare_lengths(TextCursor a, TextCursor b) {
    return (cursor_left(&a) > cursor_left(&b)) - (cursor_left(&a) < cursor_left(&b));
}

int jsonb_compare_numbers(TextCursor a, TextCursor b) {
    JsonbNumber x = jsonb_number(a), y = jsonb_number(b);
    if (x.sign != y.sign) return x.sign - y.sign;
    size_t shared_places = MIN(cursor_left(&x.fraction), cursor_left(&y.fraction));
    int order = compare_lengths(x.whole, y.whole);
    if (order == 0) order = memcmp(x.whole.at, y.whole.at, cursor_left(&x.whole));
    if (order == 0) order = memcmp(x.fraction.at, y.fraction.at, shared_places);
    if (order == 0) order = compare_lengths(x.fraction, y.fraction);
    return x.sign * ((order > 0) - (order < 0));
}
