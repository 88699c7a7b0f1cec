// A namespace's key is its percent-encoded name, and a table's is its path after `/namespaces/`.
#include "catalog/foreign/rest.h"

#include <strings.h>

#include "catalog/foreign/rest_storage.h"
#include "io/remote/http.h"
#include "io/remote/url.h"
#include "lake/path_set.h"

// Far beyond what catalogs allow, so that a faulty one cannot lead on for ever.
enum { MAX_NAMESPACE_DEPTH = 32 };

typedef struct RestKeeper {
    Keeper keeper;
    RestClient *client;
} RestKeeper;

// ---- Listing

typedef struct Lister {
    RestClient *client;
    const RestSetup *setup;
    const IoContext *io;
    const KeptEntry *schema; // NULL for the catalog itself.
    Document kept, scratch;
    PathSet keys; // Pages may overlap if the catalog changes between them.
    int status;   // Of the last reply.
    KeptListing *out;
    Error *err;
} Lister;

typedef bool ItemReader(Lister *lister, const Node *item);

static bool add_entry(Lister *lister, KeptEntries *entries, KeptEntry entry) {
    Arena *arena = lister->kept.arena;
    if (path_set_has(&lister->keys, entry.key)) return true;
    return path_set_add(&lister->keys, entry.key, lister->scratch.arena, lister->err) &&
           arena_keep_text(arena, &entry.name, lister->err) &&
           arena_keep_text(arena, &entry.key, lister->err) &&
           ARRAY_PUSH(arena, entries, entry, lister->err);
}

static bool join_parts(const Lister *lister, const Node *parts, uint32_t count, KeptEntry *out) {
    Buffer name = buffer_new(lister->scratch.arena), key = buffer_new(lister->scratch.arena);
    for (uint32_t i = 0; i < count; i++) {
        const char *part, *encoded;
        if (parts[i].kind != JSON_STRING)
            return FAIL(lister->err, SQLSTATE_DATA_CORRUPTED, "a namespace's name is not text");
        TRY(document_unquote(&lister->scratch, parts[i].text, &part));
        TRY(encoded = url_encode(part, "", lister->scratch.arena, lister->err));
        buffer_format(&name, "%s%s", i ? "." : "", part);
        buffer_format(&key, "%s%s", i ? lister->setup->separator : "", encoded);
    }
    *out = (KeptEntry){buffer_text(&name, lister->err), buffer_text(&key, lister->err)};
    return out->name && out->key;
}

// A catalog without nesting may ignore `parent`, and give the top level again.
static bool read_namespace(Lister *lister, const Node *parts) {
    if (parts->kind != JSON_ARRAY)
        return FAIL(lister->err, SQLSTATE_DATA_CORRUPTED, "a namespace is not a JSON array");
    if (parts->count == 0 || parts->count > MAX_NAMESPACE_DEPTH) return true;
    KeptEntry parent, entry;
    TRY(join_parts(lister, parts->items, parts->count - 1, &parent));
    TRY(join_parts(lister, parts->items, parts->count, &entry));
    const KeptEntry *schema = lister->schema;
    bool is_within = !schema || (strcmp(parent.key, schema->key) == 0 &&
                                 strlen(entry.name) > strlen(schema->name));
    return !is_within || add_entry(lister, &lister->out->schemas, entry);
}

static bool read_identifier(Lister *lister, const Node *identifier) {
    Arena *scratch = lister->scratch.arena;
    KeptEntry table = {.format = TABLE_FORMAT_ICEBERG};
    TRY(document_text(&lister->scratch, identifier, "name", REQUIRED, &table.name));
    const char *encoded = url_encode(table.name, "", scratch, lister->err);
    TRY(encoded);
    TRY(table.key =
            arena_format(scratch, lister->err, "%s/tables/%s", lister->schema->key, encoded));
    return add_entry(lister, &lister->out->tables, table);
}

static bool read_page(Lister *lister, const Node *page, const char *member, ItemReader *read,
                      const char **next_token) {
    const Node *items;
    TRY(document_array(&lister->scratch, page, member, OPTIONAL, &items));
    for (uint32_t i = 0; i < items->count; i++)
        TRY(read(lister, &items->items[i]));
    *next_token = NULL;
    return document_text(&lister->scratch, page, "next-page-token", OPTIONAL, next_token);
}

// Some catalogs reject an empty token, so the first page has one only if a size is wanted.
static const char *page_path(const Lister *lister, const char *path, const char *token) {
    Arena *scratch = lister->scratch.arena;
    const char *size = rest_property(lister->setup, "rest-page-size");
    if (!token && !size) return path;
    token = url_encode(token ? token : "", "", scratch, lister->err);
    size = url_encode(size ? size : "", "", scratch, lister->err);
    if (!token || !size) return NULL;
    return arena_format(scratch, lister->err, "%s%cpageToken=%s%s%s", path,
                        strchr(path, '?') ? '&' : '?', token, *size ? "&pageSize=" : "", size);
}

static bool read_pages(Lister *lister, const char *path, const char *action, const char *member,
                       ItemReader *read) {
    Arena *scratch = lister->scratch.arena;
    PathSet tokens = {0};
    for (const char *token = NULL;;) {
        const char *page = page_path(lister, path, token);
        RestReply reply;
        TRY(page);
        bool is_answered =
            rest_get(lister->client, lister->io, page, action, scratch, &reply, lister->err);
        lister->status = reply.status;
        TRY(is_answered);
        if (!read_page(lister, &reply.body, member, read, &token)) {
            error_context(lister->err, "could not %s", action);
            return false;
        }
        if (!token || !*token) return true;
        if (path_set_has(&tokens, token))
            return FAIL(lister->err, SQLSTATE_SYSTEM_ERROR,
                        "could not %s: the catalog gave one page twice", action);
        TRY(path_set_add(&tokens, token, scratch, lister->err));
    }
}

// How catalogs answer that have no nesting, or do not show it to this login.
static bool means_no_nesting(int status) {
    enum { NOT_ACCEPTABLE = 406 };
    return status == HTTP_BAD_REQUEST || status == HTTP_NOT_IMPLEMENTED ||
           (status >= HTTP_FORBIDDEN && status <= NOT_ACCEPTABLE);
}

static bool list_namespace(Lister *lister) {
    Arena *scratch = lister->scratch.arena;
    const char *key = lister->schema->key;
    const char *tables = arena_format(scratch, lister->err, "/namespaces/%s/tables", key);
    const char *inner = arena_format(scratch, lister->err, "/namespaces?parent=%s", key);
    const char *action =
        arena_format(scratch, lister->err, "list namespace \"%s\"", lister->schema->name);
    TRY(tables && inner && action);
    // One that has been dropped since it was listed holds nothing.
    if (!read_pages(lister, tables, action, "identifiers", read_identifier))
        TRY(lister->status == HTTP_NOT_FOUND && error_is(lister->err, SQLSTATE_UNDEFINED_TABLE));
    return read_pages(lister, inner, action, "namespaces", read_namespace) ||
           (means_no_nesting(lister->status) && !error_is(lister->err, SQLSTATE_OUT_OF_MEMORY));
}

static bool list(Keeper *keeper, const IoContext *io, const KeptEntry *schema, Arena *scratch,
                 Arena *arena, KeptListing *out, Error *err) {
    Lister lister = {.client = ((RestKeeper *)keeper)->client,
                     .io = io,
                     .schema = schema,
                     .kept = {arena, err},
                     .scratch = {scratch, err},
                     .out = out,
                     .err = err};
    TRY(rest_setup(lister.client, io, scratch, &lister.setup, err));
    if (schema) return list_namespace(&lister);
    return read_pages(&lister, "/namespaces", "list namespaces", "namespaces", read_namespace);
}

// ---- Loading a table

// The catalog may filter rows or mask columns as it plans, so reading the files would be wrong.
static bool check_planning(const Document *document, const RestSetup *setup, const Node *reply) {
    const char *mode = rest_property(setup, "scan-planning-mode");
    TRY(document_text(document, node_member(reply, "config"), "scan-planning-mode", OPTIONAL,
                      &mode));
    return !mode || strcasecmp(mode, "server") != 0 ||
           FAIL(document->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                "scan planning by the catalog (\"scan-planning-mode\") is not supported");
}

static bool read_table(const Document *document, const RestSetup *setup, const Node *reply,
                       KeptTable *out) {
    const Node *metadata = node_member(reply, "metadata");
    if (!metadata) return FAIL(document->err, SQLSTATE_DATA_CORRUPTED, "\"metadata\" is missing");
    out->format = TABLE_FORMAT_ICEBERG;
    TRY(out->metadata_text = arena_text(document->arena, metadata->text.at,
                                        cursor_left(&metadata->text), document->err));
    return document_text(document, reply, "metadata-location", OPTIONAL, &out->metadata_path) &&
           document_text(document, metadata, "location", REQUIRED, &out->folder) &&
           check_planning(document, setup, reply) && rest_read_storage(document, setup, reply, out);
}

static bool find_table(Keeper *keeper, const IoContext *io, const KeptEntry *table, Arena *scratch,
                       Arena *arena, KeptTable *out, Error *err) {
    RestClient *client = ((RestKeeper *)keeper)->client;
    const char *path = arena_format(scratch, err, "/namespaces/%s", table->key);
    const char *action = arena_format(scratch, err, "load table \"%s\"", table->name);
    const RestSetup *setup;
    RestReply reply;
    TRY(path && action && rest_setup(client, io, scratch, &setup, err));
    TRY(rest_get(client, io, path, action, scratch, &reply, err));
    if (read_table(&(Document){arena, err}, setup, &reply.body, out)) return true;
    error_context(err, "table \"%s\"", table->name);
    return false;
}

bool rest_keeper_new(const RestOptions *options, Arena *arena, Keeper **out, Error *err) {
    static const KeeperOps ops = {"an Iceberg catalog", list, find_table};
    RestKeeper rest = {{&ops}};
    TRY(rest_options_check(options, err) && rest_client_new(options, arena, &rest.client, err));
    *out = arena_copy(arena, &rest, sizeof rest, err);
    return *out != NULL;
}
