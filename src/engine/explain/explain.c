#include "engine/explain/explain.h"

#include <stdlib.h>
#include <strings.h>

#include "base/clock.h"
#include "engine/cluster/cluster.h"
#include "engine/explain/recording.h"
#include "engine/flag_option.h"
#include "engine/notices.h"
#include "engine/stages/staged.h"
#include "engine/text_result.h"
#include "engine/write/job.h"
#include "plan/explain/explain.h"

// ---- Options

typedef struct Options {
    ExplainFormat format;
    bool analyzes, shows_costs;
    uint32_t partitions; // 0 unless the stages are wanted.
} Options;

static bool read_format(const AstOption *option, ExplainFormat *out, Error *err) {
    static const char *const names[] = {
        [EXPLAIN_TEXT] = "text", [EXPLAIN_JSON] = "json", [EXPLAIN_HTML] = "html"};
    for (*out = 0; option->value && *out < COUNT_OF(names); (*out)++)
        if (strcasecmp(option->value, names[*out]) == 0) return true;
    return FAIL_AT(err, option->name.position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                   "EXPLAIN supports only FORMAT text, json and html");
}

static bool read_partitions(const AstOption *option, uint32_t *out, Error *err) {
    char *end = NULL;
    long count = option->value ? strtol(option->value, &end, 10) : 0;
    *out = (uint32_t)count;
    return (count >= 1 && count <= MAX_PARTITIONS && *end == '\0') ||
           FAIL_AT(err, option->name.position, SQLSTATE_INVALID_PARAMETER_VALUE,
                   "partitions requires a number between 1 and %d", MAX_PARTITIONS);
}

static bool read_option(const AstOption *option, Options *out, Error *err) {
    const char *name = option->name.text;
    int32_t position = option->name.position;
    if (strcmp(name, "format") == 0) return read_format(option, &out->format, err);
    if (strcmp(name, "partitions") == 0) return read_partitions(option, &out->partitions, err);
    bool enabled;
    TRY(read_flag_option(option, &enabled, err));
    if (strcmp(name, "analyze") == 0) {
        out->analyzes = enabled;
        return true;
    }
    if (strcmp(name, "costs") == 0) {
        out->shows_costs = enabled;
        return true;
    }
    // The plan always shows all that it has.
    static const char *const details[] = {"buffers", "settings", "summary",
                                          "timing",  "verbose",  "wal"};
    for (size_t i = 0; i < COUNT_OF(details); i++)
        if (strcmp(name, details[i]) == 0) return true;
    return FAIL_AT(err, position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                   "EXPLAIN option \"%s\" is not supported", name);
}

// Reads the options, on which the result's type depends.
static bool declare_result(Statement *statement, Options *out, Error *err) {
    static const char name[] = "QUERY PLAN";
    const AstOptionList *options = &statement->ast->options;
    *out = (Options){.shows_costs =
                         settings_number(&statement->connection->settings, SETTING_EXPLAIN_COSTS)};
    for (uint32_t i = 0; i < options->count; i++)
        TRY(read_option(&options->items[i], out, err));
    if (out->analyzes && out->partitions > 0)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "EXPLAIN options ANALYZE and PARTITIONS cannot be used together");
    statement->is_document = out->format != EXPLAIN_TEXT;
    TRY(declare_text_columns(statement, (const char *[]){name}, 1, err));
    if (out->format != EXPLAIN_JSON) return true;
    Field column = {.name = name, .type = type_of(TYPE_JSON)};
    statement->columns = arena_copy(statement->arena, &column, sizeof column, err);
    return statement->columns != NULL;
}

bool explain_declare_result(Statement *statement, Error *err) {
    Options options;
    return declare_result(statement, &options, err);
}

// ---- The statement that is explained

// Without its name. It has no operation if the statement changes nothing.
static ExplainedChange change_of_kind(AstStatementKind kind) {
    switch (kind) {
    case AST_STATEMENT_INSERT: return (ExplainedChange){"Insert", "on"};
    case AST_STATEMENT_UPDATE: return (ExplainedChange){"Update", "on"};
    case AST_STATEMENT_DELETE: return (ExplainedChange){"Delete", "on"};
    case AST_STATEMENT_MERGE: return (ExplainedChange){"Merge", "on"};
    case AST_STATEMENT_CREATE_TABLE: return (ExplainedChange){"Create", "table"};
    case AST_STATEMENT_COPY_FROM: return (ExplainedChange){"Copy", "into"};
    case AST_STATEMENT_COPY_TO: return (ExplainedChange){"Copy", "to"};
    default: return (ExplainedChange){0};
    }
}

static const char *changed_name(const Statement *subject) {
    const AstStatement *ast = subject->ast;
    if (ast->kind == AST_STATEMENT_COPY_TO) return ast->path;
    if (subject->job) return subject->job->subject->name;
    return ast->target->names.items[ast->target->names.count - 1].text;
}

bool explain_check_subject(const AstStatement *ast, Error *err) {
    bool is_copy = ast->kind == AST_STATEMENT_COPY_FROM || ast->kind == AST_STATEMENT_COPY_TO;
    if (is_copy && !ast->path)
        return FAIL_AT(err, ast->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "EXPLAIN of COPY needs a file, not STDIN or STDOUT");
    bool has_query =
        ast->query && (ast->kind == AST_STATEMENT_QUERY || ast->kind == AST_STATEMENT_CREATE_TABLE);
    return is_copy || has_query || ast_changes_rows(ast) || ast->executed.text ||
           FAIL_AT(err, ast->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                   "EXPLAIN supports only queries, INSERT, UPDATE, DELETE, MERGE, CREATE TABLE AS, "
                   "COPY and EXECUTE");
}

static bool plan_subject(Statement *subject, ExplainRequest *request, Error *err) {
    uint64_t start_ns = clock_now_ns();
    subject->is_only_planned = true;
    TRY(statement_dispatch(subject, true, err));
    request->planning_ns = clock_now_ns() - start_ns;
    return ARRAY_PUSH(subject->arena, &request->plans, (ExplainedPlan){subject->plan}, err);
}

static bool run_subject(Statement *subject, ExplainRequest *request, Error *err) {
    TRY(subject->recording = recording_new(subject->arena, err));
    TRY(statement_dispatch(subject, true, err));
    bool is_change = subject->ast->kind != AST_STATEMENT_QUERY;
    if (!is_change && cluster_takes(subject)) TRY(cluster_run_query(subject, err));
    TRY(statement_drain(subject, NULL, NULL, err));
    return recording_finish(subject->recording, is_change, subject->row_count, request, err);
}

static bool stage_subject(Statement *subject, uint32_t partitions, ExplainRequest *request,
                          Error *err) {
    if (subject->ast->kind != AST_STATEMENT_QUERY)
        return FAIL_AT(err, subject->ast->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "EXPLAIN option PARTITIONS supports only queries");
    Staged *staged;
    TRY(staged_new(subject, subject->plan, partitions, false, &staged, err));
    request->stages = &staged->stages;
    return true;
}

// Gives no lines if the cluster does not take the statement.
static bool explain_on_cluster(Statement *subject, Options options, ExplainRequest *request,
                               StageLines *out, Error *err) {
    Cluster *cluster = subject->connection->cluster;
    if (options.format != EXPLAIN_TEXT)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "on a cluster, EXPLAIN supports only FORMAT text");
    if (!options.analyzes)
        return plan_subject(subject, request, err) &&
               (!cluster_takes(subject) || cluster_explain(subject, out, err));
    cluster->explained = out;
    bool ok = run_subject(subject, request, err);
    cluster->explained = NULL;
    return ok;
}

static bool explain_in(Statement *statement, Options options, Arena *arena, ExplainRows *out,
                       Error *err) {
    ExplainRequest request = {
        .format = options.format, .shows_costs = options.shows_costs, .sql = statement->ast->text};
    Statement *subject;
    TRY(statement_new_within(statement, statement->ast->body, arena, &subject, err));
    if (statement->connection->cluster && options.partitions == 0) {
        StageLines stages = {statement->arena};
        TRY(explain_on_cluster(subject, options, &request, &stages, err));
        *out = stages.rows;
        if (out->count > 0) return statement_take_notices(statement, subject, err);
        TRY(ARRAY_PUSH(statement->arena, out, "This statement runs on the driver alone.", err));
    } else {
        TRY((options.analyzes ? run_subject : plan_subject)(subject, &request, err));
    }
    if (options.partitions > 0) TRY(stage_subject(subject, options.partitions, &request, err));
    request.change = change_of_kind(subject->ast->kind);
    if (request.change.operation) request.change.name = changed_name(subject);
    return statement_take_notices(statement, subject, err) &&
           plan_explain(&request, statement->arena, out, err);
}

bool start_explain(Statement *statement, Error *err) {
    statement->command = "EXPLAIN";
    Options options;
    ExplainRows rows = {0};
    Arena *arena = arena_child(statement->arena, NULL, err);
    TRY(arena && declare_result(statement, &options, err));
    TRY(explain_in(statement, options, arena, &rows, err));
    arena_release(arena);
    return set_text_rows(statement, rows.items, rows.count, err);
}
