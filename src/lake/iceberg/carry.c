#include "lake/iceberg/carry.h"

#include "lake/iceberg/stored_type.h"
#include "vector/carry.h"

// ---- Definitions

bool crate_field_ids(Crate *crate, Type type, FieldId *id) {
    Fields members = lake_members(type);
    bool has_children = id->children != NULL;
    TRY(CRATE_SIGNED(crate, id->id) && crate_bool(crate, &has_children));
    if (!has_children)
        return CRATE_CHECK(crate, type.id != TYPE_STRUCT || members.count == 0, "ids");
    TRY(CRATE_ALLOCATE(crate, id->children, members.count));
    for (uint32_t i = 0; i < members.count; i++)
        TRY(crate_field_ids(crate, members.items[i].type, (FieldId *)&id->children[i]));
    return true;
}

static bool carry_column(Crate *crate, void *item) {
    LakeColumn *column = item;
    return crate_text(crate, &column->name) && crate_type(crate, &column->type) &&
           crate_field_ids(crate, column->type, &column->id) &&
           crate_bool(crate, &column->is_required);
}

static bool carry_partition_field(Crate *crate, void *item) {
    PartitionField *field = item;
    ALL_FIELDS(PartitionField, field->source_id, field->transform, field->id, field->name);
    return CRATE_SIGNED(crate, field->source_id) &&
           CRATE_UP_TO(crate, field->transform.kind, TRANSFORM_VOID) &&
           CRATE_SIGNED(crate, field->transform.size) &&
           crate_bool(crate, &field->transform.is_unknown) && CRATE_SIGNED(crate, field->id) &&
           crate_text_or_null(crate, &field->name);
}

static bool carry_sort_field(Crate *crate, void *item) {
    SortField *field = item;
    ALL_FIELDS(SortField, field->source_id, field->is_descending, field->nulls_last);
    return CRATE_SIGNED(crate, field->source_id) && crate_bool(crate, &field->is_descending) &&
           crate_bool(crate, &field->nulls_last);
}

static bool carry_definition(Crate *crate, void *item) {
    LakeDefinition *definition = item;
    return CRATE_LIST(crate, definition->columns, carry_column) &&
           CRATE_LIST(crate, definition->partitioning, carry_partition_field) &&
           CRATE_LIST(crate, definition->order, carry_sort_field);
}

bool crate_definition(Crate *crate, const LakeDefinition **definition) {
    return CRATE_ITEMS(crate, *definition, 1, carry_definition);
}

// ---- Data files

static bool carry_metrics(Crate *crate, void *item) {
    ColumnMetrics *metrics = item;
    ALL_FIELDS(ColumnMetrics, metrics->field_id, metrics->has_lower, metrics->has_upper,
               metrics->bytes, metrics->value_count, metrics->null_count, metrics->nan_count,
               metrics->lower, metrics->upper);
    TRY(CRATE_SIGNED(crate, metrics->field_id) && CRATE_SIGNED(crate, metrics->bytes));
    TRY(CRATE_SIGNED(crate, metrics->value_count) && CRATE_SIGNED(crate, metrics->null_count) &&
        CRATE_SIGNED(crate, metrics->nan_count));
    TRY(crate_bool(crate, &metrics->has_lower) && crate_bool(crate, &metrics->has_upper));
    return (!metrics->has_lower || crate_string(crate, &metrics->lower)) &&
           (!metrics->has_upper || crate_string(crate, &metrics->upper));
}

static bool carry_data_file(Crate *crate, void *item) {
    DataFile *file = item;
    TRY(crate_text(crate, &file->path) && CRATE_NUMBER(crate, file->bytes) &&
        CRATE_NUMBER(crate, file->rows));
    TRY(CRATE_NUMBER(crate, file->partition_count));
    TRY(CRATE_ITEMS(crate, file->partitioning, file->partition_count, carry_partition_field));
    TRY(CRATE_ITEMS(crate, file->partition, file->partition_count, crate_value_item));
    return CRATE_NUMBER(crate, file->metric_count) &&
           CRATE_ITEMS(crate, file->metrics, file->metric_count, carry_metrics) &&
           crate_bool(crate, &file->is_sorted);
}

bool crate_data_file_item(Crate *crate, void *item) {
    return crate_items(crate, item, 1, sizeof(DataFile), carry_data_file);
}
