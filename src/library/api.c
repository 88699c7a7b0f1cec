// The functions of tarn.h and tarn_cluster.h.
#include <tarn_cluster.h>

#include "library/ingest.h"
#include "library/result.h"
#include "library/scheduling.h"

static bool tell(bool ok, const Error *err, TarnError *out) {
    _Static_assert(sizeof out->message == sizeof err->message &&
                       sizeof out->hint == sizeof err->hint,
                   "TarnError is fixed for ever, so longer texts must be cut here");
    if (ok || !out) return ok;
    memcpy(out->sqlstate, err->sqlstate, sizeof out->sqlstate);
    memcpy(out->message, err->message, sizeof out->message);
    memcpy(out->hint, err->hint, sizeof out->hint);
    out->position = err->position;
    return false;
}

static bool clear_output(void *out, size_t bytes, Error *err) {
    if (!out) return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "the pointer \"out\" is NULL");
    memset(out, 0, bytes);
    return true;
}

const char *tarn_version(void) {
    return TARN_VERSION;
}

bool tarn_open(const char *location, const char *const *options, TarnDatabase *out,
               TarnError *error) {
    Error err = {0};
    bool ok =
        clear_output(out, sizeof *out, &err) && instance_open(location, options, &out->id, &err);
    return tell(ok, &err, error);
}

void tarn_close(TarnDatabase database) {
    handle_close(HANDLE_DATABASE, database.id);
}

bool tarn_connect(TarnDatabase database, TarnConnection *out, TarnError *error) {
    Error err = {0};
    bool ok = clear_output(out, sizeof *out, &err) && session_open(database.id, &out->id, &err);
    return tell(ok, &err, error);
}

void tarn_disconnect(TarnConnection connection) {
    handle_close(HANDLE_CONNECTION, connection.id);
}

bool tarn_execute(TarnConnection connection, const char *sql, const char *const *parameters,
                  size_t parameter_count, int64_t *row_count, TarnError *error) {
    Error err = {0};
    QueryText query = {sql, parameters, parameter_count};
    int64_t count = -1;
    bool ok = result_run(connection.id, &query, NULL, &count, &err);
    if (row_count) *row_count = count;
    return tell(ok, &err, error);
}

bool tarn_query(TarnConnection connection, const char *sql, const char *const *parameters,
                size_t parameter_count, struct ArrowArrayStream *out, TarnError *error) {
    Error err = {0};
    QueryText query = {sql, parameters, parameter_count};
    int64_t row_count;
    bool ok = clear_output(out, sizeof *out, &err) &&
              result_run(connection.id, &query, out, &row_count, &err);
    return tell(ok, &err, error);
}

bool tarn_stream_failed(const struct ArrowArrayStream *stream, TarnError *error) {
    const Error *failure = result_failure(stream);
    return !tell(!failure, failure, error);
}

bool tarn_register(TarnConnection connection, const char *name, struct ArrowArrayStream *stream,
                   TarnError *error) {
    Error err = {0};
    IngestTarget target = {.name.table = name, .is_temporary = true, .mode = INGEST_REPLACE};
    ArrowInput input;
    int64_t row_count;
    bool ok = arrow_input_of_stream(stream, &input, &err) &&
              ingest(connection.id, &target, &input, &row_count, &err);
    arrow_input_release(&input);
    return tell(ok, &err, error);
}

void tarn_cancel(TarnConnection connection) {
    session_cancel(connection.id);
}

// ---- Clusters

bool tarn_run_task(TarnConnection connection, TarnBytes code, const TarnBytes *inputs,
                   size_t input_count, TarnOutputs *out, TarnError *error) {
    Error err = {0};
    bool ok = clear_output(out, sizeof *out, &err) &&
              library_run_task(connection.id, code, (TaskInputs){inputs, input_count}, out, &err);
    return tell(ok, &err, error);
}

bool tarn_set_scheduler(TarnConnection connection, uint32_t partitions, TarnScheduler *scheduler,
                        void *context, TarnError *error) {
    Error err = {0};
    return tell(scheduling_set(connection.id, partitions, scheduler, context, &err), &err, error);
}

bool tarn_job_task(const TarnJob *job, uint32_t stage, uint32_t task, TarnTask *out,
                   TarnError *error) {
    Error err = {0};
    bool ok = clear_output(out, sizeof *out, &err) && scheduling_task(job, stage, task, out, &err);
    return tell(ok, &err, error);
}

bool tarn_job_run_task(const TarnJob *job, uint32_t stage, const TarnBytes *inputs,
                       size_t input_count, TarnOutputs *out, TarnError *error) {
    Error err = {0};
    bool ok = clear_output(out, sizeof *out, &err) &&
              scheduling_run_task(job, stage, (TaskInputs){inputs, input_count}, out, &err);
    return tell(ok, &err, error);
}

bool tarn_job_report(const TarnJob *job, uint32_t stage, uint32_t task, TarnBytes report,
                     TarnError *error) {
    Error err = {0};
    return tell(scheduling_report(job, stage, task, report, &err), &err, error);
}

bool tarn_job_check(const TarnJob *job, TarnError *error) {
    Error err = {0};
    return tell(scheduling_check(job, &err), &err, error);
}
