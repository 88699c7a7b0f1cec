#include "lake/iceberg/foreign/functions.h"

#include <inttypes.h>

#include "lake/iceberg/foreign/find_metadata.h"
#include "lake/iceberg/foreign/table.h"
#include "lake/place.h"
#include "table/memory/memory.h"
#include "vector/packed.h"
#include "vector/time/calendar.h"

#define NO_TIME INT64_MIN

// tarn's own tables may always be moved.
static bool load_table(const LakeCall *call, const char *function, Arena *arena, ForeignTable *out,
                       Error *err) {
    bool has_moved = false;
    FoundMetadata found;
    TRY(option_bool(call->options, "allow_moved_paths", &has_moved));
    TRY(find_metadata(call, function, arena, &found, err));
    TRY(foreign_table_load(&call->access, found.path, has_moved ? found.folder : NULL, arena, out,
                           err));
    return has_moved || !out->version->written_root ||
           foreign_table_load(&call->access, found.path, found.folder, arena, out, err);
}

// ---- Time travel

// At most one of these is given.
typedef struct Travel {
    const FileOption *id;
    int64_t snapshot_id, instant;
    const char *branch, *tag, *reference;
} Travel;

static bool read_travel(const LakeCall *call, Travel *out, Error *err) {
    static const char id_names[] = "snapshot_id snapshot_from_id";
    FileOptions *options = call->options;
    *out = (Travel){.instant = NO_TIME};
    TRY(option_find(options, id_names, &out->id));
    TRY(option_integer(options, id_names, INT64_MIN, INT64_MAX, &out->snapshot_id));
    TRY(option_instant(options, "timestamp snapshot_from_timestamp", call->zone, &out->instant));
    TRY(option_text(options, "branch", &out->branch) && option_text(options, "tag", &out->tag));
    TRY(option_text(options, "ref", &out->reference));
    int given =
        !!out->id + (out->instant != NO_TIME) + !!out->branch + !!out->tag + !!out->reference;
    return given <= 1 || FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                              "give only one of a snapshot, a timestamp, a branch and a tag");
}

static const LakeReference *find_reference(const LakeVersion *version, const char *name) {
    for (uint32_t i = 0; i < version->references.count; i++)
        if (strcmp(version->references.items[i].name, name) == 0)
            return &version->references.items[i];
    return NULL;
}

static bool hint_at_snapshots(Error *err) {
    error_hint(err, "The function iceberg_snapshots lists those that are kept.");
    return false;
}

// A branch can still be written to, and so has the table's present columns.
static bool follow_reference(const LakeCall *call, const LakeVersion *version, const Travel *travel,
                             const LakeSnapshot **out, bool *is_past, Error *err) {
    const char *name = travel->branch ? travel->branch : travel->reference;
    if (travel->tag) name = travel->tag;
    if (!travel->tag && strcmp(name, "main") == 0) return true;
    const LakeReference *found = find_reference(version, name);
    bool suits = found && (travel->reference || found->is_tag == (travel->tag != NULL));
    *out = suits ? lake_snapshot_by_id(version, found->snapshot_id) : NULL;
    *is_past = suits && found->is_tag;
    if (*out) return true;
    const char *kind = travel->branch ? "branch" : "branch or tag";
    error_set(err, 0, SQLSTATE_INVALID_PARAMETER_VALUE, "table \"%s\" has no %s \"%s\"", call->name,
              travel->tag ? "tag" : kind, name);
    return hint_at_snapshots(err);
}

static bool choose_snapshot(const LakeCall *call, const LakeVersion *version, const Travel *travel,
                            const LakeSnapshot **out, bool *is_past, Error *err) {
    *out = version->current;
    *is_past = travel->id || travel->instant != NO_TIME;
    if (travel->branch || travel->tag || travel->reference)
        return follow_reference(call, version, travel, out, is_past, err);
    if (!*is_past) return true;
    *out = travel->id ? lake_snapshot_by_id(version, travel->snapshot_id)
                      : lake_snapshot_at(
                            version, floor_divide(travel->instant, MICROSECONDS_PER_MILLISECOND));
    if (*out) return true;
    if (travel->id)
        error_set(err, 0, SQLSTATE_INVALID_PARAMETER_VALUE, "table \"%s\" has no snapshot %" PRId64,
                  call->name, travel->snapshot_id);
    else
        error_set(err, 0, SQLSTATE_INVALID_PARAMETER_VALUE,
                  "table \"%s\" has no snapshot from that time or earlier", call->name);
    return hint_at_snapshots(err);
}

bool iceberg_scan(const LakeCall *call, Arena *arena, const Table **out, Error *err) {
    Travel travel;
    ForeignTable table;
    const LakeSnapshot *snapshot;
    bool is_past;
    TRY(read_travel(call, &travel, err) && load_table(call, "iceberg_scan", arena, &table, err));
    TRY(choose_snapshot(call, table.version, &travel, &snapshot, &is_past, err));
    LakeColumns columns =
        lake_snapshot_definition(table.version, is_past ? snapshot : NULL).columns;
    if (foreign_table_open(&table, snapshot, columns, call->name, arena, out, err)) return true;
    if (error_is(err, SQLSTATE_UNDEFINED_FILE) && !table.place.foreign->folder)
        error_hint(err, "If the table has been moved or copied, add allow_moved_paths = true.");
    return false;
}

// ---- The list of snapshots

static Value text_value(const char *text) {
    return text[0] ? value_string(type_of(TYPE_TEXT), text, strlen(text))
                   : value_null(type_of(TYPE_TEXT));
}

static Value time_value(int64_t time_ms) {
    int64_t instant;
    bool is_held = !__builtin_mul_overflow(time_ms, MICROSECONDS_PER_MILLISECOND, &instant) &&
                   timestamp_in_range(instant);
    return is_held ? value_integer(type_of(TYPE_TIMESTAMP), instant)
                   : value_null(type_of(TYPE_TIMESTAMP));
}

static bool list_references(const LakeVersion *version, int64_t snapshot_id, Arena *arena,
                            Value *out, Error *err) {
    ListBuilder names = list_builder_new(type_of(TYPE_TEXT), arena);
    for (uint32_t i = 0; i < version->references.count; i++) {
        const LakeReference *reference = &version->references.items[i];
        String name = string_make(reference->name, strlen(reference->name));
        if (reference->snapshot_id == snapshot_id) list_builder_add(&names, &name);
    }
    *out = (Value){0};
    return type_list(type_of(TYPE_TEXT), arena, &out->type, err) &&
           list_builder_finish(&names, arena, &out->as.string, err);
}

enum { SNAPSHOT_COLUMNS = 9 };

static const char *const snapshot_column_names[SNAPSHOT_COLUMNS] = {
    "sequence_number", "snapshot_id", "timestamp_ms", "manifest_list", "operation",
    "parent_id",       "schema_id",   "is_current",   "refs"};

static bool describe_snapshot(const LakeVersion *version, const LakeSnapshot *snapshot,
                              Arena *arena, Value out[SNAPSHOT_COLUMNS], Error *err) {
    Type bigint = type_of(TYPE_INT64);
    Value cells[SNAPSHOT_COLUMNS] = {
        value_integer(bigint, snapshot->sequence),
        value_integer(bigint, snapshot->id),
        time_value(snapshot->time_ms),
        text_value(snapshot->manifest_list),
        text_value(snapshot->operation),
        snapshot->parent_id > 0 ? value_integer(bigint, snapshot->parent_id) : value_null(bigint),
        value_integer(type_of(TYPE_INT32), snapshot->schema_id),
        value_bool(snapshot == version->current)};
    memcpy(out, cells, sizeof cells);
    return list_references(version, snapshot->id, arena, &out[SNAPSHOT_COLUMNS - 1], err);
}

bool iceberg_snapshots(const LakeCall *call, Arena *arena, const Table **out, Error *err) {
    ForeignTable table;
    TRY(load_table(call, "iceberg_snapshots", arena, &table, err));
    const LakeVersion *version = table.version;
    Value cells[SNAPSHOT_COLUMNS];
    Vector vectors[SNAPSHOT_COLUMNS];
    TableColumn columns[SNAPSHOT_COLUMNS];
    LakeSnapshot blank = {.manifest_list = "", .operation = ""}; // It shows the types.
    TRY(describe_snapshot(version, &blank, arena, cells, err));
    for (uint32_t i = 0; i < SNAPSHOT_COLUMNS; i++)
        columns[i] = (TableColumn){snapshot_column_names[i], cells[i].type};
    MemoryWriter *writer;
    TRY(memory_writer_new(columns, SNAPSHOT_COLUMNS, arena, &writer, err));
    for (uint32_t row = 0; row < version->snapshots.count; row++) {
        TRY(describe_snapshot(version, &version->snapshots.items[row], arena, cells, err));
        for (uint32_t i = 0; i < SNAPSHOT_COLUMNS; i++)
            vectors[i] = vector_constant(&cells[i]);
        TRY(memory_writer_add(writer, &(Batch){vectors, SNAPSHOT_COLUMNS, 1}, err));
    }
    const MemoryRows *rows;
    return memory_writer_finish(writer, &rows, err) &&
           memory_table(rows, call->name, arena, out, err);
}
