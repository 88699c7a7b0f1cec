// Reads _pivot_manifest.json. Members that tarn does not know are passed over.
#include "catalog/foreign/pivot.h"
#include "lake/document.h"

typedef struct Manifest {
    Document document; // Its texts are kept.
    const Node *locations;
    TableFormat format;
} Manifest;

// The revisions that do not record it know only Delta.
static bool read_format(Manifest *manifest, const Node *root) {
    const char *name = "delta";
    TRY(document_text(&manifest->document, root, "table_format", OPTIONAL, &name));
    bool is_iceberg = strcmp(name, "iceberg") == 0;
    manifest->format = is_iceberg ? TABLE_FORMAT_ICEBERG : TABLE_FORMAT_DELTA;
    return is_iceberg || strcmp(name, "delta") == 0 || strcmp(name, "deltalake") == 0 ||
           FAIL(manifest->document.err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                "the table format \"%s\" is not supported", name);
}

static bool read_map(const Manifest *manifest, const Node *object, const char *key,
                     const Node **out) {
    static const Node empty = {.kind = JSON_OBJECT};
    *out = node_member(object, key);
    if (!*out) *out = &empty;
    return (*out)->kind == JSON_OBJECT || FAIL(manifest->document.err, SQLSTATE_DATA_CORRUPTED,
                                               "\"%s\" is not a JSON object", key);
}

// The table has no folder if the manifest gives none, which is an error only once it is read.
static bool read_table(const Manifest *manifest, const Node *member, KeptEntry *out) {
    const Document *document = &manifest->document;
    *out = (KeptEntry){.format = manifest->format};
    TRY(document_unquote(document, member->key, &out->name));
    if (member->kind != JSON_STRING)
        return FAIL(document->err, SQLSTATE_DATA_CORRUPTED, "table \"%s\" has no id", out->name);
    TRY(document_unquote(document, member->text, &out->key));
    return document_text(document, manifest->locations, out->key, OPTIONAL, &out->folder);
}

static bool read_schema(const Manifest *manifest, const Node *node, KeptEntry *out) {
    const Document *document = &manifest->document;
    KeptListing *contents = arena_alloc(document->arena, sizeof *contents, document->err);
    const Node *tables;
    *out = (KeptEntry){.contents = contents};
    TRY(contents && document_text(document, node, "name", REQUIRED, &out->name));
    out->key = out->name;
    TRY(read_map(manifest, node, "table_ids", &tables));
    for (uint32_t i = 0; i < tables->count; i++) {
        KeptEntry table;
        TRY(read_table(manifest, &tables->items[i], &table));
        TRY(ARRAY_PUSH(document->arena, &contents->tables, table, document->err));
    }
    return true;
}

static bool add_folder(const Document *document, const Node *location, KeptListing *out) {
    if (!location || location->kind != JSON_STRING) return true;
    const char *path;
    TRY(document_unquote(document, location->text, &path));
    const char *name = arena_text(document->arena, path, strcspn(path, "/"), document->err);
    return name && ARRAY_PUSH(document->arena, &out->folders, name, document->err);
}

static bool read_manifest(Manifest *manifest, const Node *root, KeptListing *out) {
    const Document *document = &manifest->document;
    const Node *schemas, *dropped;
    TRY(document_long(document, root, "version", REQUIRED, &(int64_t){0}));
    TRY(read_format(manifest, root));
    TRY(read_map(manifest, root, "table_locations", &manifest->locations));
    TRY(document_array(document, root, "schemas", OPTIONAL, &schemas));
    TRY(document_array(document, root, "dropped_tables", OPTIONAL, &dropped));
    for (uint32_t i = 0; i < schemas->count; i++) {
        KeptEntry schema;
        TRY(read_schema(manifest, &schemas->items[i], &schema));
        TRY(ARRAY_PUSH(document->arena, &out->schemas, schema, document->err));
    }
    for (uint32_t i = 0; i < manifest->locations->count; i++)
        TRY(add_folder(document, &manifest->locations->items[i], out));
    for (uint32_t i = 0; i < dropped->count; i++)
        TRY(add_folder(document, node_member(&dropped->items[i], "location"), out));
    return true;
}

bool pivot_read_manifest(const char *text, size_t length, Arena *scratch, Arena *arena,
                         KeptListing *out, TableFormat *format, Error *err) {
    Manifest manifest = {.document = {arena, err}};
    Node root;
    TRY(document_parse(text, length, scratch, &root, err) && read_manifest(&manifest, &root, out));
    *format = manifest.format;
    return true;
}
