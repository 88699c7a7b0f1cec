#include "table/columnar/summary.h"

#include "table/prune.h"

typedef struct Part {
    const ColumnarSource *source;
    const ScanRequest *request;
    uint32_t number;
    uint64_t rows, deleted_rows; // The first is without the second.
} Part;

static void slot_stats(const Part *part, uint32_t slot, ChunkStats *out) {
    const ColumnarSource *source = part->source;
    source->ops->chunk_stats(source->source, part->number, part->request->positions[slot], out);
    if (part->deleted_rows > 0) out->is_tight = out->has_null_count = false;
}

static void column_stats(const void *context, ColumnId column, ChunkStats *out) {
    const Part *part = context;
    uint32_t slot = 0;
    while (part->request->columns.items[slot] != column)
        slot++;
    slot_stats(part, slot, out);
}

static bool is_wanted(const ColumnSummary *column) {
    return column->wants_count || column->wants_extremes;
}

static bool can_answer(const Part *part, const TableSummary *summary) {
    ExprList filters = part->request->filters;
    for (uint32_t i = 0; i < filters.count; i++)
        if (prune_judge(filters.items[i], column_stats, part) != VERDICT_EVERY_ROW) return false;
    for (uint32_t slot = 0; slot < part->request->columns.count; slot++) {
        const ColumnSummary *column = &summary->columns[slot];
        if (!is_wanted(column)) continue;
        ChunkStats stats;
        slot_stats(part, slot, &stats);
        if (!stats.may_have_values) continue;
        if (column->wants_count && stats.may_have_nulls && !stats.has_null_count) return false;
        if (column->wants_extremes && !(stats.is_tight && stats.has_min && stats.has_max))
            return false;
    }
    return true;
}

static void add_part(const Part *part, TableSummary *summary) {
    summary->rows += part->rows;
    for (uint32_t slot = 0; slot < part->request->columns.count; slot++) {
        ColumnSummary *column = &summary->columns[slot];
        if (!is_wanted(column)) continue;
        ChunkStats stats;
        slot_stats(part, slot, &stats);
        if (!stats.may_have_values) continue;
        column->count += part->rows - (stats.may_have_nulls ? stats.null_count : 0);
        if (!column->wants_extremes) continue;
        if (column->min.is_null || value_compare(&stats.min, &column->min) < 0)
            column->min = stats.min;
        if (column->max.is_null || value_compare(&stats.max, &column->max) > 0)
            column->max = stats.max;
    }
}

void summarize_parts(const ColumnarSource *source, const ScanRequest *request, TableSummary *out,
                     uint64_t *answered) {
    for (uint32_t slot = 0; slot < request->columns.count; slot++)
        out->columns[slot].min = out->columns[slot].max =
            value_null(source->columns[request->positions[slot]].type);
    for (Part part = {source, request}; part.number < source->part_count; part.number++) {
        part.deleted_rows = columnar_count_deleted(source, part.number);
        if (part.deleted_rows == ROWS_UNKNOWN) continue;
        part.rows = source->ops->part_rows(source->source, part.number) - part.deleted_rows;
        if (part.rows == 0 || !can_answer(&part, out)) continue;
        add_part(&part, out);
        bitmap_set(answered, part.number);
    }
}
