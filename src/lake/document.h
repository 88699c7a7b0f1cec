// JSON metadata as a tree, with getters that fail with XX001 and the member's name.
// Ownership: the tree borrows the text. Threads: one at a time.
#pragma once

#include "vector/json/scan.h"

typedef struct Node {
    TextCursor key; // Quoted. Only a member of an object has one.
    TextCursor text;
    JsonKind kind;
    uint32_t count;
    const struct Node *items; // Of an array or an object.
} Node;

typedef struct Document {
    Arena *arena; // For the text that the getters give.
    Error *err;
} Document;

MUST_USE bool document_parse(const char *text, size_t length, Arena *arena, Node *out, Error *err);

// Gives XX001 to an error that metadata has caused, and returns false.
bool document_fail_as_damage(Error *err);

// NULL if `object` is NULL or no object, or the member is absent or null.
const Node *node_member(const Node *object, const char *key);

bool node_is_text(const Node *node, const char *text);
MUST_USE bool node_integer(const Node *node, int64_t *out);

// What a quoted string stands for, ending with a NUL.
MUST_USE bool document_unquote(const Document *document, TextCursor string, const char **out);

typedef enum Presence { OPTIONAL, REQUIRED } Presence;

// These leave `*out` as it is if an optional member is absent.
MUST_USE bool document_text(const Document *document, const Node *object, const char *key,
                            Presence presence, const char **out);
MUST_USE bool document_long(const Document *document, const Node *object, const char *key,
                            Presence presence, int64_t *out);
MUST_USE bool document_int(const Document *document, const Node *object, const char *key,
                           Presence presence, int32_t *out);

// An optional array that is absent is empty.
MUST_USE bool document_array(const Document *document, const Node *object, const char *key,
                             Presence presence, const Node **out);

// Appends `text` as a JSON string.
static inline void document_quote(const char *text, Buffer *out) {
    json_quote(cursor_over(text), out);
}

// Appends a comma, unless an array or an object has just been opened.
static inline void document_separate(Buffer *out) {
    if (out->length > 0 && !strchr("[{", out->data[out->length - 1])) buffer_append_char(out, ',');
}
