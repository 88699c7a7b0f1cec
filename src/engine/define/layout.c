// The partitioning, sort order and options of a new table.
#include "engine/define/parts.h"
#include "lake/iceberg/transform.h"

static bool find_key(const CatalogRelation *table, const AstName *name, int32_t *id, Error *err) {
    uint32_t position;
    if (!find_column(table, name, &position, err)) return false;
    *id = table->definition->columns.items[position].id.id;
    return true;
}

static bool read_transform(const AstPartitionTerm *term, Transform *out, Error *err) {
    const AstName *name = &term->transform;
    *out = (Transform){.kind = TRANSFORM_IDENTITY, .size = term->argument};
    if (name->text && !transform_kind_from_name(name->text, &out->kind)) {
        error_set(err, 0, SQLSTATE_UNDEFINED_FUNCTION, "partition transform \"%s\" does not exist",
                  name->text);
        error_hint(err, "Use year, month, day, hour, bucket or truncate.");
        return false;
    }
    bool has_size = out->kind == TRANSFORM_BUCKET || out->kind == TRANSFORM_TRUNCATE;
    return has_size == term->has_argument ||
           FAIL(err, SQLSTATE_SYNTAX_ERROR, "partition transform \"%s\" takes %s", name->text,
                has_size ? "a number and a column" : "only a column");
}

static bool add_keys(const Statement *statement, const CatalogRelation *table,
                     LakeDefinition *definition, Error *err) {
    const AstLayout *layout = &statement->ast->layout;
    for (uint32_t i = 0; i < layout->partition_by.count; i++) {
        const AstPartitionTerm *term = &layout->partition_by.items[i];
        PartitionField field = {0};
        TRY(find_key(table, &term->column, &field.source_id, err));
        TRY(read_transform(term, &field.transform, err));
        TRY(ARRAY_PUSH(statement->arena, &definition->partitioning, field, err));
    }
    for (uint32_t i = 0; i < layout->sort_by.count; i++) {
        const AstSortKey *key = &layout->sort_by.items[i];
        bool nulls_last =
            key->nulls == AST_NULLS_DEFAULT ? key->descending : key->nulls == AST_NULLS_LAST;
        SortField field = {.is_descending = key->descending, .nulls_last = nulls_last};
        TRY(find_key(table, &key->expr->names.items[0], &field.source_id, err));
        TRY(ARRAY_PUSH(statement->arena, &definition->order, field, err));
    }
    return complete_definition(statement, &table->schema, definition, err);
}

// PostgreSQL's loaders send these, and they change no answer.
static bool tunes_postgres(const char *name) {
    static const char *const starts[] = {"fillfactor", "autovacuum_", "toast", "parallel_workers"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strncmp(name, starts[i], strlen(starts[i])) == 0) return true;
    return false;
}

bool apply_layout(Statement *statement, CatalogRelation *table, LakeDefinition *definition,
                  DataFiles *adopted, Error *err) {
    const AstStatement *ast = statement->ast;
    const char *folder = NULL;
    for (uint32_t i = 0; i < ast->options.count; i++) {
        const AstOption *option = &ast->options.items[i];
        if (strcmp(option->name.text, "with_pre_existing_parquets") == 0)
            folder = option->value ? option->value : "";
        else if (!tunes_postgres(option->name.text))
            return FAIL_AT(err, option->name.position, SQLSTATE_INVALID_PARAMETER_VALUE,
                           "unrecognized parameter \"%s\"", option->name.text);
    }
    bool has_keys = ast->layout.partition_by.count > 0 || ast->layout.sort_by.count > 0;
    if (table->schema.is_temporary && (folder || has_keys))
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "a temporary table has no files to partition, sort or start with");
    TRY(add_keys(statement, table, definition, err));
    return !folder || catalog_adopt_files(&statement->catalog, &table->schema, folder,
                                          statement->arena, definition, adopted, err);
}
