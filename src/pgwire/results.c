#include "pgwire/results.h"

#include "pgwire/messages.h"

// A Query has no format codes, but a FETCH in it follows the cursor's declaration.
static bool choose_formats(const Results *results, const Statement *statement, const bool **out,
                           Error *err) {
    *out = results->portal ? results->portal->is_binary : NULL;
    if (results->portal || !statement->is_binary) return true;
    bool *is_binary = arena_array(statement->arena, statement->column_count, sizeof(bool), err);
    TRY(*out = is_binary);
    for (uint32_t i = 0; i < statement->column_count; i++)
        is_binary[i] = true;
    return true;
}

static bool check_wait(const void *statement, uint32_t *wait_ms, Error *err) {
    return statement_check_wait(statement, wait_ms, err);
}

static bool begin_result(ResultSink *sink, const Statement *statement, Error *err) {
    Results *results = (Results *)sink;
    results->has_begun = true;
    for (uint32_t i = 0; i < statement->notices.count; i++) {
        const Notice *notice = &statement->notices.items[i];
        TRY(send_report(results->wire, notice->is_warning ? SEVERITY_WARNING : SEVERITY_NOTICE,
                        &notice->report, err));
    }
    // Giving up frees the query's memory, and a statement that has no more to do must not fail.
    if (statement->returns_rows || statement->ast->kind == AST_STATEMENT_COPY_TO)
        results->wire->patience = (Patience){check_wait, statement};
    if (!statement->returns_rows) return true;

    const bool *is_binary;
    TRY(choose_formats(results, statement, &is_binary, err));
    TRY(results->writer = tuple_writer_new(statement->column_count, is_binary,
                                           statement->session.style, statement->arena, err));
    return results->portal ||
           send_row_description(results->wire, statement->columns, statement->sources, is_binary,
                                statement->column_count, err);
}

static bool take_rows(ResultSink *sink, const Batch *batch, Error *err) {
    Results *results = (Results *)sink;
    return send_rows(results->wire, results->writer, batch, err);
}

static bool end_result(ResultSink *sink, const Statement *statement, Error *err) {
    const Results *results = (Results *)sink;
    results->wire->patience = (Patience){0};
    if (statement->returns_rows && results->max_rows > 0 &&
        statement->row_count == results->max_rows)
        return send_signal(results->wire, SIGNAL_PORTAL_SUSPENDED, err);
    Error summary;
    if (statement_summarize(statement, &summary))
        TRY(send_report(results->wire, SEVERITY_INFO, &summary, err));
    return send_command_complete(results->wire, statement_tag(statement).text, err);
}

// Flushing lets rows that come slowly reach the client as they come.
static bool watch(ResultSink *sink, Error *err) {
    Wire *wire = ((Results *)sink)->wire;
    return wire_check(wire, err) && wire_flush(wire, err);
}

void results_init(Results *results, Wire *wire) {
    *results = (Results){.sink = {begin_result, take_rows, end_result, watch}, .wire = wire};
}

ResultSink *results_expect(Results *results, const Portal *portal, uint32_t max_rows) {
    results->portal = portal;
    results->max_rows = max_rows;
    results->has_begun = false;
    return &results->sink;
}
