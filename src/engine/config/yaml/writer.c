#include "engine/config/yaml/writer.h"

#include <yaml.h>

YamlNode *yaml_tree_add(YamlNode *parent, const char *key, YamlKind kind, const char *text,
                        Arena *arena, Error *err) {
    YamlNode child = {.kind = kind, .key = key, .text = text};
    YamlNode *node = arena_copy(arena, &child, sizeof child, err);
    return node && ARRAY_PUSH(arena, &parent->children, node, err) ? node : NULL;
}

// ---- Writing a tree. libyaml numbers its nodes from 1, and gives 0 on failure.

static int add_text(yaml_document_t *document, const char *text) {
    return yaml_document_add_scalar(document, NULL, (const yaml_char_t *)text, -1,
                                    yaml_spells_null(text) ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
                                                           : YAML_ANY_SCALAR_STYLE);
}

static int add_node(yaml_document_t *document, const YamlNode *node) {
    if (node->kind == YAML_TEXT) return add_text(document, node->text);
    if (node->kind == YAML_NULL)
        return yaml_document_add_scalar(document, NULL, (const yaml_char_t *)"~", -1,
                                        YAML_PLAIN_SCALAR_STYLE);
    bool is_map = node->kind == YAML_MAP;
    int parent = is_map ? yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE)
                        : yaml_document_add_sequence(document, NULL, YAML_FLOW_SEQUENCE_STYLE);
    for (uint32_t i = 0; parent && i < node->children.count; i++) {
        const YamlNode *child = node->children.items[i];
        int value = add_node(document, child);
        int key = is_map ? add_text(document, child->key) : 1;
        if (!value || !key) return 0;
        if (!(is_map ? yaml_document_append_mapping_pair(document, parent, key, value)
                     : yaml_document_append_sequence_item(document, parent, value)))
            return 0;
    }
    return parent;
}

static int take_output(void *out, unsigned char *bytes, size_t count) {
    buffer_append(out, bytes, count);
    return 1;
}

static bool emit(yaml_emitter_t *emitter, const YamlNode *root) {
    yaml_document_t document;
    TRY(yaml_emitter_open(emitter) && yaml_document_initialize(&document, NULL, NULL, NULL, 1, 1));
    if (add_node(&document, root)) return yaml_emitter_dump(emitter, &document); // Which frees it.
    yaml_document_delete(&document);
    return false;
}

static bool write_tree(const YamlNode *root, Buffer *out, Error *err) {
    yaml_emitter_t emitter;
    bool ok = yaml_emitter_initialize(&emitter);
    if (ok) {
        yaml_emitter_set_output(&emitter, take_output, out);
        yaml_emitter_set_unicode(&emitter, 1);
        yaml_emitter_set_width(&emitter, -1);
        ok = emit(&emitter, root);
        yaml_emitter_delete(&emitter);
    }
    return ok || FAIL(err, SQLSTATE_OUT_OF_MEMORY, "out of memory");
}

// ---- Replacing a member

// The end of the text if it has no such line.
static const char *line_start(const char *text, uint32_t line) {
    for (; line > 1 && *text; text++)
        line -= *text == '\n';
    return text;
}

// Comments and empty lines at its end belong to what follows.
static const char *member_end(const char *start, const char *limit) {
    const char *end = start;
    for (const char *line = start; line < limit; line = line_start(line, 2))
        if (!strchr("#\r\n", *line)) end = line_start(line, 2);
    return end;
}

// `place` is the member's among those of `root`, or their number if it is new.
static bool splice(const char *text, const YamlNode *root, uint32_t place, YamlNode *member,
                   Buffer *out, Error *err) {
    YamlNode *const *members = root->children.items;
    uint32_t count = root->children.count;
    const char *start = line_start(text, place < count ? members[place]->line : UINT32_MAX);
    const char *limit = line_start(text, place + 1 < count ? members[place + 1]->line : UINT32_MAX);
    buffer_append(out, text, (size_t)(start - text));
    if (start > text && start[-1] != '\n') buffer_append_char(out, '\n');
    TRY(write_tree(&(YamlNode){.kind = YAML_MAP, .children = {&member, 1, 1}}, out, err));
    buffer_append_text(out, member_end(start, limit));
    return true;
}

static bool are_equal(const YamlNode *a, const YamlNode *b) {
    if (a->kind != b->kind || a->children.count != b->children.count) return false;
    if (a->key && strcmp(a->key, b->key) != 0) return false;
    for (uint32_t i = 0; i < a->children.count; i++)
        TRY(are_equal(a->children.items[i], b->children.items[i]));
    return a->kind != YAML_TEXT || strcmp(a->text, b->text) == 0;
}

// Splicing goes by lines alone, so what it gives is read again before it is believed.
bool yaml_replace_member(const char *text, const YamlNode *root, YamlNode *member, Arena *arena,
                         const char **out, Error *err) {
    YamlNode wanted = {.kind = YAML_MAP};
    uint32_t place = root->children.count;
    for (uint32_t i = 0; i < root->children.count; i++) {
        if (strcmp(root->children.items[i]->key, member->key) == 0) place = i;
        TRY(ARRAY_PUSH(arena, &wanted.children, place == i ? member : root->children.items[i],
                       err));
    }
    if (place == root->children.count) TRY(ARRAY_PUSH(arena, &wanted.children, member, err));

    Buffer result = buffer_new(arena);
    TRY(splice(text, root, place, member, &result, err) && (*out = buffer_text(&result, err)));
    YamlNode *read;
    if (yaml_tree_parse("", *out, result.length, arena, &read, err) && are_equal(&wanted, read))
        return true;
    result.length = 0;
    return write_tree(&wanted, &result, err) && (*out = buffer_text(&result, err));
}
