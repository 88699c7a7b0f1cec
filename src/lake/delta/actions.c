// A log may name a million files, so their actions are read in one pass without building a tree.
#include "lake/delta/actions.h"

#include "base/utf8.h"
#include "io/paths.h"
#include "lake/delta/paths.h"
#include "lake/document.h"
#include "parquet/bytes.h"
#include "vector/json/json.h"

bool cursor_keep(TextCursor *text, Arena *arena, Error *err) {
    size_t length = cursor_left(text);
    char *copy = NULL;
    if (length > 0) {
        TRY(copy = arena_bytes(arena, length, err));
        memcpy(copy, text->at, length);
    }
    *text = copy ? (TextCursor){copy, copy + length} : (TextCursor){0};
    return true;
}

bool file_action_keep(FileAction *action, Arena *arena, Error *err) {
    if (action->vector) {
        VectorDescriptor *vector = arena_copy(arena, action->vector, sizeof *vector, err);
        TRY(vector && arena_keep_text(arena, &vector->text, err));
        action->vector = vector;
    }
    return arena_keep_text(arena, &action->path, err) &&
           cursor_keep(&action->partition, arena, err) && cursor_keep(&action->stats, arena, err);
}

static bool is_object(TextCursor text) {
    Error ignored;
    return json_kind(text) == JSON_OBJECT && json_validate(text.at, cursor_left(&text), &ignored);
}

// ---- Files

// Some writers' checkpoints have a vector of empty fields where they mean none.
static bool read_vector(TextCursor json, Arena *arena, const VectorDescriptor **out, Error *err) {
    if (cursor_done(&json) || json_kind(json) == JSON_NULL) return true;
    Document document = {arena, err};
    Node node;
    const char *storage = "";
    VectorDescriptor vector = {0};
    TRY(document_parse(json.at, cursor_left(&json), arena, &node, err));
    TRY(document_text(&document, &node, "storageType", OPTIONAL, &storage));
    TRY(document_text(&document, &node, "pathOrInlineDv", *storage ? REQUIRED : OPTIONAL,
                      &vector.text));
    if (node.kind == JSON_OBJECT && !*storage && (!vector.text || !*vector.text)) return true;
    if (strlen(storage) != 1 || !strchr("upi", *storage))
        return DAMAGED(err, "a deletion vector has the unknown storage type \"%s\"", storage);
    vector.storage = *storage;
    TRY(document_int(&document, &node, "offset", OPTIONAL, &vector.offset));
    TRY(document_int(&document, &node, "sizeInBytes", REQUIRED, &vector.bytes));
    TRY(document_long(&document, &node, "cardinality", REQUIRED, &vector.deleted_rows));
    if (vector.offset < 0 || vector.bytes < 0 || vector.deleted_rows < 0)
        return DAMAGED(err, "a deletion vector has a negative offset, size or cardinality");
    return (*out = arena_copy(arena, &vector, sizeof vector, err)) != NULL;
}

bool actions_add_file(const ActionReader *reader, const FileActionText *text, Error *err) {
    if (cursor_done(&text->path)) return DAMAGED(err, "a file has no path");
    const char *path = arena_text(reader->scratch, text->path.at, cursor_left(&text->path), err);
    FileAction action = {.is_removal = text->is_removal};
    TRY(path && delta_path_read(reader->root, path, reader->scratch, &action.path, err));
    TRY(read_vector(text->vector, reader->scratch, &action.vector, err));
    if (!text->is_removal) {
        if (text->bytes < 0) return DAMAGED(err, "file \"%s\" has no valid size", path);
        action.bytes = (uint64_t)text->bytes;
        action.partition = text->partition;
        // Statistics only spare work, so a table can do without those that make no sense.
        if (is_object(text->stats)) action.stats = cursor_trim(text->stats);
    }
    return file_action_keep(&action, reader->texts, err) &&
           ARRAY_PUSH(reader->arena, &reader->out->files, action, err);
}

static bool is_named(TextCursor name, const char *wanted) {
    return cursor_equal(name, cursor_over(wanted));
}

static bool read_string(TextCursor json, Arena *arena, TextCursor *out, Error *err) {
    if (json_kind(json) != JSON_STRING || json_unquote(json, arena, out, err)) return true;
    *out = (TextCursor){0}; // It holds what no text can.
    return !error_is(err, SQLSTATE_OUT_OF_MEMORY);
}

static bool read_file(const ActionReader *reader, TextCursor json, bool is_removal, Error *err) {
    FileActionText text = {.bytes = -1, .is_removal = is_removal};
    for (JsonItems items = json_items(json); json_next(&items);) {
        TextCursor name = json_contents(items.key);
        if (is_named(name, "path"))
            TRY(read_string(items.value, reader->scratch, &text.path, err));
        else if (is_named(name, "stats") && !is_removal)
            TRY(read_string(items.value, reader->scratch, &text.stats, err));
        else if (is_named(name, "partitionValues"))
            text.partition = items.value;
        else if (is_named(name, "deletionVector"))
            text.vector = items.value;
        else if (is_named(name, "size") && !node_integer(&(Node){.text = items.value}, &text.bytes))
            text.bytes = -1;
    }
    return actions_add_file(reader, &text, err);
}

// ---- The other actions

// They all lie in one folder, whatever the path says, and so move with the table.
static bool read_sidecar(const ActionReader *reader, TextCursor json, Error *err) {
    Document document = {reader->scratch, err};
    Node node;
    const char *path;
    int64_t bytes;
    TRY(document_parse(json.at, cursor_left(&json), reader->scratch, &node, err));
    TRY(document_text(&document, &node, "path", REQUIRED, &path));
    TRY(document_long(&document, &node, "sizeInBytes", REQUIRED, &bytes));
    if (bytes < 0) return DAMAGED(err, "sidecar \"%s\" has no valid size", path);
    TRY(delta_path_read(reader->root, path, reader->scratch, &path, err));
    Sidecar sidecar = {path_last_name(path), (uint64_t)bytes};
    return arena_keep_text(reader->arena, &sidecar.name, err) &&
           ARRAY_PUSH(reader->arena, &reader->out->sidecars, sidecar, err);
}

bool actions_read_one(const ActionReader *reader, TextCursor name, TextCursor json, Error *err) {
    if (json_kind(json) == JSON_NULL) return true;
    bool is_removal = is_named(name, "remove");
    if (is_removal || is_named(name, "add")) return read_file(reader, json, is_removal, err);
    if (is_named(name, "sidecar")) return read_sidecar(reader, json, err);
    bool is_protocol = is_named(name, "protocol");
    if (!is_protocol && !is_named(name, "metaData")) return true;
    TRY(cursor_keep(&json, reader->arena, err));
    *(is_protocol ? &reader->out->protocol : &reader->out->metadata) = json;
    return true;
}

// ---- Lines

bool delta_take_line(TextCursor *text, TextCursor *out, Error *err) {
    cursor_skip_spaces(text);
    *out = *text;
    if (cursor_done(text)) return true;
    const char *end = memchr(text->at, '\n', cursor_left(text));
    out->end = text->at = end ? end : text->end;
    *out = cursor_trim(*out);
    if (utf8_is_valid(out->at, cursor_left(out)) && is_object(*out)) return true;
    return DAMAGED(err, "a line is not a JSON object in UTF-8");
}

bool actions_read_lines(const ActionReader *reader, TextCursor text, Error *err) {
    for (TextCursor line;; arena_reset(reader->scratch)) {
        TRY(workers_check(reader->workers, err) && delta_take_line(&text, &line, err));
        if (cursor_done(&line)) return true;
        for (JsonItems items = json_items(line); json_next(&items);)
            TRY(actions_read_one(reader, json_contents(items.key), items.value, err));
    }
}
