// Makes and writes the trees of tree.h.
#pragma once

#include "base/buffer.h"
#include "engine/config/yaml/tree.h"

// Appends a child to a map, or to a list if `key` is NULL. NULL on failure.
MUST_USE YamlNode *yaml_tree_add(YamlNode *parent, const char *key, YamlKind kind, const char *text,
                                 Arena *arena, Error *err);

// Gives the text of a document, `root`, with `member` in place of the one that has its key. The
// rest stays as it is written, comments and all, wherever the document has a line for each member.
MUST_USE bool yaml_replace_member(const char *text, const YamlNode *root, YamlNode *member,
                                  Arena *arena, const char **out, Error *err);
