#include "catalog/system/rows.h"

#include "base/utf8.h"
#include "table/key_filter.h"
#include "table/memory/memory.h"
#include "table/scan_filter.h"
#include "vector/packed.h"
#include "vector/text/text_format.h"

#define NO_SLOT UINT32_MAX

struct SystemRows {
    SystemLayout layout;
    const ScanRequest *request;
    uint32_t *slots;        // For each of the table's columns, its place in the request.
    uint32_t last_position; // Of the column that was named last.
    Value *cells;           // The next row, by slot.
    Batch row;
    MemoryWriter *writer;

    bool *is_early;       // By slot: whether system_rows_may_pass is given it. NULL before that.
    Filter *early_filter; // The conditions on those alone, or NULL.

    Arena *arena, *scratch;
};

// ---- Cells

Value system_number(uint64_t value) {
    return system_integer((int64_t)value);
}

Value system_integer(int64_t value) {
    return value_integer(type_of(TYPE_INT64), value);
}

Value system_text(const char *value) {
    Type type = type_of(TYPE_TEXT);
    if (!value) return value_null(type);
    return value_string(type, value, utf8_valid_prefix(value, strlen(value)));
}

bool system_texts(const char *const *texts, size_t count, Arena *arena, Value *out, Error *err) {
    ListBuilder list = list_builder_new(type_of(TYPE_TEXT), arena);
    for (size_t i = 0; i < count; i++) {
        Value text = system_text(texts[i]);
        list_builder_add(&list, &text.as);
    }
    *out = (Value){0};
    return type_list(type_of(TYPE_TEXT), arena, &out->type, err) &&
           list_builder_finish(&list, arena, &out->as.string, err);
}

bool system_cell_convert(Value cell, Type type, Arena *arena, Value *out, Error *err) {
    *out = cell;
    out->type = type;
    if (cell.is_null) {
        *out = value_null(type);
    } else if (cell.type.id == TYPE_INT64) {
        *out = type_is_float(type) ? value_float(type, (double)cell.as.i64)
                                   : value_integer(type, cell.as.i64);
    } else if (cell.type.id == TYPE_TEXT && !type_is_text(type)) {
        const String *text = &cell.as.string;
        const char *kept = arena_text(arena, string_text(text), text->length, err);
        return kept && text_parse(type, kept, text->length, NULL, arena, &out->as, err);
    }
    return true;
}

// ---- Rows

static void start_row(SystemRows *rows) {
    arena_reset(rows->scratch);
    for (uint32_t slot = 0; slot < rows->request->columns.count; slot++)
        rows->cells[slot] = rows->layout.defaults[rows->request->positions[slot]];
}

bool system_rows_new(SystemLayout layout, const ScanRequest *request, Arena *arena,
                     SystemRows **out, Error *err) {
    uint32_t count = request->columns.count;
    SystemRows *rows = *out = arena_alloc(arena, sizeof *rows, err);
    TableColumn *columns = arena_array(arena, count, sizeof *columns, err);
    TRY(rows && columns);
    *rows = (SystemRows){.layout = layout, .request = request, .arena = arena};
    TRY(rows->slots = arena_array(arena, layout.count, sizeof *rows->slots, err));
    TRY(rows->cells = arena_array(arena, count, sizeof *rows->cells, err));
    TRY(rows->scratch = arena_child(arena, NULL, err));
    for (uint32_t position = 0; position < layout.count; position++)
        rows->slots[position] = NO_SLOT;
    for (uint32_t slot = 0; slot < count; slot++) {
        rows->slots[request->positions[slot]] = slot;
        columns[slot] = layout.columns[request->positions[slot]];
    }
    start_row(rows);
    return batch_alloc(count, 1, arena, &rows->row, err) &&
           memory_writer_new(columns, count, arena, &rows->writer, err);
}

bool system_rows_finish(SystemRows *rows, const char *label, const Table **out, Error *err) {
    const MemoryRows *gathered;
    return memory_writer_finish(rows->writer, &gathered, err) &&
           memory_table(gathered, label, rows->arena, out, err);
}

// Cells mostly come in the columns' order, so the search starts where the last one ended.
static uint32_t find_position(SystemRows *rows, const char *column) {
    uint32_t position = rows->last_position;
    while (strcmp(rows->layout.columns[position].name, column) != 0) {
        position = (position + 1) % rows->layout.count;
        assert(position != rows->last_position);
    }
    return rows->last_position = position;
}

static bool set_cell(SystemRows *rows, uint32_t position, Value cell, Error *err) {
    uint32_t slot = rows->slots[position];
    return slot == NO_SLOT || system_cell_convert(cell, rows->layout.columns[position].type,
                                                  rows->scratch, &rows->cells[slot], err);
}

static const Batch *row_as_batch(SystemRows *rows) {
    for (uint32_t slot = 0; slot < rows->row.column_count; slot++)
        rows->row.columns[slot] = vector_constant(&rows->cells[slot]);
    return &rows->row;
}

static bool end_row(SystemRows *rows, Error *err) {
    TRY(memory_writer_add(rows->writer, row_as_batch(rows), err));
    start_row(rows);
    return true;
}

bool system_rows_add(SystemRows *rows, const Value *cells, Error *err) {
    for (uint32_t position = 0; position < rows->layout.count; position++)
        TRY(set_cell(rows, position, cells[position], err));
    return end_row(rows, err);
}

bool system_rows_set(SystemRows *rows, const NamedCell *cells, Error *err) {
    for (const NamedCell *cell = cells; cell->column; cell++)
        TRY(set_cell(rows, find_position(rows, cell->column), cell->value, err));
    return true;
}

bool system_rows_add_named(SystemRows *rows, const NamedCell *cells, Error *err) {
    return system_rows_set(rows, cells, err) && end_row(rows, err);
}

bool system_rows_need(SystemRows *rows, const char *column) {
    return rows->slots[find_position(rows, column)] != NO_SLOT;
}

// ---- Testing a row before the rest of it is known

static uint32_t early_slot(const SystemRows *rows, ColumnId column) {
    ColumnList columns = rows->request->columns;
    for (uint32_t slot = 0; slot < columns.count; slot++)
        if (columns.items[slot] == column && rows->is_early[slot]) return slot;
    return NO_SLOT;
}

static bool prepare_early_filter(SystemRows *rows, const NamedCell *cells, Error *err) {
    const ScanRequest *request = rows->request;
    TRY(rows->is_early = arena_array(rows->arena, request->columns.count, sizeof(bool), err));
    for (const NamedCell *cell = cells; cell->column; cell++) {
        uint32_t slot = rows->slots[find_position(rows, cell->column)];
        if (slot != NO_SLOT) rows->is_early[slot] = true;
    }
    return scan_filter_of_known(request, rows->is_early, rows->arena, &rows->early_filter, err);
}

static bool count_passing(SystemRows *rows, uint32_t *count, Error *err) {
    const Batch *row = row_as_batch(rows);
    uint32_t *selection = arena_buffer(rows->scratch, 1, sizeof *selection, err);
    TRY(selection);
    *count = 1;
    for (uint32_t i = 0; *count > 0 && i < rows->request->key_filters.count; i++) {
        ColumnKeyFilter keys = rows->request->key_filters.items[i];
        uint32_t slot = early_slot(rows, keys.column);
        if (slot != NO_SLOT)
            TRY(key_filter_select(keys.filter, &(KeyFilterMemo){0}, &row->columns[slot], 1,
                                  rows->scratch, selection, count, err));
    }
    if (*count == 0 || !rows->early_filter) return true;
    // A condition that fails rules nothing out, since its guard may be on another column.
    Error ignored;
    if (!filter_select(rows->early_filter, row, rows->scratch, selection, count, &ignored))
        *count = 1;
    return true;
}

bool system_rows_may_pass(SystemRows *rows, const NamedCell *cells, bool *out, Error *err) {
    uint32_t count;
    if (!rows->is_early) TRY(prepare_early_filter(rows, cells, err));
    TRY(system_rows_set(rows, cells, err) && count_passing(rows, &count, err));
    start_row(rows);
    *out = count > 0;
    return true;
}
