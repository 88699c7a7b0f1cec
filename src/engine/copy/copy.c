#include "engine/copy/copy.h"

#include <strings.h>

#include "catalog/files/file_writers.h"
#include "engine/cluster/cluster.h"
#include "engine/copy/copy_out.h"
#include "engine/query.h"
#include "engine/result_columns.h"
#include "engine/write/modify.h"
#include "expr/parameters.h"
#include "plan/origins.h"
#include "table/name_set.h"
#include "text/copy/options.h"
#include "text/write/text_writer.h"
#include "vector/packed.h"
#include "vector/text/text_format.h"

// ---- Options

static bool option_value(const AstCopyOption *option, Arena *arena, Value *out, Error *err);

static bool list_value(const AstCopyOptionList *members, Arena *arena, Value *out, Error *err) {
    ListBuilder builder = list_builder_new(type_of(TYPE_TEXT), arena);
    for (uint32_t i = 0; i < members->count; i++) {
        String text = string_make(members->items[i].text, strlen(members->items[i].text));
        list_builder_add(&builder, &text);
    }
    return type_list(type_of(TYPE_TEXT), arena, &out->type, err) &&
           list_builder_finish(&builder, arena, &out->as.string, err);
}

static bool struct_value(const AstCopyOptionList *members, Arena *arena, Value *out, Error *err) {
    Field *fields = arena_array(arena, members->count, sizeof *fields, err);
    Value *values = arena_array(arena, members->count, sizeof *values, err);
    const void **datums = (const void **)arena_array(arena, members->count, sizeof *datums, err);
    TRY(fields && values && datums);
    for (uint32_t i = 0; i < members->count; i++) {
        TRY(option_value(&members->items[i], arena, &values[i], err));
        fields[i] = (Field){members->items[i].name.text, values[i].type};
        datums[i] = &values[i].as;
    }
    return type_struct(fields, members->count, arena, &out->type, err) &&
           packed_struct_make(out->type, datums, arena, &out->as.string, err);
}

static bool option_value(const AstCopyOption *option, Arena *arena, Value *out, Error *err) {
    if (option->kind == AST_COPY_LIST) return list_value(&option->members, arena, out, err);
    if (option->kind == AST_COPY_STRUCT) return struct_value(&option->members, arena, out, err);
    if (option->kind == AST_COPY_BARE) {
        *out = value_bool(true);
        return true;
    }
    out->type = type_of(option->kind == AST_COPY_INTEGER ? TYPE_INT64 : TYPE_TEXT);
    return text_parse(out->type, option->text, strlen(option->text), NULL, arena, &out->as, err);
}

static bool read_options(const AstCopyOptionList *list, FileOptions *out) {
    for (uint32_t i = 0; i < list->count; i++) {
        const AstCopyOption *written = &list->items[i];
        FileOption option = {.name = written->name.text, .position = written->name.position};
        TRY(option_value(written, out->arena, &option.value, out->err));
        TRY(ARRAY_PUSH(out->arena, &out->list, option, out->err));
    }
    bool ignored; // DuckDB's. A file is always written aside first.
    return option_bool(out, "use_tmp_file", &ignored);
}

// One of PostgreSQL's options in the wrong direction is known, so it gets a message of its own.
static bool check_option_places(const AstStatement *ast, Error *err) {
    bool is_from = ast->kind == AST_STATEMENT_COPY_FROM;
    for (uint32_t i = 0; i < ast->copy_options.count; i++) {
        const AstCopyOption *option = &ast->copy_options.items[i];
        const char *name = option->name.text;
        bool is_match =
            strcmp(name, "header") == 0 && option->text && strcasecmp(option->text, "match") == 0;
        bool is_for_input =
            is_match || strcmp(name, "force_null") == 0 || strcmp(name, "force_not_null") == 0;
        if (is_from ? strcmp(name, "force_quote") == 0 : is_for_input)
            return FAIL_AT(err, option->name.position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                           "option \"%s%s\" is available only in COPY %s", name,
                           is_match ? " match" : "", is_from ? "TO" : "FROM");
    }
    return true;
}

// ---- Columns

static bool rename_repeats(Field *columns, uint32_t count, Arena *arena, Error *err) {
    const char **names = arena_array(arena, count, sizeof *names, err);
    TRY(names);
    for (uint32_t i = 0; i < count; i++)
        names[i] = columns[i].name;
    TRY(names_make_unique(names, count, arena, err));
    for (uint32_t i = 0; i < count; i++)
        columns[i].name = names[i];
    return true;
}

// A folder's name needs the SQL value of its key, and not the twin's.
static bool ask_for_origins(Statement *statement, const FileWriter *format, FileOptions *options,
                            Error *err) {
    TRY(statement->origins = arena_alloc(statement->arena, sizeof(OriginSearch), err));
    statement->origins->wants_int96 = format->stores_int96;
    return option_text_list(options, "partition_by", &statement->origins->kept_names);
}

// `source` is the statement that has the rows.
static bool describe_columns(const Statement *source, const FileWriter *format,
                             WriteRequest *request, Error *err) {
    const Plan *plan = source->plan;
    uint32_t count = source->returns_rows ? source->column_count : plan->root->outputs.count;
    if (count == 0)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "COPY needs at least one column");
    Field *columns = result_columns_of(plan, count, source->arena, err);
    TRY(columns);
    request->columns = columns;
    request->column_count = count;
    if (source->origins) request->origins = source->origins->origins;
    return format->allows_repeated_names || rename_repeats(columns, count, source->arena, err);
}

// ---- The statement

// One file is replaced whether or not that is asked for, as in DuckDB and PostgreSQL.
static bool read_partitioning(FileOptions *options, Partitioning *out, bool *is_folder) {
    static const char *const names[] = {[FOLDER_REPLACE_PARTITIONS] = "overwrite",
                                        [FOLDER_REPLACE_FILES] = "overwrite_or_ignore",
                                        [FOLDER_ADD_FILES] = "append"};
    TRY(option_text_list(options, "partition_by", &out->columns));
    TRY(option_bool(options, "per_thread_output", is_folder));
    for (FolderMode mode = FOLDER_REPLACE_PARTITIONS; mode <= FOLDER_ADD_FILES; mode++) {
        bool is_chosen = false;
        TRY(option_bool(options, names[mode], &is_chosen));
        if (is_chosen && out->mode != FOLDER_MUST_BE_EMPTY)
            return FAIL(options->err, SQLSTATE_SYNTAX_ERROR,
                        "options \"%s\" and \"%s\" exclude each other", names[out->mode],
                        names[mode]);
        if (is_chosen) out->mode = mode;
    }
    bool replaces = out->mode == FOLDER_REPLACE_PARTITIONS || out->mode == FOLDER_REPLACE_FILES;
    if (*is_folder && replaces && out->columns.count == 0)
        return FAIL(options->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "option \"%s\" needs \"partition_by\" in a folder: old files would remain",
                    names[out->mode]);
    *is_folder |= out->columns.count > 0;
    return *is_folder || out->mode != FOLDER_ADD_FILES ||
           FAIL(options->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                "option \"append\" needs \"partition_by\": one file cannot be added to");
}

static bool copy_to_path(Statement *statement, const FileWriter *format,
                         const WriteRequest *request, const char *path, Error *err) {
    Arena *arena = statement->arena;
    Partitioning partitioning = {.io = statement->catalog.io,
                                 .folder = path,
                                 .cancelled = &statement->connection->cancelled};
    RowTarget *target = arena_alloc(arena, sizeof *target, err);
    bool is_folder = false;
    TRY(target && read_partitioning(request->options, &partitioning, &is_folder));
    statement->writes_one_file = !is_folder;
    if (statement->is_only_planned) return true;
    statement->target = target;
    if (!is_folder) {
        TRY(file_target_new(statement->catalog.io, format, request, path, arena, target, err));
        return (cluster_takes(statement) ? cluster_copy_to_file : statement_run)(statement, err);
    }
    TRY(catalog_admit_partitions(&statement->catalog, path, arena, err));
    if (cluster_takes(statement))
        return cluster_copy_to_folder(statement, format, request, &partitioning, err);
    return partitioned_target_new(format, request, &partitioning, arena, target, err) &&
           statement_run(statement, err);
}

bool copy_bind_path(Statement *statement, const char **path, Error *err) {
    const AstExpr *ast = statement->ast->path_parameter;
    if (!ast) return true;
    ExprBuilder builder = {.arena = statement->arena,
                           .position = ast->position,
                           .session = &statement->session,
                           .err = err};
    const Expr *given = build_parameter(&builder, ast->parameter);
    TRY(given && placeholder_expect(&builder, given, type_of(TYPE_TEXT)));
    if (statement->is_described) return true;
    const Value *value = &given->value;
    if (value->is_null || !(type_is_text(given->type) || given->type.id == TYPE_UNKNOWN))
        return FAIL_AT(err, ast->position, SQLSTATE_INVALID_PARAMETER_VALUE,
                       "the path of COPY must be text, and not NULL");
    *path =
        arena_text(statement->arena, string_text(&value->as.string), value->as.string.length, err);
    return *path != NULL;
}

static bool start_copy_to(Statement *statement, FileOptions *options, Error *err) {
    const char *location = statement->ast->path, *path = NULL;
    TRY(copy_bind_path(statement, &location, err));
    WriteRequest request = {.path = location ? location : "",
                            .options = options,
                            .style = statement->session.style,
                            .is_stream = !location};
    const FileWriter *format;
    if (location)
        TRY(catalog_admit_output(&statement->catalog, location, statement->arena, &path, err));
    TRY(catalog_find_writer(location, options, &format));
    if (format == &postgres_text_writer || format == &postgres_binary_writer)
        TRY(copy_refuse_csv_options(options, format == &postgres_binary_writer));
    if (statement->ast->body) {
        Statement *change;
        return statement_start(statement->connection, statement->ast->body, true, statement->arena,
                               &change, err) &&
               describe_columns(change, format, &request, err) &&
               start_copy_out(statement, change, format, &request, err);
    }
    if (path && format->keeps_origins) TRY(ask_for_origins(statement, format, options, err));
    TRY(statement_plan(statement, NULL, err) && describe_columns(statement, format, &request, err));
    if (path) return copy_to_path(statement, format, &request, path, err);
    return statement->is_only_planned || start_copy_out(statement, NULL, format, &request, err);
}

bool start_copy(Statement *statement, Error *err) {
    const AstStatement *ast = statement->ast;
    statement->command = "COPY";
    statement->tag_has_count = true;
    bool is_from = ast->kind == AST_STATEMENT_COPY_FROM;
    if (!ast->path && !statement->connection->copy_channel)
        return FAIL_AT(err, ast->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "COPY %s is not possible on this connection",
                       is_from ? "FROM STDIN" : "TO STDOUT");
    FileOptions options = {.arena = statement->arena, .err = err};
    TRY(read_options(&ast->copy_options, &options) && check_option_places(ast, err));
    return is_from ? start_copy_from(statement, &options, err)
                   : start_copy_to(statement, &options, err);
}
