// An entry is one JSON document. It opens in a fixed way, with the format's number and then a
// checksum of all that follows, so that both can be checked before anything else is believed.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/c_string.h"
#include "catalog/log/snapshot.h"
#include "lake/document.h"

#define FORMAT_START "{\"format\":"
#define DAMAGE(err, ...) FAIL(err, SQLSTATE_DATA_CORRUPTED, __VA_ARGS__)

typedef struct Member {
    const char *key;
    size_t offset;
} Member;

// An object's members are left out where they are 0 or NULL.
static const Member number_members[] = {
    {"id", offsetof(StoredObject, id)},
    {"schema", offsetof(StoredObject, schema_id)},
    {"owner", offsetof(StoredObject, owner_id)},
    {"metadata-number", offsetof(StoredObject, metadata_number)},
    {"defined-at", offsetof(StoredObject, defined_at)},
    {"written-at", offsetof(StoredObject, written_at)},
    {"relied-at", offsetof(StoredObject, relied_at)},
};

static const Member text_members[] = {
    {"name", offsetof(StoredObject, name)},     {"comment", offsetof(StoredObject, comment)},
    {"text", offsetof(StoredObject, text)},     {"statistics", offsetof(StoredObject, statistics)},
    {"folder", offsetof(StoredObject, folder)}, {"metadata", offsetof(StoredObject, metadata)},
};

const char *object_kind_name(ObjectKind kind) {
    static const char *const names[] = {
        [OBJECT_SCHEMA] = "schema", [OBJECT_TABLE] = "table", [OBJECT_VIEW] = "view"};
    return names[kind];
}

typedef struct Opening {
    char text[64];
    size_t length;
} Opening;

// Its length does not depend on the body.
static Opening opening_for(const char *body, size_t length) {
    Opening opening;
    opening.length = (size_t)snprintf(opening.text, sizeof opening.text,
                                      FORMAT_START "%d,\"checksum\":\"%016" PRIx64 "\",",
                                      STORAGE_FORMAT, (uint64_t)XXH64(body, length, 0));
    return opening;
}

// ---- Writing

static void write_grants(Grants grants, Buffer *out) {
    buffer_append_text(out, ",\"grants\":[");
    for (uint32_t i = 0; i < grants.count; i++) {
        const Grant *grant = &grants.items[i];
        document_separate(out);
        buffer_format(out, "{\"to\":%" PRId64 ",\"privileges\":\"", grant->grantee);
        privileges_write(grant->privileges, out);
        buffer_append_char(out, '"');
        if (grant->maker) buffer_format(out, ",\"maker\":%" PRId64, grant->maker);
        if (grant->files) {
            buffer_append_text(out, ",\"files\":");
            document_quote(grant->files, out);
        }
        buffer_append_char(out, '}');
    }
    buffer_append_char(out, ']');
}

// Everybody may use the first schema unless its entry says otherwise, so an empty list counts.
static void write_object(const StoredObject *object, Buffer *out) {
    const char *fields = (const char *)object;
    document_separate(out);
    buffer_format(out, "\n{\"kind\":\"%s\"", object_kind_name(object->kind));
    for (size_t i = 0; i < COUNT_OF(text_members); i++) {
        const char *text = *(const char *const *)(fields + text_members[i].offset);
        if (!text) continue;
        buffer_format(out, ",\"%s\":", text_members[i].key);
        document_quote(text, out);
    }
    for (size_t i = 0; i < COUNT_OF(number_members); i++) {
        int64_t number = *(const int64_t *)(fields + number_members[i].offset);
        if (number != 0) buffer_format(out, ",\"%s\":%" PRId64, number_members[i].key, number);
    }
    if (object->grants.count > 0 || object->id == FIRST_SCHEMA_ID)
        write_grants(object->grants, out);
    buffer_append_char(out, '}');
}

bool log_entry_encode(const LogEntry *entry, Arena *arena, StoredBytes *out, Error *err) {
    Buffer text = buffer_new(arena);
    Opening opening = opening_for("", 0);
    buffer_format(&text, "%s\"number\":%" PRId64, opening.text, entry->number);
    if (entry->writer) buffer_format(&text, ",\"writer\":%" PRId64, entry->writer);
    if (entry->horizon) buffer_format(&text, ",\"horizon\":%" PRId64, entry->horizon);
    buffer_append_text(&text, ",\"dropped\":[");
    for (uint32_t i = 0; i < entry->dropped.count; i++)
        buffer_format(&text, "%s%" PRId64, i ? "," : "", entry->dropped.items[i]);
    buffer_append_text(&text, "],\"objects\":[");
    for (uint32_t i = 0; i < entry->objects.count; i++)
        write_object(entry->objects.items[i], &text);
    buffer_append_text(&text, "]}\n");
    TRY(buffer_text(&text, err));
    opening = opening_for(text.data + opening.length, text.length - opening.length);
    memcpy(text.data, opening.text, opening.length);
    *out = (StoredBytes){text.data, text.length};
    return true;
}

// ---- Reading

static bool is_beneath(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return path && strncmp(path, folder, length) == 0 && path[length] == '/' && !strstr(path, "..");
}

static bool is_complete(const StoredObject *object) {
    if (object->id <= 0 || !object->name) return false;
    if ((object->kind == OBJECT_SCHEMA) != (object->schema_id == NO_SCHEMA)) return false;
    if (object->kind == OBJECT_VIEW) return object->text != NULL;
    return object->kind == OBJECT_SCHEMA ||
           (is_beneath(object->folder, TABLES_FOLDER) &&
            is_beneath(object->metadata, object->folder) && object->metadata_number > 0);
}

static bool read_grants(const Document *document, const Node *node, StoredObject *object) {
    if (object->id == FIRST_SCHEMA_ID && !node_member(node, "grants"))
        object->grants = snapshot_initial()->objects.items[0]->grants;
    const Node *list;
    TRY(document_array(document, node, "grants", OPTIONAL, &list));
    for (uint32_t i = 0; i < list->count; i++) {
        const Node *item = &list->items[i];
        Grant grant = {0};
        const char *letters;
        TRY(document_long(document, item, "to", REQUIRED, &grant.grantee));
        TRY(document_text(document, item, "privileges", REQUIRED, &letters));
        TRY(document_long(document, item, "maker", OPTIONAL, &grant.maker));
        TRY(document_text(document, item, "files", OPTIONAL, &grant.files));
        grant.privileges = privileges_read(letters);
        TRY(ARRAY_PUSH(document->arena, &object->grants, grant, document->err));
    }
    return true;
}

static bool read_object(const Document *document, const Node *node, StoredObject *object) {
    while (!node_is_text(node_member(node, "kind"), object_kind_name(object->kind)))
        if (object->kind++ == OBJECT_VIEW) return DAMAGE(document->err, "a kind is unknown");
    char *fields = (char *)object;
    for (size_t i = 0; i < COUNT_OF(text_members); i++)
        TRY(document_text(document, node, text_members[i].key, OPTIONAL,
                          (const char **)(fields + text_members[i].offset)));
    for (size_t i = 0; i < COUNT_OF(number_members); i++)
        TRY(document_long(document, node, number_members[i].key, OPTIONAL,
                          (int64_t *)(fields + number_members[i].offset)));
    TRY(read_grants(document, node, object));
    return is_complete(object) ||
           DAMAGE(document->err, "a %s is not valid", object_kind_name(object->kind));
}

static bool read_entry(const Document *document, const Node *root, int64_t number, LogEntry *out) {
    Arena *arena = document->arena;
    Error *err = document->err;
    const Node *dropped;
    const Node *objects;
    TRY(document_long(document, root, "number", REQUIRED, &out->number));
    if (out->number != number) return DAMAGE(err, "it holds entry %" PRId64, out->number);
    TRY(document_long(document, root, "writer", OPTIONAL, &out->writer));
    TRY(document_long(document, root, "horizon", OPTIONAL, &out->horizon));
    if (out->horizon < 0 || out->horizon >= number) return DAMAGE(err, "its horizon is not valid");
    TRY(document_array(document, root, "dropped", REQUIRED, &dropped));
    TRY(document_array(document, root, "objects", REQUIRED, &objects));
    for (uint32_t i = 0; i < dropped->count; i++) {
        int64_t id;
        if (!node_integer(&dropped->items[i], &id)) return DAMAGE(err, "an id is not valid");
        TRY(ARRAY_PUSH(arena, &out->dropped, id, err));
    }
    for (uint32_t i = 0; i < objects->count; i++) {
        StoredObject *object = arena_alloc(arena, sizeof *object, err);
        TRY(object && read_object(document, &objects->items[i], object));
        TRY(ARRAY_PUSH(arena, &out->objects, object, err));
    }
    return true;
}

static bool check_format(StoredBytes bytes, const char *path, Error *err) {
    if (!text_starts_with(bytes.data, FORMAT_START)) return true;
    long format = strtol(bytes.data + strlen(FORMAT_START), NULL, 10);
    if (format <= STORAGE_FORMAT) return true;
    error_set(err, 0, SQLSTATE_FEATURE_NOT_SUPPORTED,
              "cannot read \"%s\": its storage format is version %ld, and the newest that this "
              "tarn knows is %d",
              path, format, STORAGE_FORMAT);
    error_hint(err, "Use a newer tarn.");
    return false;
}

static bool check_sum(StoredBytes bytes, Error *err) {
    size_t skipped = opening_for("", 0).length;
    if (bytes.length < skipped) return DAMAGE(err, "it is too short");
    Opening opening = opening_for(bytes.data + skipped, bytes.length - skipped);
    return memcmp(opening.text, bytes.data, skipped) == 0 || DAMAGE(err, "its checksum is wrong");
}

bool log_entry_decode(StoredBytes bytes, const char *path, int64_t number, Arena *arena,
                      LogEntry *out, Error *err) {
    TRY(check_format(bytes, path, err));
    *out = (LogEntry){0};
    Arena scratch;
    arena_init(&scratch, arena->account);
    Node root;
    bool ok = check_sum(bytes, err) &&
              document_parse(bytes.data, bytes.length, &scratch, &root, err) &&
              read_entry(&(Document){arena, err}, &root, number, out);
    arena_release(&scratch);
    if (!ok) error_context(err, "catalog entry \"%s\" is damaged", path);
    return ok;
}
