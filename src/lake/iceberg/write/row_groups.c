#include "lake/iceberg/write/row_groups.h"

#include "base/machine.h"
#include "expr/function.h"
#include "lake/iceberg/stored_type.h"
#include "lake/iceberg/transform.h"
#include "table/write/row_sort.h"

// The more rows are arranged at once, the larger each partition's row groups and sorted runs.
#define ARRANGED_BYTES (128 * MIB)
enum { MAX_ARRANGED_ROWS = 1 << 22, SORTS_IN_BUDGET_PER_CPU = 8 };

typedef struct GroupLayout {
    WriteRequest request; // Has the stored types.
    PieceSize group_size;
    uint32_t *positions; // 0, 1, 2 and so on: the columns, and then the partition fields.
    RowOrder order;
} GroupLayout;

// A piece that has been split and sorted.
typedef struct Arranged {
    PartitionSplit split;
    const String **keys; // NULL without a sort order.
} Arranged;

static bool read_order(const LakeDefinition *definition, Arena *arena, RowOrder *out, Error *err) {
    SortFields fields = definition->order;
    uint32_t *columns = arena_array(arena, fields.count, sizeof *columns, err);
    AggregateOrder *directions = arena_array(arena, fields.count, sizeof *directions, err);
    TRY(columns && directions);
    for (uint32_t i = 0; i < fields.count; i++) {
        columns[i] = lake_column_position(definition, fields.items[i].source_id);
        directions[i] = (AggregateOrder){.descending = fields.items[i].is_descending,
                                         .nulls_first = !fields.items[i].nulls_last};
    }
    *out = (RowOrder){.columns = columns, .directions = directions, .count = fields.count};
    return true;
}

bool row_group_encoder_new(const LakeDefinition *definition, const ExprSession *session,
                           Arena *arena, RowGroupEncoder *out, Error *err) {
    GroupLayout *layout = arena_alloc(arena, sizeof *layout, err);
    TRY(layout);
    *out = (RowGroupEncoder){.definition = definition, .layout = layout};
    ParquetWriteOptions options = parquet_write_defaults();
    TRY(lake_prepare_writing(definition, arena, &layout->request, &options, err));
    TRY(parquet_writer_create(&layout->request, &options, arena, &out->writer, &out->size, err));
    layout->group_size = out->size;
    out->arranges = definition->partitioning.count > 0 || definition->order.count > 0;
    if (!out->arranges) return true;

    size_t share =
        pool_budget(arena->account->pool) / machine()->cpu_count / SORTS_IN_BUDGET_PER_CPU;
    uint64_t rows = MAX(share / ROW_SORT_BYTES_PER_ROW, BATCH_MAX_ROWS);
    out->size = (PieceSize){.rows = MIN(rows, MAX_ARRANGED_ROWS), .bytes = ARRANGED_BYTES};
    uint32_t width = definition->columns.count + definition->partitioning.count;
    TRY(layout->positions = arena_array(arena, width, sizeof(uint32_t), err));
    for (uint32_t i = 0; i < width; i++)
        layout->positions[i] = i;
    TRY(read_order(definition, arena, &layout->order, err));
    layout->order.session = session;
    return true;
}

static bool encode_group(const RowGroupEncoder *encoder, const Batch *batches, uint32_t count,
                         Arena *scratch, Arena *arena, RowGroup *out, Error *err) {
    const WriteRequest *request = &encoder->layout->request;
    Batch *stored = arena_array(scratch, count, sizeof *stored, err);
    TRY(stored);
    for (uint32_t i = 0; i < count; i++) {
        TRY(batch_alloc(request->column_count, batches[i].row_count, scratch, &stored[i], err));
        for (uint32_t column = 0; column < request->column_count; column++)
            TRY(lake_store_vector(&batches[i].columns[column], request->columns[column].type,
                                  scratch, &stored[i].columns[column], err));
    }
    return parquet_writer.encode(encoder->writer, stored, count, scratch, arena, &out->encoded,
                                 err);
}

// ---- Partitions and order

static bool add_partition_fields(const RowGroupEncoder *encoder, const Batch *batch, Arena *scratch,
                                 Batch *out, Error *err) {
    const LakeDefinition *definition = encoder->definition;
    PartitionFields fields = definition->partitioning;
    uint32_t width = definition->columns.count;
    TRY(batch_alloc(width + fields.count, batch->row_count, scratch, out, err));
    memcpy(out->columns, batch->columns, width * sizeof(Vector));
    for (uint32_t i = 0; i < fields.count; i++) {
        uint32_t source = lake_column_position(definition, fields.items[i].source_id);
        Vector stored;
        TRY(lake_store_vector(&batch->columns[source],
                              encoder->layout->request.columns[source].type, scratch, &stored,
                              err));
        TRY(transform_vector(fields.items[i].transform, &stored, scratch, &out->columns[width + i],
                             err));
    }
    return true;
}

static bool arrange(const RowGroupEncoder *encoder, const Batch *batches, uint32_t count,
                    Arena *scratch, Arranged *out, Error *err) {
    const LakeDefinition *definition = encoder->definition;
    const GroupLayout *layout = encoder->layout;
    Batch *wide = arena_array(scratch, count, sizeof *wide, err);
    TRY(wide);
    for (uint32_t i = 0; i < count; i++)
        TRY(add_partition_fields(encoder, &batches[i], scratch, &wide[i], err));
    TRY(partition_split(wide, count, layout->positions + definition->columns.count,
                        definition->partitioning.count, scratch, &out->split, err));
    return layout->order.count == 0 ||
           split_sort(&out->split, count, &layout->order, scratch, &out->keys, err);
}

static bool describe_group(const LakeDefinition *definition, const Arranged *rows, uint32_t first,
                           uint32_t end, Arena *arena, RowGroup *out, Error *err) {
    RowPlace place = rows->split.rows[first];
    const Vector *fields = rows->split.batches[place.batch].columns + definition->columns.count;
    Value *values = arena_array(arena, definition->partitioning.count, sizeof *values, err);
    TRY(out->partition = values);
    for (uint32_t i = 0; i < definition->partitioning.count; i++) {
        values[i] = vector_get(&fields[i], place.row);
        TRY(value_keep(&values[i], arena, err));
    }
    if (!rows->keys) return true;
    out->first_key = *rows->keys[first];
    out->last_key = *rows->keys[end - 1];
    return string_keep(&out->first_key, arena, err) && string_keep(&out->last_key, arena, err);
}

// Encodes one row group of the rows from `*next` up to `end`, and moves `*next` past them.
static bool take_group(const RowGroupEncoder *encoder, const Arranged *rows, uint32_t *next,
                       uint32_t end, Arena *scratch, Arena *arena, RowGroup *out, Error *err) {
    const GroupLayout *layout = encoder->layout;
    uint32_t first = *next;
    end = first + (uint32_t)MIN(end - first, layout->group_size.rows);
    ARRAY(Batch) batches = {0};
    for (size_t bytes = 0; *next < end && bytes < layout->group_size.bytes;) {
        Batch batch;
        TRY(partition_gather(&rows->split, *next, MIN(end - *next, BATCH_MAX_ROWS),
                             layout->positions, layout->request.column_count, scratch, &batch,
                             err));
        TRY(ARRAY_PUSH(scratch, &batches, batch, err));
        bytes += batch_bytes(&batch);
        *next += batch.row_count;
    }
    return describe_group(encoder->definition, rows, first, *next, arena, out, err) &&
           encode_group(encoder, batches.items, batches.count, scratch, arena, out, err);
}

bool row_group_encoder_encode(const RowGroupEncoder *encoder, const Batch *batches, uint32_t count,
                              Arena *scratch, Arena *arena, RowGroups *out, Error *err) {
    RowGroup group = {0};
    if (!encoder->arranges)
        return encode_group(encoder, batches, count, scratch, arena, &group, err) &&
               ARRAY_PUSH(arena, out, group, err);

    Arranged rows = {0};
    Arena *group_scratch = arena_child(scratch, NULL, err);
    TRY(group_scratch && arrange(encoder, batches, count, scratch, &rows, err));
    for (uint32_t part = 0, next = 0; part < rows.split.part_count; part++) {
        uint32_t end = rows.split.starts[part + 1];
        while (next < end) {
            TRY(session_check_cancelled(encoder->layout->order.session, err));
            TRY(take_group(encoder, &rows, &next, end, group_scratch, arena, &group, err));
            TRY(ARRAY_PUSH(arena, out, group, err));
            arena_reset(group_scratch);
        }
    }
    return true;
}
