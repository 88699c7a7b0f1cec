// CREATE TABLE and CREATE VIEW.
#include "engine/change.h"
#include "sql/parser.h"

enum { MAX_TABLE_COLUMNS = 1600 }; // As in PostgreSQL.

static bool check_temporary(const AstStatement *ast, Error *err) {
    const AstNameList *name = &ast->target->names;
    if (temp_name_is_qualified(name) || (ast->temporary && name->count == 1)) return true;
    if (ast->temporary)
        return FAIL_AT(err, ast->target->position, SQLSTATE_INVALID_TABLE_DEFINITION,
                       "cannot create temporary relation in non-temporary schema");
    bool is_view = ast->kind == AST_STATEMENT_CREATE_VIEW;
    error_set(err, ast->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
              "a persistent %s is not supported yet", is_view ? "view" : "table");
    error_hint(err, "Write CREATE TEMP %s for one that lasts as long as the connection.",
               is_view ? "VIEW" : "TABLE");
    return false;
}

// The statement's text is parsed once more, into memory that lasts as long as the relation.
static bool define(const Statement *statement, TempRelation *out, Error *err) {
    *out = (TempRelation){.shared = shared_new(statement->arena, err)};
    TRY(out->shared);
    Arena *arena = &out->shared->arena;
    AstStatementList parsed;
    TRY(sql_parse(statement->ast->text, strlen(statement->ast->text), arena, &parsed, err));
    out->definition = parsed.items[0];
    AstNameList name = out->definition->target->names;
    out->name = name.items[name.count - 1].text;
    for (uint32_t i = 0; temp_is_view(out) && i < statement->temp_uses.count; i++) {
        TempUse use = statement->temp_uses.items[i];
        TRY(use.name = arena_text(arena, use.name, strlen(use.name), err));
        TRY(ARRAY_PUSH(arena, &out->uses, use, err));
    }
    return true;
}

static bool check_columns(const Write *write, Error *err) {
    if (write->column_count > MAX_TABLE_COLUMNS)
        return FAIL(err, SQLSTATE_TOO_MANY_COLUMNS, "tables can have at most %d columns",
                    MAX_TABLE_COLUMNS);
    for (uint32_t i = 0; i < write->column_count; i++)
        for (uint32_t j = 0; j < i; j++)
            if (strcmp(write->columns[i].name, write->columns[j].name) == 0)
                return FAIL(err, SQLSTATE_DUPLICATE_COLUMN,
                            "column \"%s\" specified more than once", write->columns[i].name);
    return true;
}

// What other views may rely on can only gain columns at its end.
static bool check_replacement(const Statement *statement, const TempRelation *old, Error *err) {
    if (!temp_is_view(old) && !find_dependent(statement->catalog.temp, old->name)) return true;
    const Write *write = statement->write;
    for (uint32_t i = 0; i < old->rows->column_count; i++) {
        const TableColumn *before = &old->rows->columns[i], *after = &write->columns[i];
        if (i < write->column_count && strcmp(before->name, after->name) == 0 &&
            type_equal(before->type, after->type))
            continue;
        error_set(err, 0, SQLSTATE_INVALID_TABLE_DEFINITION,
                  "cannot drop, rename or change the type of column \"%s\" of \"%s\"", before->name,
                  old->name);
        error_hint(err, "Drop \"%s\" first, with CASCADE if views depend on it.", old->name);
        return false;
    }
    return true;
}

static bool meet_existing(Statement *statement, const TempRelation *old, Error *err) {
    const AstStatement *ast = statement->ast;
    if (ast->or_replace) return check_kind(old, ast->kind == AST_STATEMENT_CREATE_VIEW, err);
    error_set(err, 0, SQLSTATE_DUPLICATE_TABLE, "relation \"%s\" already exists%s", old->name,
              ast->if_needed ? ", skipping" : "");
    return ast->if_needed && statement_notify(statement, err, err);
}

bool start_create(Statement *statement, Error *err) {
    const AstStatement *ast = statement->ast;
    bool is_view = ast->kind == AST_STATEMENT_CREATE_VIEW;
    statement->command = is_view ? "CREATE VIEW" : ast->query ? "CREATE TABLE AS" : "CREATE TABLE";
    TRY(check_may_define(statement, err) && check_temporary(ast, err));
    for (uint32_t i = 0; i < ast->columns.count; i++)
        if (ast->columns.items[i].like)
            return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "LIKE is not supported yet");
    AstNameList name = ast->target->names;
    const TempRelation *old =
        temp_schema_find(statement->catalog.temp, name.items[name.count - 1].text);
    if (old) TRY(meet_existing(statement, old, err));
    if (old && ast->if_needed) return true;

    TRY(statement_plan(statement, ast->query ? NULL : ast, err));
    uint32_t width = statement->plan->root->outputs.count;
    if (ast->names.count > width)
        return FAIL_AT(err, ast->names.items[width].position, SQLSTATE_SYNTAX_ERROR,
                       "%s specifies more column names than columns", statement->command);
    TempRelation relation;
    TRY(define(statement, &relation, err));
    TRY(write_begin(statement, &relation, width, ast->names, err));
    TRY(check_columns(statement->write, err));
    if (old) TRY(check_replacement(statement, old, err));
    if (is_view || !ast->query || ast->no_data) return write_finish(statement, err);
    statement->command = "SELECT";
    statement->tag_has_count = true;
    return statement_run(statement, err);
}
