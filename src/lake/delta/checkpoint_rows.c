// Nested values are written as the JSON that a commit would have, so that one parser reads both.
#include "lake/delta/checkpoint_rows.h"

#include "parquet/bytes.h"
#include "table/field_column.h"
#include "table/files/names.h"
#include "vector/json/value.h"

static const struct {
    const char *action, *field; // Without a field, the whole action.
    TypeId type;
    const char *mark; // A member without which a whole action counts as absent.
} wanted[CHECKPOINT_FIELD_COUNT] = {
    [CHECKPOINT_PATH] = {"add", "path", TYPE_TEXT},
    [CHECKPOINT_SIZE] = {"add", "size", TYPE_INT64},
    [CHECKPOINT_PARTITION] = {"add", "partitionValues", TYPE_MAP},
    [CHECKPOINT_STATS] = {"add", "stats", TYPE_TEXT},
    [CHECKPOINT_PARSED_STATS] = {"add", "stats_parsed", TYPE_STRUCT},
    [CHECKPOINT_VECTOR] = {"add", "deletionVector", TYPE_STRUCT},
    [CHECKPOINT_PROTOCOL] = {"protocol", NULL, TYPE_STRUCT, "minReaderVersion"},
    [CHECKPOINT_METADATA] = {"metaData", NULL, TYPE_STRUCT, "schemaString"},
    [CHECKPOINT_SIDECAR] = {"sidecar", NULL, TYPE_STRUCT, "path"},
};

static uint32_t find_column(const Table *table, const char *name) {
    for (uint32_t i = 0; i < table->column_count; i++)
        if (strcmp(table->columns[i].name, name) == 0) return i;
    return NO_MATCH;
}

static bool find_field(const Table *table, CheckpointField field, Arena *arena, uint32_t *out,
                       Error *err) {
    *out = find_column(table, wanted[field].action);
    if (*out == NO_MATCH) return true;
    const TableColumn *action = &table->columns[*out];
    if (action->unsupported || action->type.id != TYPE_STRUCT)
        return DAMAGED(err, "file \"%s\": cannot read column \"%s\": %s", table->label,
                       action->name,
                       action->unsupported ? action->unsupported : "it is not a struct");
    if (!wanted[field].field) return true;
    const char *name = field_column_name(action, wanted[field].field, arena, err);
    TRY(name);
    *out = find_column(table, name);
    if (*out == NO_MATCH)
        return field != CHECKPOINT_PATH ||
               DAMAGED(err, "file \"%s\": column \"add\" has no paths", table->label);
    if (table->columns[*out].type.id == wanted[field].type) return true;
    *out = NO_MATCH;
    return field == CHECKPOINT_STATS || field == CHECKPOINT_PARSED_STATS ||
           DAMAGED(err, "file \"%s\": column \"add.%s\" is not of type %s", table->label,
                   wanted[field].field, type_id_name(wanted[field].type));
}

bool checkpoint_choose_columns(const Table *table, Arena *arena, CheckpointColumns *out,
                               ScanRequest *request, Error *err) {
    uint32_t *positions = arena_array(arena, CHECKPOINT_FIELD_COUNT, sizeof *positions, err);
    TRY(request->positions = positions);
    for (CheckpointField field = 0; field < CHECKPOINT_FIELD_COUNT; field++) {
        uint32_t position;
        TRY(find_field(table, field, arena, &position, err));
        out->slots[field] = position == NO_MATCH ? NO_MATCH : request->output_count;
        if (position == NO_MATCH) continue;
        positions[request->output_count++] = position;
        TRY(ARRAY_PUSH(arena, &request->columns, position, err));
    }
    return true;
}

typedef struct Row {
    Value cells[CHECKPOINT_FIELD_COUNT];
    const ActionReader *reader;
} Row;

static TextCursor text_of(const Value *cell) {
    return cell->is_null ? (TextCursor){0} : string_cursor(&cell->as.string);
}

// Empty for a NULL.
static bool json_of(const Row *row, CheckpointField field, TextCursor *out, Error *err) {
    const Value *cell = &row->cells[field];
    *out = (TextCursor){0};
    if (cell->is_null) return true;
    Buffer text = buffer_new(row->reader->scratch);
    JsonWriter writer = {.out = &text, .comma = ",", .colon = ":", .err = err};
    TRY(json_write(&writer, cell->type, &cell->as) && buffer_check(&text, err));
    *out = (TextCursor){text.data, text.data + text.length};
    return true;
}

static bool read_add(const Row *row, Error *err) {
    const Value *size = &row->cells[CHECKPOINT_SIZE];
    FileActionText text = {.path = text_of(&row->cells[CHECKPOINT_PATH]),
                           .stats = text_of(&row->cells[CHECKPOINT_STATS]),
                           .bytes = size->is_null ? -1 : size->as.i64};
    if (cursor_done(&text.path)) return true;
    if (cursor_done(&text.stats)) TRY(json_of(row, CHECKPOINT_PARSED_STATS, &text.stats, err));
    return json_of(row, CHECKPOINT_PARTITION, &text.partition, err) &&
           json_of(row, CHECKPOINT_VECTOR, &text.vector, err) &&
           actions_add_file(row->reader, &text, err);
}

static bool read_whole_action(const Row *row, CheckpointField field, Error *err) {
    TextCursor json, mark;
    TRY(json_of(row, field, &json, err));
    if (!json_member(json, cursor_over(wanted[field].mark), true, &mark)) return true;
    return json_kind(mark) == JSON_NULL ||
           actions_read_one(row->reader, cursor_over(wanted[field].action), json, err);
}

bool checkpoint_read_rows(const CheckpointColumns *columns, const Batch *batch,
                          const ActionReader *reader, Error *err) {
    Row row = {.reader = reader};
    for (uint32_t at = 0; at < batch->row_count; at++, arena_reset(reader->scratch)) {
        for (CheckpointField field = 0; field < CHECKPOINT_FIELD_COUNT; field++) {
            uint32_t slot = columns->slots[field];
            row.cells[field] =
                slot == NO_MATCH ? (Value){.is_null = true} : vector_get(&batch->columns[slot], at);
            if (wanted[field].mark) TRY(read_whole_action(&row, field, err));
        }
        TRY(read_add(&row, err));
    }
    return true;
}
