// Describes any kind of relation in one form, and measures it.
#include "base/transient.h"
#include "catalog/datastore.h"
#include "catalog/inventory/inventory.h"
#include "catalog/inventory/relation_files.h"
#include "sql/lexer/lexer.h"

// ---- Columns

static bool add_column(RelationColumn column, Arena *arena, RelationDetails *out, Error *err) {
    return arena_keep_text(arena, &column.name, err) && type_keep(&column.type, arena, err) &&
           arena_keep_text(arena, &column.default_text, err) &&
           arena_keep_text(arena, &column.comment, err) &&
           ARRAY_PUSH(arena, &out->columns, column, err);
}

static bool describe_table(const CatalogRelation *table, Arena *arena, RelationDetails *out,
                           Error *err) {
    for (uint32_t i = 0; i < table->definition->columns.count; i++) {
        const LakeColumn *stored = &table->definition->columns.items[i];
        AstColumn declared;
        TRY(relation_column(table, i, arena, &declared, err));
        RelationColumn column = {.name = stored->name,
                                 .type = stored->unsupported ? type_of(TYPE_TEXT) : stored->type,
                                 .declared = declared.type,
                                 .is_required = stored->is_required,
                                 .default_text = stored->default_text,
                                 .comment = stored->comment,
                                 .id = stored->id.id};
        TRY(add_column(column, arena, out, err));
    }
    out->comment = table->definition->comment;
    return arena_keep_text(arena, &out->comment, err);
}

static bool describe_scanned(const Table *table, Arena *arena, RelationDetails *out, Error *err) {
    for (uint32_t i = 0; i < table->column_count; i++) {
        const TableColumn *column = &table->columns[i];
        if (column->is_hidden || column->is_twin) continue;
        Type type = column->unsupported ? type_of(TYPE_TEXT) : column->type;
        TRY(add_column((RelationColumn){.name = column->name, .type = type}, arena, out, err));
    }
    return true;
}

// AS is reserved, so the first one in CREATE VIEW is the one before the query.
static bool find_query(const char *statement, Arena *arena, const char **out, Error *err) {
    Lexer lexer;
    TRY(lexer_init(&lexer, statement, strlen(statement), arena, err));
    for (bool follows_as = false;;) {
        Token token = lexer_next(&lexer);
        *out = token.start;
        if (token.kind == TOKEN_ERROR) *err = lexer.error;
        if (follows_as || token.kind <= TOKEN_ERROR) return token.kind != TOKEN_ERROR;
        follows_as = token.kind == TOKEN_WORD && strcmp(token.text, "as") == 0;
    }
}

static bool describe_view(const Catalog *catalog, const View *view, Arena *arena,
                          RelationDetails *out, Error *err) {
    for (uint32_t i = 0; i < view->columns.count; i++) {
        const ViewColumn *declared = &view->columns.items[i];
        RelationColumn column = {
            .name = declared->name, .comment = declared->comment, .id = (int32_t)i + 1};
        TRY(catalog_read_type(catalog, declared->type, arena, &column.type, err));
        TRY(ARRAY_PUSH(arena, &out->columns, column, err));
    }
    out->comment = view->comment;
    out->uses = view->uses;
    return find_query(view->statement, arena, &out->query, err);
}

static bool describe(const CatalogSession *session, CatalogRelation *relation, Arena *scratch,
                     Arena *arena, RelationDetails *out, Error *err) {
    TRY(workers_check(&session->workers, err));
    TRY(relation_load(session, relation, relation->kind == RELATION_VIEW ? arena : scratch, err));
    if (relation->view) return describe_view(session->catalog, relation->view, arena, out, err);
    return relation->definition ? describe_table(relation, arena, out, err)
                                : describe_scanned(relation->table, arena, out, err);
}

bool relation_describe(const CatalogSession *session, CatalogRelation relation, Arena *arena,
                       RelationDetails *out, Error *err) {
    Arena scratch;
    arena_init(&scratch, arena->account);
    *out = (RelationDetails){0};
    bool is_described = describe(session, &relation, &scratch, arena, out, err);
    arena_release(&scratch);
    if (!is_described) *out = (RelationDetails){0};
    return is_described || !error_is_transient(err);
}

// ---- Sizes

static bool measure_stored(const StoredTable *table, Arena *scratch, RelationSize *out,
                           Error *err) {
    if (!table->object->change) {
        const LakeSnapshot *snapshot = table->version->current;
        if (snapshot) *out = (RelationSize){false, snapshot->total_rows, snapshot->total_bytes};
        return true;
    }
    DataFiles files = {0};
    TRY(stored_table_files(table, scratch, &files, err));
    for (uint32_t i = 0; i < files.count; i++) {
        out->rows += files.items[i]->rows;
        out->bytes += files.items[i]->bytes;
    }
    return true;
}

static bool measure_files(const IoContext *io, const CatalogRelation *relation, Arena *scratch,
                          RelationSize *out, Error *err) {
    out->rows = relation->table->row_count;
    for (uint32_t i = 0; i < relation->files->matches.count; i++) {
        File *file;
        TRY(file_find(io, relation->files->matches.items[i].path, scratch, &file, err));
        out->bytes += file_size(file);
    }
    return true;
}

// The totals in a snapshot's summary are optional.
static bool measure_foreign(const CatalogSession *session, const CatalogRelation *relation,
                            Arena *scratch, RelationSize *out, Error *err) {
    const LakeVersion *version = relation_version(relation);
    const LakeSnapshot *snapshot = version ? version->current : NULL;
    if (snapshot && snapshot->total_rows > 0 && snapshot->total_bytes > 0) {
        *out = (RelationSize){.rows = snapshot->total_rows, .bytes = snapshot->total_bytes};
        return true;
    }
    RelationFiles files;
    TRY(relation_measure_files(session, relation, false, scratch, &files, err));
    *out = (RelationSize){.rows = files.rows, .bytes = files.sizes.bytes};
    return true;
}

static bool measure(const CatalogSession *session, CatalogRelation *relation, Arena *scratch,
                    RelationSize *out, Error *err) {
    if (relation->temp) {
        const MemoryRows *rows = relation->temp->rows;
        for (uint32_t i = 0; i < rows->parts.count; i++)
            out->rows += rows->parts.items[i].row_count;
        return true;
    }
    TRY(workers_check(&session->workers, err) && relation_load(session, relation, scratch, err));
    if (relation->foreign) return measure_foreign(session, relation, scratch, out, err);
    return relation->files ? measure_files(session->io, relation, scratch, out, err)
                           : measure_stored(&relation->stored, scratch, out, err);
}

bool relation_measure(const CatalogSession *session, CatalogRelation relation, Arena *arena,
                      RelationSize *out, Error *err) {
    *out = (RelationSize){0};
    if (relation.kind == RELATION_VIEW || relation.kind == RELATION_SYSTEM) return true;
    Arena scratch;
    arena_init(&scratch, arena->account);
    bool is_measured = measure(session, &relation, &scratch, out, err);
    arena_release(&scratch);
    if (!is_measured) *out = (RelationSize){0};
    out->is_known = is_measured;
    return is_measured || !error_is_transient(err);
}
