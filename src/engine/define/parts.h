// What the files of this folder share. Only save.c tells temporary relations from stored ones.
#pragma once

#include "engine/define/define.h"
#include "engine/query.h"
#include "sql/parser.h"

// ---- names.c

// Fails unless relations can be made in it.
MUST_USE bool check_schema_writable(const Statement *statement, const CatalogSchema *schema,
                                    Error *err);

// Finds a table or a view that the role may define anew. With IF EXISTS, `out` may have no name.
MUST_USE bool find_defined(Statement *statement, const AstTable *name, CatalogRelation *out,
                           Error *err);

// What a new relation of that name would clash with. `out` has no name if nothing.
MUST_USE bool find_clash(const Statement *statement, const CatalogSchema *schema, const char *name,
                         CatalogRelation *out, Error *err);

// Fails with 42809 unless the relation is of the wanted kind.
MUST_USE bool check_kind(const CatalogRelation *relation, bool wants_view, Error *err);
const char *kind_name(const CatalogRelation *relation);

// Gives LAKE_NO_COLUMN if there is none.
uint32_t match_column(const CatalogRelation *relation, const AstName *name);
// Fails with 42703 instead.
MUST_USE bool find_column(const CatalogRelation *relation, const AstName *name, uint32_t *out,
                          Error *err);

// ---- save.c

// Records the relation's schema, name and definition or view, and loads it again. One with no id is
// new. A table's columns may have been added, moved or dropped.
MUST_USE bool save_relation(Statement *statement, CatalogRelation *relation, Error *err);
MUST_USE bool remove_relation(Statement *statement, const CatalogRelation *relation, Error *err);
MUST_USE bool remove_rows(Statement *statement, const CatalogRelation *table, Error *err);

// Gives new columns their ids, and fails unless such a table can be kept in the schema.
MUST_USE bool complete_definition(const Statement *statement, const CatalogSchema *schema,
                                  LakeDefinition *definition, Error *err);

// These give a loaded relation a copy of its definition or view, which may be changed and saved.
MUST_USE bool edit_table(const Statement *statement, CatalogRelation *table, LakeDefinition **out,
                         Error *err);
MUST_USE bool edit_view(const Statement *statement, CatalogRelation *view, View **out, Error *err);

// ---- nested.c

// Appends its full name as SQL.
void append_relation(Buffer *sql, const CatalogRelation *relation);
MUST_USE bool parse_nested(const Statement *statement, Buffer *sql, AstStatement **out, Error *err);

// These run another statement to its end as a part of this one.
// `visit` takes the rows that it returns, and may be NULL.
MUST_USE bool run_nested(Statement *statement, const AstStatement *ast, BatchVisitor *visit,
                         void *context, Error *err);
// Gives the number of rows that it has returned or changed.
MUST_USE bool count_nested(Statement *statement, const AstStatement *ast, uint64_t *rows,
                           Error *err);

// ---- dependents.c

// The views that read the relation, loaded. Other connections' temporary views are not known.
MUST_USE bool list_dependents(const Statement *statement, const CatalogRelation *relation,
                              CatalogRelations *out, Error *err);

// Of those, the ones that need the table's column.
MUST_USE bool list_column_dependents(Statement *statement, const CatalogRelation *table,
                                     uint32_t position, CatalogRelations *out, Error *err);

// Has the views read `after`, whose columns start with those of `before`.
MUST_USE bool redirect_views(Statement *statement, CatalogRelations views,
                             const CatalogRelation *before, const CatalogRelation *after,
                             Error *err);

// ---- drop.c

MUST_USE bool run_drop(Statement *statement, Error *err);
MUST_USE bool run_truncate(Statement *statement, Error *err);

// ---- columns.c

// Turns the type of a query's column into one that a table can have.
MUST_USE bool make_storable(Type *type, Arena *arena, Error *err);

// Appends a column, with its id.
MUST_USE bool add_column(Statement *statement, const CatalogSchema *schema, const AstColumn *ast,
                         LakeDefinition *definition, Error *err);

// ---- layout.c

// Applies CREATE TABLE's partitioning, order and options, which may name files to start with.
MUST_USE bool apply_layout(Statement *statement, CatalogRelation *table, LakeDefinition *definition,
                           DataFiles *adopted, Error *err);

// ---- One file for each statement

MUST_USE bool run_create(Statement *statement, Error *err);
MUST_USE bool run_alter(Statement *statement, Error *err);
MUST_USE bool alter_column(Statement *statement, CatalogRelation *table,
                           const AstAlteration *alteration, Error *err);
MUST_USE bool run_comment(Statement *statement, Error *err);

// ---- schemas.c

MUST_USE bool run_create_schema(Statement *statement, Error *err);
MUST_USE bool run_drop_schema(Statement *statement, Error *err);
MUST_USE bool run_alter_schema(Statement *statement, Error *err);
MUST_USE bool run_comment_on_schema(Statement *statement, Error *err);
