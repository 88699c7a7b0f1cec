#include "plan/bind/from/file.h"

#include <ctype.h>

#include "base/transient.h"
#include "base/utf8.h"
#include "catalog/files/listing.h"
#include "expr/simplify/simplify.h"
#include "io/remote/url.h"
#include "plan/bind/expression/type_name.h"
#include "plan/subquery.h"
#include "sql/parser.h"
#include "vector/packed.h"

// With nothing to take its digits from, a bare `numeric` gets DuckDB's.
enum { BARE_NUMERIC_PRECISION = 18, BARE_NUMERIC_SCALE = 3 };

static bool find_type(const void *context, const char *name, Type *out, Error *err) {
    Binder binder = *(const Binder *)context;
    binder.err = err;
    AstType *ast;
    if (!sql_parse_type(name, binder.planner->arena, &ast, err) || !bind_type(&binder, ast, out)) {
        err->position = 0; // It counts within the name.
        return false;
    }
    if (out->id == TYPE_NUMERIC && out->precision == 0)
        *out = type_numeric(BARE_NUMERIC_PRECISION, BARE_NUMERIC_SCALE);
    return !type_has_open_numeric(*out) ||
           FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                "a numeric within type \"%s\" needs a precision and a scale", name);
}

static FileRequest new_request(const Binder *binder, const FileFormat *format) {
    return (FileRequest){.format = format,
                         .options = {.arena = binder->planner->arena, .err = binder->err},
                         .zone = session_zone(binder->options->session),
                         .find_type = find_type,
                         .finder_context = binder};
}

static bool scan_files(const Binder *binder, const FileRequest *request, Source *source) {
    const Table *table = NULL;
    TRY(catalog_open_files(binder->catalog, request, binder->planner->arena, &table, binder->err));
    source->name_may_repeat = true;
    return source_scan_table(binder->planner, table, source);
}

// The relation is called after the file or folder: FROM 'data/hits.parquet' is `hits`.
bool bind_file(const Binder *binder, const AstTable *ast, Source *source) {
    const char *path = url_shown(ast->path, binder->planner->arena, binder->err);
    TRY(path);
    const char *end = path + strlen(path);
    while (end > path && end[-1] == '/')
        end--;
    const char *name = end;
    while (name > path && name[-1] != '/')
        name--;
    TRY(source->name = arena_text(binder->planner->arena, name, strcspn(name, "./"), binder->err));
    FileRequest request = new_request(binder, NULL);
    return PLAN_PUSH(binder->planner, &request.patterns, ast->path) &&
           scan_files(binder, &request, source);
}

// A name without quotes can only stand for a file of the working directory.
static bool hint_file_of_name(const Binder *binder, const AstName *name, Error *missing) {
    static const char *const endings[] = {"csv", "tsv", "json", "jsonl", "xlsx", "parquet"};
    Arena *arena = binder->planner->arena;
    for (size_t i = 0; !name->quoted && !missing->hint[0] && i < COUNT_OF(endings); i++) {
        const char *path = arena_format(arena, binder->err, "%s.%s", name->spelling, endings[i]);
        File *file;
        TRY(path);
        if (catalog_find_file(binder->catalog, path, arena, &file, binder->err))
            error_hint(missing, "To read the file of that name, write '%s'.", path);
        else
            TRY(!error_is_transient(binder->err));
    }
    return true;
}

bool bind_file_of_name(const Binder *binder, const AstTable *ast, Source *source) {
    Error missing = *binder->err;
    Buffer joined = buffer_new(binder->planner->arena);
    for (uint32_t i = 0; i < ast->names.count; i++)
        buffer_format(&joined, "%s%s", i > 0 ? "." : "", ast->names.items[i].spelling);
    AstTable file = {.kind = AST_TABLE_FILE, .path = buffer_text(&joined, binder->err)};
    TRY(file.path);
    if (format_of_path(file.path)) {
        if (bind_file(binder, &file, source)) return true;
        TRY(error_is(binder->err, SQLSTATE_UNDEFINED_FILE) ||
            error_is(binder->err, SQLSTATE_INSUFFICIENT_PRIVILEGE));
    } else if (ast->names.count == 1) {
        TRY(hint_file_of_name(binder, &ast->names.items[0], &missing));
    }
    *binder->err = missing;
    return false;
}

// As in DuckDB, a bare word in an option is text: compression = gzip, types = {'day': DATE}.
static bool quote_words(const Planner *planner, AstExpr *ast, AstExpr **out) {
    *out = ast;
    bool is_word = ast->kind == AST_COLUMN && ast->names.count == 1;
    if (!is_word && ast->kind != AST_ARRAY && ast->kind != AST_STRUCT) return true;
    AstExpr *copy = *out = arena_copy(planner->arena, ast, sizeof *ast, planner->err);
    TRY(copy);
    if (is_word) {
        copy->kind = AST_STRING;
        copy->text = ast->names.items[0].spelling;
        return true;
    }
    copy->args = (AstExprList){0};
    for (uint32_t i = 0; i < ast->args.count; i++) {
        AstExpr *item;
        TRY(quote_words(planner, ast->args.items[i], &item) &&
            PLAN_PUSH(planner, &copy->args, item));
    }
    return true;
}

static bool evaluate(const Binder *binder, const Expr *expr, int32_t position, const char *what,
                     Value *out) {
    if (expr_is_variable(expr)) return fail_unsupported(binder, position, what);
    ExprBuilder builder = builder_at(binder, position);
    TRY(check_has_value(&builder, expr));
    return expr_evaluate_constant(expr, binder->planner->arena, out, binder->err);
}

static bool add_option(const Clause *clause, const AstName *name, AstExpr *ast,
                       FileOptions *options) {
    const Binder *binder = clause->binder;
    const Planner *planner = binder->planner;
    char *folded = arena_text(planner->arena, name->text, strlen(name->text), binder->err);
    TRY(folded);
    for (char *at = folded; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    FileOption option = {.name = folded, .position = name->position};
    const Expr *expr = NULL;
    TRY(quote_words(planner, ast, &ast) && bind_expr(clause, ast, &expr));
    TRY(default_to_text(binder, &expr));
    TRY(evaluate(binder, expr, name->position, "an option that is not a constant", &option.value));
    return PLAN_PUSH(planner, &options->list, option);
}

static bool fail_path(const Binder *binder, const AstExpr *call, const char *fault) {
    return FAIL_AT(binder->err, call->position, SQLSTATE_INVALID_PARAMETER_VALUE,
                   "the path of %s must not be %s", call->call->name.text, fault);
}

static bool add_pattern(const Planner *planner, const String *text, TextList *out) {
    const char *pattern = arena_text(planner->arena, string_text(text), text->length, planner->err);
    return pattern && PLAN_PUSH(planner, out, pattern);
}

static bool is_path_type(Type type) {
    if (type.id == TYPE_LIST) type = type_element(type);
    return type.id == TYPE_UNKNOWN || type_is_text(type);
}

static bool bind_patterns(const Clause *clause, const AstExpr *call, AstExprList asts,
                          TextList *out) {
    const Binder *binder = clause->binder;
    ExprList args = {0};
    for (uint32_t i = 0; i < asts.count; i++) {
        AstExpr *ast = asts.items[i];
        const Expr *arg = NULL;
        if (ast->kind == AST_COLUMN && ast->names.items[0].quoted) // As in read_csv("a.csv").
            TRY(quote_words(binder->planner, ast, &ast));
        TRY(bind_expr(clause, ast, &arg) && PLAN_PUSH(binder->planner, &args, arg));
    }
    if (args.count != 1 || !is_path_type(args.items[0]->type))
        return fail_no_function(binder, call, args, false);
    Value paths;
    TRY(evaluate(binder, args.items[0], call->position, "a path that is not a constant", &paths));
    if (paths.is_null) return fail_path(binder, call, "NULL");
    if (paths.type.id != TYPE_LIST) return add_pattern(binder->planner, &paths.as.string, out);
    PackedList list = packed_list(&paths.as.string, 0);
    for (uint32_t i = 0; i < list.count; i++) {
        Datum path;
        if (!packed_list_get(&list, i, &path)) return fail_path(binder, call, "NULL");
        TRY(add_pattern(binder->planner, &path.string, out));
    }
    return list.count > 0 || fail_path(binder, call, "an empty list");
}

bool bind_file_function(const Clause *clause, const AstExpr *call, const FileFormat *format,
                        Source *source) {
    const Binder *binder = clause->binder;
    TRY(check_call_schema(binder, call) && check_plain_call(binder, call));
    FileRequest request = new_request(binder, format);
    AstNameList names = call->call->argument_names;
    AstExprList unnamed = call->args;
    unnamed.count -= names.count;
    TRY(bind_patterns(clause, call, unnamed, &request.patterns));
    for (uint32_t i = 0; i < names.count; i++)
        TRY(add_option(clause, &names.items[i], call->args.items[unnamed.count + i],
                       &request.options));
    return scan_files(binder, &request, source);
}

bool bind_glob(const Clause *clause, const AstExpr *call, Source *source) {
    const Binder *binder = clause->binder;
    const Planner *planner = binder->planner;
    TRY(check_call_schema(binder, call) && check_plain_call(binder, call));
    if (call->call->argument_names.count > 0)
        return fail_unsupported(binder, call->position, "a named argument of glob");
    TextList patterns = {0}, names;
    TRY(bind_patterns(clause, call, call->args, &patterns));
    TRY(catalog_list_files(binder->catalog, patterns, planner->arena, &names, binder->err));

    TRY(source->node = node_new(planner, PLAN_VALUES, NULL));
    source->node->values.row_count = names.count;
    ExprBuilder builder = builder_at(binder, call->position);
    for (uint32_t i = 0; i < names.count; i++) {
        TRY(utf8_check_text(names.items[i], strlen(names.items[i]), binder->err));
        const Expr *name = build_text(&builder, names.items[i]);
        TRY(name && PLAN_PUSH(planner, &source->node->values.cells, name));
    }
    return source_add_output(planner, source, "file", type_of(TYPE_TEXT));
}
