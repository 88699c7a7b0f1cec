#include "catalog/foreign/refusal.h"

#include "catalog/datastore.h"
#include "catalog/foreign/readings.h"
#include "catalog/foreign/relation.h"
#include "catalog/log/log.h"
#include "sql/identifier.h"
#include "vector/json/scan.h"

static const char *keeper_title(const CatalogSchema *schema) {
    return readings_keeper(schema->readings)->ops->title;
}

// The `public` of a datastore that tarn can write to, if there is one. The default comes first.
static bool find_own_schema(const CatalogSession *session, CatalogSchema *out, Error *err) {
    const Catalog *catalog = session->catalog;
    for (uint32_t i = 0; i < catalog->datastores.count; i++) {
        uint32_t index = (catalog->default_index + i) % catalog->datastores.count;
        if (!catalog->datastores.items[index].log) continue;
        AstName name = name_quoted(catalog->datastores.items[index].name);
        bool is_open = catalog_find_datastore(session, &name, out, err);
        TRY(is_open || !error_ends_statement(err));
        if (is_open && out->object) return true;
    }
    *out = (CatalogSchema){0};
    return true;
}

// ---- The statement that copies a table

static void append_full_name(Buffer *sql, const char *datastore, const char *schema,
                             const char *table) {
    const char *parts[] = {datastore, schema, table};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (i > 0) buffer_append_char(sql, '.');
        identifier_write(cursor_over(parts[i]), sql);
    }
}

static bool choose_free_name(const CatalogSession *session, const CatalogSchema *schema,
                             const char *wanted, Arena *arena, const char **out, Error *err) {
    *out = wanted;
    for (uint32_t number = 2;; number++) {
        AstName name = name_quoted(*out);
        CatalogRelation taken;
        TRY(schema_find_relation(session, schema, &name, arena, &taken, err));
        if (!taken.name) return true;
        TRY(*out = arena_format(arena, err, "%s_%u", wanted, number));
    }
}

// The shell and the library have one datastore, so another process has to find the table by path.
static bool append_copy_by_path(const CatalogSession *session, const CatalogRelation *table,
                                Buffer *sql, Error *err) {
    CatalogRelation loaded = *table;
    TRY(foreign_load(session, &loaded, sql->arena, err));
    ForeignFacts facts = foreign_facts(&loaded);
    const char *path = facts.current_metadata ? facts.current_metadata : facts.folder;
    const char *recorded = facts.folder;
    if (facts.version && facts.version->location && !facts.current_metadata)
        TRY(path_from_location(facts.version->location, &recorded, err));
    identifier_write(cursor_over(table->name), sql);
    buffer_format(sql, " AS SELECT * FROM %s_scan('", facts.version ? "iceberg" : "delta");
    for (const char *at = path; *at; at++) {
        if (*at == '\'') buffer_append_char(sql, '\'');
        buffer_append_char(sql, *at);
    }
    bool has_moved = strcmp(recorded, facts.folder) != 0;
    buffer_append_text(sql, has_moved ? "', allow_moved_paths = true)" : "')");
    return true;
}

static bool write_advice(const CatalogSession *session, const CatalogRelation *table,
                         Buffer *advice, Buffer *sql, Error *err) {
    CatalogSchema own;
    const char *copy = table->name;
    TRY(find_own_schema(session, &own, err));
    buffer_append_text(sql, "CREATE TABLE ");
    if (own.name) {
        buffer_append_text(advice, "Copy it into a datastore of tarn's own, and change the copy");
        TRY(choose_free_name(session, &own, table->name, sql->arena, &copy, err));
    } else if (session->file_access == FILE_ACCESS_UNRESTRICTED) {
        buffer_append_text(advice, "Open another folder, and copy it there");
        return append_copy_by_path(session, table, sql, err);
    } else {
        const char *name = strcmp(table->schema.datastore, "own") == 0 ? "tarn_own" : "own";
        own = (CatalogSchema){.name = "public", .datastore = name};
        buffer_format(advice, "Add a datastore \"%s\" with a new location, and copy it there",
                      name);
    }
    append_full_name(sql, own.datastore, own.name, copy);
    buffer_append_text(sql, " AS SELECT * FROM ");
    append_full_name(sql, table->schema.datastore, table->schema.name, table->name);
    return true;
}

static bool refuse_table(const CatalogSession *session, const CatalogRelation *table,
                         int32_t position, Arena *arena, Error *err) {
    Buffer advice = buffer_new(arena), sql = buffer_new(arena);
    TRY(write_advice(session, table, &advice, &sql, err));
    TRY(buffer_text(&advice, err) && buffer_text(&sql, err));
    // A statement that is cut short is no use, and the message has more room.
    bool fits_hint = advice.length + strlen(": ;") + sql.length < sizeof err->hint;
    error_set(err, position, SQLSTATE_FEATURE_NOT_SUPPORTED,
              "cannot change table \"%s\", which %s keeps%s%s", table->name,
              keeper_title(&table->schema),
              fits_hint ? "" : "; to copy it: ", fits_hint ? "" : sql.data);
    if (fits_hint)
        error_hint(err, "%s: %s;", advice.data, sql.data);
    else
        error_hint(err, "%s.", advice.data);
    return false;
}

bool foreign_refuse_table(const CatalogSession *session, const CatalogRelation *table,
                          int32_t position, Error *err) {
    Arena arena;
    arena_init(&arena, session->catalog->arena->account);
    refuse_table(session, table, position, &arena, err);
    arena_release(&arena);
    return false;
}

// ---- Other changes

bool foreign_refuse_schema(const CatalogSession *session, const CatalogSchema *schema, Error *err) {
    CatalogSchema own;
    TRY(find_own_schema(session, &own, err));
    error_set(err, 0, SQLSTATE_FEATURE_NOT_SUPPORTED,
              "cannot change datastore \"%s\", which %s keeps", schema->datastore,
              keeper_title(schema));
    if (own.name)
        error_hint(err, "Use datastore \"%s\", which is tarn's own.", own.datastore);
    else
        error_hint(err, "Use a temporary table or view, or a datastore with a new location.");
    return false;
}

bool foreign_check_output(const CatalogSession *session, const char *path, Arena *arena,
                          Error *err) {
    if (!path_is_url(path)) TRY(path_resolve(path, arena, &path, err));
    for (uint32_t i = 0; path && i < session->catalog->datastores.count; i++) {
        const Datastore *datastore = &session->catalog->datastores.items[i];
        if (!datastore->keeper || !datastore->log || !path_is_within(path, datastore->log->root))
            continue;
        AstName name = name_quoted(datastore->name);
        CatalogSchema schema;
        TRY(catalog_find_datastore(session, &name, &schema, err));
        if (!schema.readings) continue;
        error_set(err, 0, SQLSTATE_FEATURE_NOT_SUPPORTED,
                  "cannot write a file in datastore \"%s\", which %s keeps", datastore->name,
                  keeper_title(&schema));
        error_hint(err, "Choose a path outside \"%s\".", datastore->log->root);
        return false;
    }
    return true;
}

bool foreign_refuse_grant(const CatalogSchema *schema, Error *err) {
    error_set(err, 0, SQLSTATE_FEATURE_NOT_SUPPORTED,
              "cannot record privileges in datastore \"%s\", which %s keeps", schema->datastore,
              keeper_title(schema));
    error_hint(err, "Grant the role " READ_ALL_ROLE
                    ", or grant SELECT on a view in a datastore of tarn's own.");
    return false;
}
