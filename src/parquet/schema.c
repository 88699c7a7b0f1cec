#include "parquet/schema.h"

#include "base/utf8.h"
#include "parquet/annotation.h"

enum { REQUIRED, OPTIONAL, REPEATED };
enum { ABSENT = -1, MIN_ELEMENT_BYTES = 3 };

// One node of the schema's tree, which the footer lists depth first.
typedef struct Element {
    Bytes name;
    int32_t physical, fixed_bytes, repetition, child_count;
    Annotation annotation;
} Element;

static Element read_element(Thrift *thrift) {
    Element element = {.physical = ABSENT};
    int32_t converted = ABSENT;
    int32_t precision = 0;
    int32_t scale = 0;
    for (ThriftField field = {0}; thrift_next_field(thrift, &field);) {
        switch (field.id) {
        case 1: element.physical = thrift_i32(thrift, field.type); break;
        case 2: element.fixed_bytes = thrift_i32(thrift, field.type); break;
        case 3: element.repetition = thrift_i32(thrift, field.type); break;
        case 4: element.name = thrift_binary(thrift, field.type); break;
        case 5: element.child_count = thrift_i32(thrift, field.type); break;
        case 6: converted = thrift_i32(thrift, field.type); break;
        case 7: scale = thrift_i32(thrift, field.type); break;
        case 8: precision = thrift_i32(thrift, field.type); break;
        case 10: element.annotation = annotation_read_logical(thrift, field.type); break;
        default: thrift_skip(thrift, field.type); break;
        }
    }
    if (element.annotation.kind == ANNOTATION_NONE && converted != ABSENT)
        element.annotation = annotation_from_converted(converted, precision, scale);
    return element;
}

static bool is_leaf(const Element *element) {
    return element->child_count == 0 && element->physical != ABSENT;
}

static bool next_element(Thrift *thrift, uint32_t *elements_left, Element *out, Error *err) {
    if (*elements_left == 0) return DAMAGED(err, "the schema ends early");
    --*elements_left;
    *out = read_element(thrift);
    if (thrift->failed || !out->name.at || (uint32_t)out->child_count > *elements_left)
        return DAMAGED(err, "the schema is damaged");
    return true;
}

static bool describe_leaf(const Element *element, ParquetColumn *column, Error *err) {
    static const uint32_t raw_widths[PHYSICAL_COUNT] = {[PHYSICAL_BOOLEAN] = 1,
                                                        [PHYSICAL_INT32] = 4,
                                                        [PHYSICAL_INT64] = 8,
                                                        [PHYSICAL_INT96] = 12,
                                                        [PHYSICAL_FLOAT] = 4,
                                                        [PHYSICAL_DOUBLE] = 8,
                                                        [PHYSICAL_BYTE_ARRAY] = sizeof(String)};
    if ((uint32_t)element->physical >= PHYSICAL_COUNT) {
        column->unsupported = "its Parquet physical type is not known";
        return true;
    }
    column->physical = (PhysicalType)element->physical;
    column->is_optional = element->repetition == OPTIONAL;
    column->raw_width = column->physical == PHYSICAL_FIXED_BYTES ? (uint32_t)element->fixed_bytes
                                                                 : raw_widths[column->physical];
    if (column->raw_width == 0 || column->raw_width > STRING_MAX_BYTES ||
        (uint32_t)element->repetition > REPEATED)
        return DAMAGED(err, "the schema of column \"%s\" is damaged", column->name);
    annotation_apply(element->annotation, column);
    return true;
}

static bool describe_column(const Element *element, Arena *arena, ParquetColumn *column,
                            Error *err) {
    const char *name = (const char *)element->name.at;
    size_t length = bytes_left(element->name);
    if (!utf8_is_valid(name, length) || memchr(name, '\0', length))
        return DAMAGED(err, "a column's name is not valid text");
    TRY(column->name = arena_text(arena, name, length, err));
    column->type = type_of(TYPE_TEXT);
    if (is_leaf(element) && element->repetition != REPEATED)
        return describe_leaf(element, column, err);
    column->unsupported = "nested Parquet columns (lists, maps and structs) are not supported yet";
    return true;
}

bool parquet_schema_read(Thrift *thrift, ThriftType type, SchemaOptions options, Arena *arena,
                         ParquetSchema *out, Error *err) {
    uint32_t elements_left = thrift_struct_list(thrift, type, MIN_ELEMENT_BYTES);
    Element element;
    TRY(next_element(thrift, &elements_left, &element, err));
    *out = (ParquetSchema){.column_count = (uint32_t)element.child_count};
    TRY(out->columns = arena_array(arena, out->column_count, sizeof *out->columns, err));
    TRY(out->table_columns = arena_array(arena, out->column_count, sizeof(TableColumn), err));

    for (uint32_t i = 0; i < out->column_count; i++) {
        TRY(next_element(thrift, &elements_left, &element, err));
        if (options.binary_as_string && !element.annotation.kind)
            element.annotation.kind = ANNOTATION_STRING;
        ParquetColumn *column = &out->columns[i];
        TRY(describe_column(&element, arena, column, err));
        out->table_columns[i] = (TableColumn){
            column->name, column->is_always_null ? type_of(TYPE_UNKNOWN) : column->type,
            column->unsupported};
        out->columns[i].leaf = out->leaf_count;
        out->leaf_count += is_leaf(&element);
        for (int64_t descendants = element.child_count; descendants > 0; descendants--) {
            TRY(next_element(thrift, &elements_left, &element, err));
            descendants += element.child_count;
            out->leaf_count += is_leaf(&element);
        }
    }
    return elements_left == 0 || DAMAGED(err, "the schema has elements outside its tree");
}
