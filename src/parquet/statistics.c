#include "parquet/statistics.h"

#include <math.h>

#include "parquet/convert.h"

static bool is_stored_as_bytes(const ParquetColumn *column) {
    return column->physical == PHYSICAL_BYTE_ARRAY || column->physical == PHYSICAL_FIXED_BYTES;
}

// Whether comparing the stored values as signed numbers gives the column's own order.
static bool has_signed_order(const ParquetColumn *column) {
    bool is_unsigned = column->type.id >= TYPE_UINT8 && column->type.id <= TYPE_UINT64;
    return !is_unsigned && !is_stored_as_bytes(column);
}

static bool writer_misorders(const Footer *footer, const ParquetColumn *column) {
    if (has_signed_order(column)) return false;
    bool is_byte_decimal = column->type.id == TYPE_NUMERIC;
    return footer_writer_is_before(footer, "parquet-mr", 1, 10) ||
           footer_writer_is_before(footer, "parquet-cpp", 1, 3) ||
           (is_byte_decimal && footer_writer_is_before(footer, "parquet-cpp", 4, 0));
}

static bool choose_bounds(const Footer *footer, const ParquetColumn *column,
                          const ParquetStatistics *statistics, Bytes *min, Bytes *max) {
    if (column->has_unknown_order || writer_misorders(footer, column)) return false;
    ColumnOrder order = ORDER_UNSTATED;
    if (footer->order_count == footer->schema.leaf_count) order = footer->orders[column->leaf];
    if (order == ORDER_OTHER || (order == ORDER_IEEE_TOTAL && !type_is_float(column->type)))
        return false;
    bool is_current = order != ORDER_UNSTATED && (statistics->min.at || statistics->max.at);
    *min = is_current ? statistics->min : statistics->signed_min;
    *max = is_current ? statistics->max : statistics->signed_max;
    return is_current || has_signed_order(column);
}

static void settle_float_bounds(Type type, ChunkStats *stats) {
    double min = stats->has_min ? value_as_float(&stats->min) : -INFINITY;
    double max = stats->has_max ? value_as_float(&stats->max) : INFINITY;
    // A writer that let a NaN into one bound compared with it, so the other is suspect too.
    if (isnan(min) || isnan(max)) {
        stats->has_min = stats->has_max = false;
        stats->may_have_nans = true;
    }
    if (min == 0) stats->min = value_float(type, -0.0);
    if (max == 0) stats->max = value_float(type, 0.0);
}

// A writer may shorten bytes, and must then be asked. It has no cause to alter an integer. A
// float's bounds leave out NaN and the sign of zero.
static bool bounds_are_tight(const ParquetColumn *column, const ParquetStatistics *statistics) {
    if (type_is_float(column->type) || statistics->min_is_exact == 0 ||
        statistics->max_is_exact == 0)
        return false;
    if (!is_stored_as_bytes(column)) return column->physical != PHYSICAL_INT96;
    bool orders_as_stored = column->type.id == TYPE_TEXT || column->type.id == TYPE_BYTEA ||
                            column->type.id == TYPE_NUMERIC;
    return orders_as_stored && statistics->min_is_exact > 0 && statistics->max_is_exact > 0;
}

static void add_bounds(const Footer *footer, const ParquetColumn *column,
                       const ParquetStatistics *statistics, ChunkStats *stats) {
    Bytes min;
    Bytes max;
    if (!choose_bounds(footer, column, statistics, &min, &max)) return;
    stats->has_min = convert_bound(column, min, &stats->min);
    stats->has_max = convert_bound(column, max, &stats->max);
    if (type_is_float(column->type)) settle_float_bounds(column->type, stats);
    if (stats->has_min && stats->has_max && value_compare(&stats->min, &stats->max) > 0)
        stats->has_min = stats->has_max = false;
    stats->is_tight = stats->has_min && stats->has_max && bounds_are_tight(column, statistics);
}

ChunkStats statistics_of_rows(const Footer *footer, const ParquetColumn *column,
                              const ParquetStatistics *statistics, int64_t rows) {
    // Writers disagree on whether a field's count includes the NULLs of the structs around it.
    bool trusts_null_count = column->is_optional && !column->is_field &&
                             !footer_writer_is_before(footer, "parquet-cpp", 6, 0);
    int64_t null_count = trusts_null_count ? statistics->null_count : -1;
    ChunkStats stats = {
        .may_have_nulls = column->is_optional && null_count != 0,
        .may_have_nans = type_is_float(column->type) && statistics->nan_count != 0,
        .has_null_count = null_count >= 0 && null_count < rows,
        .null_count = (uint64_t)MAX(null_count, 0),
    };
    add_bounds(footer, column, statistics, &stats);
    stats.is_tight &= null_count != rows;
    stats.may_have_values = null_count != rows || stats.has_min || stats.has_max;
    return stats;
}

ChunkStats statistics_of_chunk(const Footer *footer, const RowGroup *group,
                               const ParquetColumn *column) {
    return statistics_of_rows(footer, column, &group->chunks[column->leaf].statistics, group->rows);
}
