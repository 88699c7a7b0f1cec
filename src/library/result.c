#include "library/result.h"

#include <errno.h>
#include <stdlib.h>

#include "base/utf8.h"
#include "library/backlog.h"
#include "library/run.h"
#include "library/worker_packing.h"

typedef struct Result {
    Runner runner;
    ResultSink inner; // The runner's own functions.
    Session *session;
    Errand errand;
    Arena arena;
    RunRequest request;

    // The session's thread has these until the errand is done. `row` is fixed by the first batch.
    ArrowField row;
    bool has_columns, is_query;
    Packer packer;
    WorkerPacking workers; // They take over once the result has filled a batch.
    bool is_set_aside;
    Backlog backlog; // It follows the packer's rows.

    ArrowArray ready; // Under the session's lock. Released while no batch waits.
    atomic_bool is_abandoned;

    bool has_failed; // These two are the reader's.
    Error failure;
} Result;

// ---- Filling, on the session's thread

static bool has_same_columns(const ArrowField *a, const ArrowField *b) {
    TRY(a->child_count == b->child_count);
    for (uint32_t i = 0; i < a->child_count; i++)
        TRY(type_equal(a->children[i].type, b->children[i].type));
    return true;
}

static bool begin_rows(ResultSink *sink, const Statement *statement, Error *err) {
    Result *result = (Result *)sink;
    if (!result->runner.is_at_last) return true;
    ArrowField row;
    Arena *arena = result->has_columns ? statement->arena : &result->arena;
    TRY(schema_field_of_columns(statement->columns, statement->column_count, arena, &row, err));
    if (result->has_columns)
        return has_same_columns(&result->row, &row) ||
               FAIL(err, SQLSTATE_DATATYPE_MISMATCH,
                    "the result's types differ from one row of parameters to another");
    result->row = row;
    result->has_columns = true;
    result->is_query = statement->ast->kind == AST_STATEMENT_QUERY;
    worker_packing_init(&result->workers, &result->row, statement->session.style.zone);
    sink->packing = &result->workers.packing;
    return packer_init(&result->packer, &result->row, statement->session.style.zone, arena, err);
}

// Only this thread fills `ready`, so it stays empty once it has been seen so.
static bool has_room(Result *result) {
    pthread_mutex_lock(&result->session->lock);
    bool is_empty = !result->ready.release;
    pthread_mutex_unlock(&result->session->lock);
    return is_empty;
}

static void make_ready(Result *result, ArrowArray *batch) {
    pthread_mutex_lock(&result->session->lock);
    result->ready = *batch;
    pthread_mutex_unlock(&result->session->lock);
    pthread_cond_broadcast(&result->session->changed);
    batch->release = NULL;
}

static bool hand_over(Result *result, Error *err) {
    ArrowArray batch;
    TRY(backlog_take(&result->backlog, &result->packer, &batch, err));
    make_ready(result, &batch);
    return true;
}

static bool wait_for_reader(Result *result, Error *err) {
    Session *session = result->session;
    pthread_mutex_lock(&session->lock);
    while (result->ready.release && !result->is_abandoned && session->waiting_count == 0 &&
           caller_check(result->runner.caller, err))
        pthread_cond_wait(&session->changed, &session->lock);
    pthread_mutex_unlock(&session->lock);
    return caller_check(result->runner.caller, err);
}

// Ends with room for a batch, or with the rest of the result set aside. A change never waits for
// its reader, so that it has committed when the call returns.
static bool make_room(Result *result, Error *err) {
    if (result->is_set_aside) return true;
    TRY(!result->is_query || wait_for_reader(result, err));
    result->is_set_aside = !result->is_query || !has_room(result);
    result->workers.packing.is_on = !result->is_set_aside;
    return true;
}

static bool empty_packer(Result *result, Error *err) {
    if (packer_is_empty(&result->packer)) return true;
    return make_room(result, err) && (result->is_set_aside || hand_over(result, err));
}

static bool take_pack(Result *result, ArrowArray *pack, Error *err) {
    TRY(empty_packer(result, err) && make_room(result, err));
    if (result->is_set_aside) return backlog_add_array(&result->backlog, pack, err);
    make_ready(result, pack);
    return true;
}

static bool take_rows(ResultSink *sink, const Batch *batch, Error *err) {
    Result *result = (Result *)sink;
    sink->has_enough = result->is_abandoned;
    if (!result->runner.is_at_last || sink->has_enough) return true;
    ArrowArray *pack = result->workers.packing.received;
    if (pack) return take_pack(result, pack, err);
    if (packer_is_full(&result->packer)) TRY(empty_packer(result, err));
    if (result->is_set_aside) return backlog_add_rows(&result->backlog, batch, err);
    return packer_add(&result->packer, batch, err);
}

static bool watch(ResultSink *sink, Error *err) {
    Result *result = (Result *)sink;
    sink->has_enough = result->is_abandoned;
    bool is_due = result->is_query && !result->is_set_aside && packer_is_late(&result->packer);
    TRY(!is_due || !has_room(result) || hand_over(result, err));
    return result->inner.watch(sink, err);
}

static bool has_rows_left(const Result *result) {
    return !packer_is_empty(&result->packer) || !backlog_is_empty(&result->backlog);
}

static bool run(Session *session, void *context, Error *err) {
    UNUSED(session);
    Result *result = context;
    TRY(runner_run(&result->runner, &result->request, err));
    return !has_rows_left(result) || !has_room(result) || hand_over(result, err);
}

// After the statement's end.
static bool refill(Session *session, void *context, Error *err) {
    UNUSED(session);
    return hand_over(context, err);
}

// ---- Reading, on the caller's thread

// Waits for a query's next batch, or for the statement's end. If a batch is ready and `out` is
// given, it is moved there.
static bool wait_for_batch(Result *result, ArrowArray *out, Error *err) {
    Session *session = result->session;
    pthread_mutex_lock(&session->lock);
    while (!result->errand.is_done && (!result->ready.release || !result->is_query))
        pthread_cond_wait(&session->changed, &session->lock);
    bool ok = !result->errand.is_done || result->errand.ok;
    if (!ok) *err = result->errand.err;
    if (ok && out) {
        *out = result->ready;
        result->ready.release = NULL;
        pthread_cond_broadcast(&session->changed);
    }
    pthread_mutex_unlock(&session->lock);
    return ok;
}

static bool read_batch(Result *result, ArrowArray *out, Error *err) {
    Session *session = result->session;
    TRY(handle_check_not_inherited(&session->handle, err) && wait_for_batch(result, out, err));
    if (out->release || !has_rows_left(result)) return true;
    return caller_run((Caller){session, session->cancel_count}, refill, result, err) &&
           wait_for_batch(result, out, err);
}

static int note_failure(Result *result) {
    result->has_failed = true;
    if (error_is(&result->failure, SQLSTATE_QUERY_CANCELED)) return ECANCELED;
    return error_is(&result->failure, SQLSTATE_OUT_OF_MEMORY) ? ENOMEM : EIO;
}

static Result *result_of(const ArrowArrayStream *stream) {
    return stream && stream->release ? stream->private_data : NULL;
}

static int get_schema(ArrowArrayStream *stream, ArrowSchema *out) {
    Result *result = result_of(stream);
    if (!result || !out) return EINVAL;
    return schema_export(&result->row, out, &result->failure) ? 0 : note_failure(result);
}

static int get_next(ArrowArrayStream *stream, ArrowArray *out) {
    Result *result = result_of(stream);
    if (!result || !out) return EINVAL;
    out->release = NULL;
    if (result->has_failed || !read_batch(result, out, &result->failure))
        return note_failure(result);
    return 0;
}

static const char *get_last_error(ArrowArrayStream *stream) {
    const Error *failure = result_failure(stream);
    return failure ? failure->message : NULL;
}

static void free_result(Result *result) {
    Session *session = result->session;
    pthread_mutex_lock(&session->lock);
    result->is_abandoned = true;
    if (session->errand == &result->errand) pthread_cond_broadcast(&session->changed);
    while (session->errand == &result->errand)
        pthread_cond_wait(&session->changed, &session->lock);
    pthread_mutex_unlock(&session->lock);
    if (result->ready.release) result->ready.release(&result->ready);
    backlog_clear(&result->backlog);
    arena_release(&result->arena);
    caller_leave(result->runner.caller);
    free(result);
}

static void release(ArrowArrayStream *stream) {
    Result *result = result_of(stream);
    if (!result) return;
    Error ignored;
    if (handle_check_not_inherited(&result->session->handle, &ignored)) free_result(result);
    stream->release = NULL;
}

const Error *result_failure(const ArrowArrayStream *stream) {
    const Result *result = stream && stream->release == release ? stream->private_data : NULL;
    return result && result->has_failed ? &result->failure : NULL;
}

// ---- Starting

static bool copy_parameter(const char *text, Arena *arena, Value *out, Error *err) {
    *out = value_null(type_of(TYPE_UNKNOWN));
    if (!text) return true;
    size_t length = strlen(text);
    if (length > STRING_MAX_BYTES)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "a parameter must be under 1 GiB");
    TRY(utf8_check_text(text, length, err) && arena_keep_text(arena, &text, err));
    *out = value_string(type_of(TYPE_UNKNOWN), text, length);
    return true;
}

static bool copy_request(Result *result, const QueryText *query, Error *err) {
    if (!query->sql) return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "the SQL text is missing");
    if (query->parameter_count > 0 && !query->parameters)
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "the parameters are missing");
    if (query->parameter_count > PREPARED_MAX_PARAMETERS)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                    "a statement can have at most %d parameters", PREPARED_MAX_PARAMETERS);
    Arena *arena = &result->arena;
    RunRequest *request = &result->request;
    Value *values = arena_array(arena, query->parameter_count, sizeof *values, err);
    *request = (RunRequest){query->sql, values, (uint32_t)query->parameter_count};
    TRY(values && arena_keep_text(arena, &request->sql, err));
    for (size_t i = 0; i < query->parameter_count; i++)
        TRY(copy_parameter(query->parameters[i], arena, &values[i], err));
    return !query->parameter_rows || intake_read(result->runner.caller, query->parameter_rows,
                                                 arena, &request->value_rows, err);
}

static bool start(Result *result, const QueryText *query, bool gives_rows, int64_t *row_count,
                  Error *err) {
    TRY(copy_request(result, query, err));
    ResultSink *sink = &result->runner.sink;
    result->inner = *sink;
    if (gives_rows)
        *sink =
            (ResultSink){.begin = begin_rows, .rows = take_rows, .end = sink->end, .watch = watch};
    result->errand = (Errand){.caller = result->runner.caller, .run = run, .context = result};
    errand_start(&result->errand);
    TRY(wait_for_batch(result, NULL, err));
    *row_count = result->is_query ? -1 : result->runner.row_count;
    return true;
}

bool result_run(uint64_t session_id, const QueryText *query, ArrowArrayStream *out,
                int64_t *row_count, Error *err) {
    Caller caller;
    if (out) *out = (ArrowArrayStream){0};
    TRY(caller_enter(session_id, &caller, err));
    Result *result = malloc(sizeof *result);
    if (!result) {
        caller_leave(caller);
        return fail_out_of_memory(err);
    }
    Session *session = caller.session;
    *result =
        (Result){.runner = runner_new(caller), .session = session, .row = {.kind = ARROW_STRUCT}};
    arena_init(&result->arena, &session->account);
    backlog_init(&result->backlog, &session->account, &session->connection->spill_space);
    bool ok = start(result, query, out != NULL, row_count, err);
    if (ok && out)
        *out = (ArrowArrayStream){get_schema, get_next, get_last_error, release, result};
    else
        free_result(result);
    return ok;
}
