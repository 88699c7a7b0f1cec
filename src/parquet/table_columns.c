#include "parquet/table_columns.h"

#include "table/field_column.h"

static bool find_arrow_schema(const Footer *footer, Arena *arena, const char **out, Error *err) {
    static const char key[] = "ARROW:schema";
    *out = NULL;
    for (uint32_t i = 0; i < footer->property_count; i++) {
        KeyValue property = footer->properties[i];
        if (bytes_left(property.key) != strlen(key) || !property.value.at ||
            memcmp(property.key.at, key, strlen(key)) != 0)
            continue;
        *out = arena_text(arena, (const char *)property.value.at, bytes_left(property.value), err);
        return *out != NULL;
    }
    return true;
}

static bool describe_origin(const ParquetColumn *column, Arena *arena, Origin *out, Error *err) {
    *out = (Origin){.name = column->name,
                    .is_required = !column->is_optional,
                    .form = column->form,
                    .fixed_bytes = column->form == STORED_AS_FIXED_BYTES ? column->raw_width : 0,
                    .second_digits = (uint8_t)(3 * column->unit),
                    .is_utc = column->is_utc};
    if (!type_is_nested(column->type)) return true;
    Origin *children = arena_array(arena, column->child_count, sizeof *children, err);
    TRY(out->children = children);
    for (uint32_t i = 0; i < column->child_count; i++)
        TRY(describe_origin(&column->children[i], arena, &children[i], err));
    return true;
}

// Changes a copy of a column so that its finest times are read as they are stored.
static bool make_twin(ParquetColumn *column, Arena *arena, Error *err) {
    if (column->form == STORED_AS_INT96 || column->unit == PARQUET_NANOS) {
        column->type = type_of(column->form == STORED_AS_INT96 ? TYPE_BYTEA : TYPE_INT64);
        column->unit = PARQUET_NO_UNIT;
    }
    if (!type_is_nested(column->type)) return true;
    size_t count = column->child_count;
    Field *fields = arena_copy(arena, column->type.children, count * sizeof *fields, err);
    column->children = arena_copy(arena, column->children, count * sizeof *column, err);
    TRY(fields && column->children);
    column->type.children = fields;
    for (size_t i = 0; i < count; i++) {
        TRY(make_twin(&column->children[i], arena, err));
        fields[i].type = column->children[i].type;
    }
    return true;
}

static bool append_twin(ParquetSchema *schema, uint32_t position, Arena *arena, Error *err) {
    uint32_t twin = schema->column_count + schema->hidden_count++;
    const TableColumn *shown = &schema->table_columns[position];
    schema->columns[twin] = schema->columns[position];
    TRY(make_twin(&schema->columns[twin], arena, err));
    const char *name = arena_format(arena, err, TWIN_PREFIX "%s", shown->name);
    schema->table_columns[twin] = (TableColumn){
        .name = name, .type = schema->columns[twin].type, .origin = shown->origin, .is_twin = true};
    return name != NULL;
}

static uint32_t count_fields(const ParquetColumn *column) {
    uint32_t count = 0;
    for (uint32_t i = 0; column->shape == SHAPE_STRUCT && i < column->child_count; i++)
        count += 1 + count_fields(&column->children[i]);
    return count;
}

static bool append_fields(ParquetSchema *schema, uint32_t position, Arena *arena, Error *err) {
    const ParquetColumn *record = &schema->columns[position];
    for (uint32_t i = 0; record->shape == SHAPE_STRUCT && i < record->child_count; i++) {
        const ParquetColumn *field = &record->children[i];
        uint32_t added = schema->column_count + schema->hidden_count++;
        ParquetColumn *column = &schema->columns[added];
        *column = *field;
        column->is_field = true;
        column->is_optional = field->definition > 0;
        const char *name =
            field_column_name(&schema->table_columns[position], field->name, arena, err);
        schema->table_columns[added] =
            (TableColumn){.name = name, .type = field->type, .is_twin = true};
        TRY(name);
        TRY(column->name = arena_format(arena, err, "%s.%s", record->name, field->name));
        TRY(append_fields(schema, added, arena, err));
    }
    return true;
}

static bool append_hidden(ParquetSchema *schema, uint32_t hidden_count, Arena *arena, Error *err) {
    size_t count = schema->column_count;
    ParquetColumn *columns = arena_array(arena, count + hidden_count, sizeof *columns, err);
    TableColumn *shown = arena_array(arena, count + hidden_count, sizeof *shown, err);
    TRY(columns && shown);
    schema->columns = memcpy(columns, schema->columns, count * sizeof *columns);
    schema->table_columns = memcpy(shown, schema->table_columns, count * sizeof *shown);
    for (uint32_t i = 0; i < count; i++) {
        if (columns[i].unsupported) continue;
        if (origin_has_twin(shown[i].type, shown[i].origin))
            TRY(append_twin(schema, i, arena, err));
        TRY(append_fields(schema, i, arena, err));
    }
    return true;
}

bool table_columns_describe(Footer *footer, Arena *arena, Error *err) {
    ParquetSchema *schema = &footer->schema;
    const char *arrow_schema;
    TRY(find_arrow_schema(footer, arena, &arrow_schema, err));
    TRY(schema->table_columns = arena_array(arena, schema->column_count, sizeof(TableColumn), err));
    Origin *origins = arena_array(arena, schema->column_count, sizeof *origins, err);
    TRY(origins);
    uint32_t hidden_count = 0;
    for (uint32_t i = 0; i < schema->column_count; i++) {
        const ParquetColumn *column = &schema->columns[i];
        schema->table_columns[i] = (TableColumn){
            .name = column->name, .type = column->type, .unsupported = column->unsupported};
        if (column->unsupported) continue;
        TRY(describe_origin(column, arena, &origins[i], err));
        origins[i].arrow_schema = arrow_schema;
        origins[i].arrow_field = i;
        schema->table_columns[i].origin = &origins[i];
        hidden_count += origin_has_twin(column->type, &origins[i]) + count_fields(column);
    }
    return hidden_count == 0 || append_hidden(schema, hidden_count, arena, err);
}
