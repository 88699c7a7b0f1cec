// delta_history: a row for each commit that the log still has, newest first.
#include "base/transient.h"
#include "lake/delta/commit_times.h"
#include "lake/delta/delta.h"
#include "table/memory/memory.h"
#include "vector/json/value.h"

enum { COLUMN_VERSION, COLUMN_TIMESTAMP, FIRST_INFO_COLUMN };

static const struct {
    const char *name;
    TypeId type;
    const char *member; // Of commitInfo. NULL for all of it.
} shown[] = {
    [COLUMN_VERSION] = {"version", TYPE_INT64},
    [COLUMN_TIMESTAMP] = {"timestamp", TYPE_TIMESTAMPTZ},
    {"operation", TYPE_TEXT, "operation"},
    {"parameters", TYPE_JSONB, "operationParameters"},
    {"metrics", TYPE_JSONB, "operationMetrics"},
    {"user_name", TYPE_TEXT, "userName"},
    {"engine", TYPE_TEXT, "engineInfo"},
    {"read_version", TYPE_INT64, "readVersion"},
    {"commit_info", TYPE_JSONB, NULL},
};

// A writer may put anything in commitInfo, so what does not suit the column is NULL.
static bool read_cell(uint32_t column, TextCursor json, Arena *scratch, Value *out, Error *err) {
    *out = value_null(type_of(shown[column].type));
    const char *member = shown[column].member;
    if (member && !json_member(json, cursor_over(member), false, &json)) return true;
    if (cursor_done(&json) || json_kind(json) == JSON_NULL) return true;
    Datum datum;
    if (!json_read(out->type, json, NULL, scratch, &datum, err)) return !error_is_transient(err);
    *out = (Value){.type = out->type, .as = datum};
    return true;
}

static bool add_row(MemoryWriter *writer, const CommitInfo *commit, Arena *scratch, Error *err) {
    Value cells[COUNT_OF(shown)] = {
        [COLUMN_VERSION] = value_integer(type_of(TYPE_INT64), commit->version),
        [COLUMN_TIMESTAMP] = value_integer(type_of(TYPE_TIMESTAMPTZ), commit->time)};
    Vector vectors[COUNT_OF(shown)];
    for (uint32_t i = 0; i < COUNT_OF(shown); i++) {
        if (i >= FIRST_INFO_COLUMN) TRY(read_cell(i, commit->json, scratch, &cells[i], err));
        vectors[i] = vector_constant(&cells[i]);
    }
    return memory_writer_add(writer, &(Batch){vectors, COUNT_OF(shown), 1}, err);
}

bool delta_history(const LakeCall *call, Arena *arena, const Table **out, Error *err) {
    TRY(options_check_used(call->options, "delta_history"));
    DeltaLog log;
    CommitInfos commits;
    TRY(delta_log_new(&call->access, call->location, call->name, arena, &log, err));
    TRY(delta_read_history(&log, &commits, err));

    TableColumn columns[COUNT_OF(shown)];
    for (uint32_t i = 0; i < COUNT_OF(shown); i++)
        columns[i] = (TableColumn){shown[i].name, type_of(shown[i].type)};
    MemoryWriter *writer;
    Arena *scratch = arena_child(arena, NULL, err);
    TRY(scratch && memory_writer_new(columns, COUNT_OF(shown), arena, &writer, err));
    for (uint32_t i = commits.count; i-- > 0; arena_reset(scratch))
        TRY(add_row(writer, &commits.items[i], scratch, err));
    const MemoryRows *rows;
    const char *label = arena_format(arena, err, "history of %s", call->name);
    return label && memory_writer_finish(writer, &rows, err) &&
           memory_table(rows, label, arena, out, err);
}
