#include "lake/document.h"

#include "base/transient.h"
#include "base/utf8.h"
#include "parquet/bytes.h"
#include "vector/json/json.h"

static bool build(Node *node, Arena *arena, Error *err) {
    node->kind = json_kind(node->text);
    if (json_is_scalar(node->text)) return true;
    node->count = json_count(node->text);
    Node *items = arena_array(arena, node->count, sizeof *items, err);
    TRY(node->items = items);
    JsonItems walk = json_items(node->text);
    for (uint32_t i = 0; i < node->count && json_next(&walk); i++) {
        items[i] = (Node){.key = walk.key, .text = walk.value};
        TRY(build(&items[i], arena, err));
    }
    return true;
}

bool document_fail_as_damage(Error *err) {
    TRY(!error_is_transient(err));
    memcpy(err->sqlstate, SQLSTATE_DATA_CORRUPTED, sizeof err->sqlstate);
    return false;
}

bool document_parse(const char *text, size_t length, Arena *arena, Node *out, Error *err) {
    if (!utf8_is_valid(text, length)) return DAMAGED(err, "its JSON is not valid UTF-8");
    if (!json_validate(text, length, err)) return document_fail_as_damage(err);
    *out = (Node){.text = cursor_trim((TextCursor){text, text + length})};
    return build(out, arena, err);
}

const Node *node_member(const Node *object, const char *key) {
    if (!object || object->kind != JSON_OBJECT) return NULL;
    TextCursor wanted = cursor_over(key);
    for (uint32_t i = 0; i < object->count; i++) {
        const Node *item = &object->items[i];
        if (cursor_equal(json_contents(item->key), wanted))
            return item->kind == JSON_NULL ? NULL : item;
    }
    return NULL;
}

bool node_is_text(const Node *node, const char *text) {
    return node && json_is_text(node->text, cursor_over(text));
}

// A snapshot's summary has its numbers in quotes.
bool node_integer(const Node *node, int64_t *out) {
    TRY(node);
    TextCursor digits = node->kind == JSON_STRING ? json_contents(node->text) : node->text;
    bool is_negative = cursor_peek(&digits, 0) == '-';
    digits.at += is_negative;
    TRY(!cursor_done(&digits));
    int64_t number = 0;
    for (; !cursor_done(&digits); digits.at++) {
        int digit = *digits.at - '0';
        TRY(ascii_is_digit(*digits.at) && !__builtin_mul_overflow(number, 10, &number) &&
            !__builtin_add_overflow(number, is_negative ? -digit : digit, &number));
    }
    *out = number;
    return true;
}

bool document_unquote(const Document *document, TextCursor string, const char **out) {
    TextCursor text = json_contents(string);
    if (memchr(text.at, '\\', cursor_left(&text)) &&
        !json_unquote(string, document->arena, &text, document->err))
        return document_fail_as_damage(document->err);
    *out = arena_text(document->arena, text.at, cursor_left(&text), document->err);
    return *out != NULL;
}

static bool find(const Document *document, const Node *object, const char *key, Presence presence,
                 JsonKind kind, const Node **out) {
    *out = node_member(object, key);
    if (!*out) return presence == OPTIONAL || DAMAGED(document->err, "\"%s\" is missing", key);
    return (*out)->kind == kind ||
           DAMAGED(document->err, "\"%s\" is not a JSON %s", key, json_kind_name(kind));
}

bool document_text(const Document *document, const Node *object, const char *key, Presence presence,
                   const char **out) {
    const Node *node;
    TRY(find(document, object, key, presence, JSON_STRING, &node));
    return !node || document_unquote(document, node->text, out);
}

bool document_long(const Document *document, const Node *object, const char *key, Presence presence,
                   int64_t *out) {
    const Node *node;
    TRY(find(document, object, key, presence, JSON_NUMBER, &node));
    return !node || node_integer(node, out) ||
           DAMAGED(document->err, "\"%s\" is not a 64-bit integer", key);
}

bool document_int(const Document *document, const Node *object, const char *key, Presence presence,
                  int32_t *out) {
    int64_t number = *out;
    TRY(document_long(document, object, key, presence, &number));
    *out = (int32_t)number;
    return *out == number || DAMAGED(document->err, "\"%s\" is not a 32-bit integer", key);
}

bool document_array(const Document *document, const Node *object, const char *key,
                    Presence presence, const Node **out) {
    static const Node empty = {.kind = JSON_ARRAY};
    TRY(find(document, object, key, presence, JSON_ARRAY, out));
    if (!*out) *out = &empty;
    return true;
}
