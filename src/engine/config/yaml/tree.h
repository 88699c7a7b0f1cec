// A YAML file as a tree whose nodes know their line and their key, for messages.
// Ownership: `arena` holds the tree.
#pragma once

#include "base/array.h"

typedef enum YamlKind { YAML_NULL, YAML_TEXT, YAML_LIST, YAML_MAP } YamlKind;

typedef struct YamlNode {
    YamlKind kind;
    uint32_t line;    // Of the key, where there is one. Counted from 1.
    const char *key;  // In the enclosing map, or NULL.
    const char *path; // The keys from the root down, as in "server.bind".
    const char *text;
    ARRAY(struct YamlNode *) children; // In the file's order. No key occurs twice.
} YamlNode;

// Errors begin with "FILE:LINE: ". A file with no document gives a YAML_NULL node.
MUST_USE bool yaml_tree_read(const char *file, Arena *arena, YamlNode **out, Error *err);

// The same, for text that `file` holds or will hold.
MUST_USE bool yaml_tree_parse(const char *file, const char *text, size_t length, Arena *arena,
                              YamlNode **out, Error *err);

// Whether the text needs quotes to be text.
bool yaml_spells_null(const char *text);

// NULL if the map has no such key.
const YamlNode *yaml_tree_find(const YamlNode *map, const char *key);
