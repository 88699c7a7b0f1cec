// Builds the tree from libyaml's events. Its own loader would accept repeated keys and nest
// without limit.
#include "engine/config/yaml/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <yaml.h>

#include "base/buffer.h"

#define MAX_FILE_BYTES MIB
enum { MAX_DEPTH = 16, MAX_ANCHORS = 256, MAX_NODES = 100000 };

typedef struct Anchor {
    const char *name;
    const YamlNode *node;
} Anchor;

typedef struct Reader {
    const char *file;
    Buffer contents;
    Arena *arena;
    yaml_parser_t parser;
    yaml_event_t event; // The current one.
    ARRAY(Anchor) anchors;
    uint32_t node_count;
} Reader;

#define FAIL_ON_LINE(reader, line, err, format, ...)                                               \
    FAIL(err, SQLSTATE_CONFIG_FILE_ERROR, "%s:%u: " format, (reader)->file, line, ##__VA_ARGS__)

static bool read_contents(Reader *reader, int descriptor, Error *err) {
    while (reader->contents.length <= MAX_FILE_BYTES) {
        char *room = buffer_room(&reader->contents, POOL_PAGE_BYTES);
        if (!room) return buffer_check(&reader->contents, err);
        ssize_t count = read(descriptor, room, POOL_PAGE_BYTES);
        if (count == 0) return true;
        if (count < 0)
            return FAIL(err, SQLSTATE_IO_ERROR, "could not read \"%s\": %s", reader->file,
                        strerror(errno));
        reader->contents.length += (size_t)count;
    }
    return true; // Enough to be refused.
}

static bool read_file(Reader *reader, Error *err) {
    int descriptor = open(reader->file, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return FAIL(err, SQLSTATE_UNDEFINED_FILE, "could not open \"%s\": %s", reader->file,
                    strerror(errno));
    bool ok = read_contents(reader, descriptor, err);
    close(descriptor);
    return ok;
}

static uint32_t event_line(const Reader *reader) {
    return (uint32_t)reader->event.start_mark.line + 1;
}

static bool fail_on_syntax(const Reader *reader, Error *err) {
    const yaml_parser_t *parser = &reader->parser;
    uint32_t line = (uint32_t)parser->problem_mark.line + 1;
    if (parser->error == YAML_READER_ERROR) { // A fault in the encoding has only an offset.
        for (size_t i = 0; i < MIN(parser->problem_offset, reader->contents.length); i++)
            line += reader->contents.data[i] == '\n';
    }
    error_set(err, 0, SQLSTATE_CONFIG_FILE_ERROR, "%s:%u: invalid YAML: %s", reader->file, line,
              parser->problem ? parser->problem : "out of memory");
    size_t at = parser->problem_mark.index;
    if (parser->error == YAML_READER_ERROR)
        error_hint(err, "Save the file as UTF-8 text.");
    else if (at < reader->contents.length && reader->contents.data[at] == '\t')
        error_hint(err, "Indent with spaces, not tabs.");
    else if (parser->context)
        error_hint(err, "This happened %s that starts on line %zu.", parser->context,
                   parser->context_mark.line + 1);
    return false;
}

static bool advance(Reader *reader, Error *err) {
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) || fail_on_syntax(reader, err);
}

// A node that knows its place and is otherwise empty.
static YamlNode *add_child(Reader *reader, YamlNode *parent, const char *key, uint32_t line,
                           Error *err) {
    if (++reader->node_count > MAX_NODES) {
        error_set(err, 0, SQLSTATE_CONFIG_FILE_ERROR, "%s:%u: more than %d values", reader->file,
                  line, MAX_NODES);
        return NULL;
    }
    YamlNode *node = arena_alloc(reader->arena, sizeof *node, err);
    if (!node) return NULL;
    *node = (YamlNode){.line = line, .key = key, .path = parent->path};
    if (key)
        node->path = arena_format(reader->arena, err, "%.128s%s%.128s", parent->path,
                                  *parent->path ? "." : "", key);
    return node->path && ARRAY_PUSH(reader->arena, &parent->children, node, err) ? node : NULL;
}

static bool check_depth(const Reader *reader, const YamlNode *node, unsigned depth, Error *err) {
    return depth < MAX_DEPTH || FAIL_ON_LINE(reader, node->line, err, "nested too deeply");
}

static bool copy_value(Reader *reader, const YamlNode *source, YamlNode *target, unsigned depth,
                       Error *err) {
    TRY(check_depth(reader, target, depth, err));
    target->kind = source->kind;
    target->text = source->text;
    for (uint32_t i = 0; i < source->children.count; i++) {
        const YamlNode *child = source->children.items[i];
        YamlNode *copy = add_child(reader, target, child->key, child->line, err);
        TRY(copy && copy_value(reader, child, copy, depth + 1, err));
    }
    return true;
}

static bool read_alias(Reader *reader, YamlNode *node, unsigned depth, Error *err) {
    const char *name = (const char *)reader->event.data.alias.anchor;
    for (uint32_t i = reader->anchors.count; i-- > 0;) {
        const Anchor *anchor = &reader->anchors.items[i];
        if (strcmp(anchor->name, name) == 0)
            return copy_value(reader, anchor->node, node, depth, err);
    }
    // The name is left out, as it may be a password that starts with a star.
    return FAIL_ON_LINE(reader, event_line(reader), err, "\"%s\": there is no such anchor",
                        node->path);
}

static bool scalar_text(Reader *reader, const char **out, Error *err) {
    const char *text = (const char *)reader->event.data.scalar.value;
    size_t length = reader->event.data.scalar.length;
    if (strlen(text) != length)
        return FAIL_ON_LINE(reader, event_line(reader), err, "text cannot hold a NUL character");
    *out = arena_text(reader->arena, text, length, err);
    return *out != NULL;
}

bool yaml_spells_null(const char *text) {
    return !*text || strcmp(text, "~") == 0 || strcmp(text, "null") == 0;
}

static bool read_scalar(Reader *reader, YamlNode *node, Error *err) {
    TRY(scalar_text(reader, &node->text, err));
    bool is_plain = reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    node->kind = is_plain && yaml_spells_null(node->text) ? YAML_NULL : YAML_TEXT;
    return true;
}

static int compare_keys(const void *left, const void *right) {
    const YamlNode *a = *(const YamlNode *const *)left;
    const YamlNode *b = *(const YamlNode *const *)right;
    int order = strcmp(a->key, b->key);
    return order != 0 ? order : (a->line > b->line) - (a->line < b->line);
}

static bool check_keys_differ(Reader *reader, const YamlNode *map, Error *err) {
    size_t count = map->children.count;
    YamlNode **sorted = arena_copy(reader->arena, map->children.items, count * sizeof(void *), err);
    TRY(sorted);
    qsort(sorted, count, sizeof(void *), compare_keys);
    for (size_t i = 1; i < count; i++) {
        if (strcmp(sorted[i - 1]->key, sorted[i]->key) == 0)
            return FAIL_ON_LINE(reader, sorted[i]->line, err,
                                "duplicate key \"%s\", first given on line %u", sorted[i]->path,
                                sorted[i - 1]->line);
    }
    return true;
}

static bool read_value(Reader *reader, YamlNode *node, unsigned depth, Error *err);

static bool read_map(Reader *reader, YamlNode *map, unsigned depth, Error *err) {
    map->kind = YAML_MAP;
    for (;;) {
        TRY(advance(reader, err));
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            return check_keys_differ(reader, map, err);
        if (reader->event.type != YAML_SCALAR_EVENT)
            return FAIL_ON_LINE(reader, event_line(reader), err, "a key must be plain text");
        const char *key;
        TRY(scalar_text(reader, &key, err));
        YamlNode *child = add_child(reader, map, key, event_line(reader), err);
        TRY(child && advance(reader, err) && read_value(reader, child, depth + 1, err));
        // Templates and serialisers spell an unset key so. An empty value is more likely a slip.
        if (child->kind == YAML_NULL && *child->text) map->children.count--;
    }
}

static bool read_list(Reader *reader, YamlNode *list, unsigned depth, Error *err) {
    list->kind = YAML_LIST;
    for (;;) {
        TRY(advance(reader, err));
        if (reader->event.type == YAML_SEQUENCE_END_EVENT) return true;
        YamlNode *child = add_child(reader, list, NULL, event_line(reader), err);
        TRY(child && read_value(reader, child, depth + 1, err));
    }
}

static const char *event_anchor(const yaml_event_t *event) {
    switch (event->type) {
    case YAML_SCALAR_EVENT: return (const char *)event->data.scalar.anchor;
    case YAML_SEQUENCE_START_EVENT: return (const char *)event->data.sequence_start.anchor;
    case YAML_MAPPING_START_EVENT: return (const char *)event->data.mapping_start.anchor;
    default: return NULL;
    }
}

static bool read_unanchored(Reader *reader, YamlNode *node, unsigned depth, Error *err) {
    TRY(check_depth(reader, node, depth, err));
    switch (reader->event.type) {
    case YAML_ALIAS_EVENT: return read_alias(reader, node, depth, err);
    case YAML_SEQUENCE_START_EVENT: return read_list(reader, node, depth, err);
    case YAML_MAPPING_START_EVENT: return read_map(reader, node, depth, err);
    default: return read_scalar(reader, node, err);
    }
}

// Reads from the value's first event, which is current, to its last.
static bool read_value(Reader *reader, YamlNode *node, unsigned depth, Error *err) {
    const char *name = event_anchor(&reader->event);
    if (!name) return read_unanchored(reader, node, depth, err);

    if (reader->anchors.count >= MAX_ANCHORS)
        return FAIL_ON_LINE(reader, node->line, err, "more than %d anchors", MAX_ANCHORS);
    Anchor anchor = {.name = arena_text(reader->arena, name, strlen(name), err), .node = node};
    TRY(anchor.name && read_unanchored(reader, node, depth, err));
    // Only now, so that no value can contain itself.
    return ARRAY_PUSH(reader->arena, &reader->anchors, anchor, err);
}

static bool read_stream(Reader *reader, YamlNode *root, Error *err) {
    for (;;) {
        TRY(advance(reader, err));
        if (reader->event.type == YAML_STREAM_END_EVENT) return true;
        if (reader->event.type != YAML_DOCUMENT_START_EVENT) continue;

        YamlNode document = {.line = event_line(reader), .path = ""};
        TRY(advance(reader, err) && read_value(reader, &document, 0, err));
        if (document.kind == YAML_NULL) continue;
        if (root->kind != YAML_NULL)
            return FAIL_ON_LINE(reader, document.line, err, "a second YAML document starts here");
        *root = document;
    }
}

bool yaml_tree_read(const char *file, Arena *arena, YamlNode **out, Error *err) {
    Reader reader = {.file = file, .contents = buffer_new(arena), .arena = arena};
    return read_file(&reader, err) &&
           yaml_tree_parse(file, reader.contents.data, reader.contents.length, arena, out, err);
}

bool yaml_tree_parse(const char *file, const char *text, size_t length, Arena *arena,
                     YamlNode **out, Error *err) {
    if (length > MAX_FILE_BYTES)
        return FAIL(err, SQLSTATE_CONFIG_FILE_ERROR, "%s: a configuration may be at most 1 MiB",
                    file);
    Reader reader = {
        .file = file, .contents = {.data = (char *)text, .length = length}, .arena = arena};
    *out = arena_alloc(arena, sizeof **out, err);
    TRY(*out);
    **out = (YamlNode){.line = 1, .path = ""};

    if (!yaml_parser_initialize(&reader.parser))
        return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "out of memory");
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)reader.contents.data,
                                 reader.contents.length);
    bool ok = read_stream(&reader, *out, err);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return ok;
}

const YamlNode *yaml_tree_find(const YamlNode *map, const char *key) {
    if (map->kind != YAML_MAP) return NULL;
    for (uint32_t i = 0; i < map->children.count; i++)
        if (strcmp(map->children.items[i]->key, key) == 0) return map->children.items[i];
    return NULL;
}
