#include "lake/listed/layout.h"

#include <strings.h>

#include "table/field_column.h"
#include "vector/order_key.h"

enum { GUESSED_ROW_BYTES = 64 };

static bool add_column(Layout *layout, TableColumn shown, ColumnPlace place, Arena *arena,
                       Error *err) {
    return ARRAY_PUSH(arena, &layout->shown, shown, err) &&
           ARRAY_PUSH(arena, &layout->places, place, err);
}

// One whose name the table uses for a column of its own is out of SQL's sight.
static bool add_hidden(Layout *layout, const char *name, TypeId type, Arena *arena, Error *err) {
    TableColumn shown = {.name = name, .type = type_of(type), .is_hidden = true};
    for (uint32_t i = 0; i < layout->listing->column_count; i++)
        shown.is_twin |= strcasecmp(layout->shown.items[i].name, name) == 0;
    return add_column(layout, shown, (ColumnPlace){0}, arena, err);
}

// A fill depends on whether the struct is NULL, which only the whole struct can tell.
static bool add_fields(Layout *layout, uint32_t parent, Arena *arena, Error *err) {
    const ListedColumn *record = layout->places.items[parent].column;
    if (!record || record->type.id != TYPE_STRUCT || record->fill || record->unsupported)
        return true;
    for (uint32_t i = 0; i < record->type.child_count; i++) {
        const Field *field = &record->type.children[i];
        if (record->members[i].fill) continue;
        TableColumn shown = {.type = field->type, .is_twin = true};
        TRY(shown.name = field_column_name(&layout->shown.items[parent], field->name, arena, err));
        TRY(add_column(layout, shown, (ColumnPlace){&record->members[i], parent, i}, arena, err));
    }
    return true;
}

bool layout_init(Layout *layout, const Listing *listing, Arena *arena, Error *err) {
    *layout = (Layout){listing};
    for (uint32_t i = 0; i < listing->column_count; i++) {
        const ListedColumn *column = &listing->columns[i];
        TableColumn shown = {column->name, column->type, column->unsupported,
                             .is_twin = column->is_internal};
        TRY(add_column(layout, shown, (ColumnPlace){column}, arena, err));
    }
    TRY(add_hidden(layout, "_file", TYPE_TEXT, arena, err));
    TRY(add_hidden(layout, "_pos", TYPE_INT64, arena, err));
    TRY(add_hidden(layout, "_file_number", TYPE_INT32, arena, err));
    TRY(add_hidden(layout, "_row_number", TYPE_INT64, arena, err));
    TableColumn *hidden = &layout->shown.items[listing->column_count];
    hidden[LAKE_COLUMN_FILE_NUMBER].is_twin |= listing->ops->list != NULL;
    hidden[LAKE_COLUMN_ROW_ID].is_twin = true;
    for (uint32_t i = 0; i < layout->shown.count; i++) // It goes on to those that it adds.
        TRY(add_fields(layout, i, arena, err));
    return true;
}

const Value *listed_file_constant(const ListedFile *file, uint32_t column) {
    for (uint32_t i = 0; i < file->constant_count; i++)
        if (file->constants[i].column == column) return &file->constants[i].value;
    return NULL;
}

static ChunkStats stats_of_constant(const Value *value) {
    if (value->is_null) return (ChunkStats){.may_have_nulls = true};
    bool is_nan = value_is_nan(value);
    bool is_bound = !is_nan && !type_needs_order_key(value->type) && !type_is_json(value->type);
    return (ChunkStats){.may_have_values = true,
                        .may_have_nans = is_nan,
                        .has_min = is_bound,
                        .has_max = is_bound,
                        .is_tight = is_bound,
                        .min = *value,
                        .max = *value};
}

void layout_file_stats(const Layout *layout, const ListedFile *file, uint32_t position,
                       Arena *scratch, ChunkStats *out) {
    const Listing *listing = layout->listing;
    const ListedColumn *column = layout->places.items[position].column;
    const Value *constant =
        column && column->is_partition ? listed_file_constant(file, position) : NULL;
    if (constant) {
        *out = stats_of_constant(constant);
        return;
    }
    *out = stats_of_anything(layout->shown.items[position].type);
    if (column && listing->ops->stats) listing->ops->stats(listing, file, column, scratch, out);
    ColumnList sent = layout->sent_positions;
    for (uint32_t i = 0; layout->sent_stats && i < sent.count; i++)
        if (sent.items[i] == position)
            *out = layout->sent_stats[(file - listing->files.items) * sent.count + i];
    out->is_tight = false;
}

uint64_t listed_file_live_rows(const ListedFile *file) {
    uint64_t rows = file->rows == ROWS_UNKNOWN ? file->bytes / GUESSED_ROW_BYTES + 1 : file->rows;
    return file->deleted_rows <= rows ? rows - file->deleted_rows : rows;
}
