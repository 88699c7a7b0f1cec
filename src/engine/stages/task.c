#include "engine/stages/task.h"

#include "base/hash.h"
#include "engine/query.h"
#include "engine/settings/fragment_settings.h"
#include "exec/exchange/send.h"

static const AstStatement task_ast = {.kind = AST_STATEMENT_QUERY};

// Some inputs may serve only other tasks of the stage.
static uint32_t inputs_needed(const PlanNode *node) {
    uint32_t count = node->kind == PLAN_RECEIVE ? node->receive.input + 1 : 0;
    for (uint32_t i = 0; i < node->inputs.count; i++) {
        uint32_t below = inputs_needed(node->inputs.items[i]);
        count = MAX(count, below);
    }
    return count;
}

static bool check_io(const Plan *plan, const TaskIo *io, Error *err) {
    const ExchangePlan *exchange = &plan->exchange;
    uint32_t needed =
        exchange->kind == EXCHANGE_RANGE ? exchange->sample_input + 1 : inputs_needed(plan->root);
    if (io->input_count < needed)
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "the task needs %u input%s, but got %u",
                    needed, needed == 1 ? "" : "s", io->input_count);
    return exchange->kind == EXCHANGE_NONE || io->writer.write ||
           FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "the task has nowhere to send its rows");
}

uint64_t task_hash_seed(uint64_t query_seed, uint32_t stage) {
    return hash_word(query_seed + stage);
}

static bool take_fragment(Statement *statement, const Fragment *fragment, const TaskIo *io,
                          Error *err) {
    const Plan *plan = statement->plan = fragment->plan;
    TaskRun run = {task_hash_seed(fragment->hash_seed, fragment->stage), io->inputs};
    TRY(check_io(plan, io, err));
    TRY(statement->task = arena_copy(statement->arena, &run, sizeof run, err));
    statement->command = "SELECT";
    statement->tag_has_count = true;
    if (plan->exchange.kind == EXCHANGE_NONE)
        return statement_declare_results(statement, plan->root->outputs.count, err);

    RowTarget *target = arena_alloc(statement->arena, sizeof *target, err);
    SendRequest request = {plan, fragment->hash_seed, io->inputs, io->writer};
    statement->target = target;
    return target && send_target_new(&request, statement->arena, target, err);
}

static bool read_fragment(const Statement *statement, const TaskRequest *request, Fragment *out,
                          Error *err) {
    return fragment_read(request->fragment, request->fragment_bytes, &statement->catalog,
                         &statement->session, statement->arena, out, err);
}

bool task_start(Connection *connection, const TaskRequest *request, Arena *arena, Statement **out,
                Error *err) {
    Fragment fragment;
    TRY(statement_new(connection, &task_ast, NULL, arena, out, err));
    TRY(read_fragment(*out, request, &fragment, err));
    connection_save_settings(connection);
    TRY(fragment_apply_settings(&fragment, &connection->settings, arena, err));
    return take_fragment(*out, &fragment, &request->io, err);
}

static bool new_within(const Statement *outer, Arena *arena, Statement **out, Error *err) {
    TRY(statement_new_within(outer, &task_ast, arena, out, err));
    (*out)->recording = NULL;
    (*out)->runs_other_text = outer->runs_other_text || outer->named.has_view;
    return true;
}

bool task_start_within(const Statement *outer, const TaskRequest *request, Arena *arena,
                       Statement **out, Error *err) {
    Fragment fragment;
    TRY(new_within(outer, arena, out, err));
    // The fragment names only the files that binding `outer` has allowed.
    (*out)->catalog.file_access = FILE_ACCESS_UNRESTRICTED;
    return read_fragment(*out, request, &fragment, err) &&
           take_fragment(*out, &fragment, &request->io, err);
}

bool task_start_fragment(const Statement *outer, const Fragment *fragment, const TaskIo *io,
                         Arena *arena, Statement **out, Error *err) {
    return new_within(outer, arena, out, err) && take_fragment(*out, fragment, io, err);
}

static void add_scans(const PlanNode *node, const NodeProfile *profiles, TaskTotals *totals) {
    for (uint32_t i = 0; i < node->inputs.count; i++)
        add_scans(node->inputs.items[i], profiles, totals);
    if (node->kind != PLAN_SCAN) return;
    const NodeProfile *profile = &profiles[node->number];
    totals->scanned_rows += profile->rows;
    for (uint32_t i = 0; i < profile->facts.list.count; i++) {
        const Fact *fact = &profile->facts.list.items[i];
        if (strcmp(fact->name, "Bytes scanned") == 0)
            totals->scanned_bytes += (uint64_t)fact->number;
    }
}

TaskTotals task_totals(const Statement *task) {
    TaskTotals totals = {.sent_rows = task->row_count};
    add_scans(task->plan->root, admitted_query_profile(task->query)->nodes, &totals);
    return totals;
}
