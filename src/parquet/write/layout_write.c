// Writes a layout as the footer's schema elements.
#include "parquet/write/layout.h"
#include "parquet/write/thrift_writer.h"

enum { VARIANT_VERSION = 1 };

static int32_t converted_type(const LayoutNode *node) {
    switch (node->logical) {
    case ANNOTATION_STRING: return CONVERTED_UTF8;
    case ANNOTATION_MAP: return CONVERTED_MAP;
    case ANNOTATION_LIST: return CONVERTED_LIST;
    case ANNOTATION_ENUM: return CONVERTED_ENUM;
    case ANNOTATION_DECIMAL: return CONVERTED_DECIMAL;
    case ANNOTATION_DATE: return CONVERTED_DATE;
    case ANNOTATION_JSON: return CONVERTED_JSON;
    case ANNOTATION_BSON: return CONVERTED_BSON;
    case ANNOTATION_INTERVAL: return CONVERTED_INTERVAL;
    case ANNOTATION_INTEGER:
        return (node->order == SORT_SIGNED ? CONVERTED_INT_8 : CONVERTED_UINT_8) +
               (int32_t)log2_up(type_width(node->type));
    case ANNOTATION_TIME:
    case ANNOTATION_TIMESTAMP:
        if (node->unit == PARQUET_NANOS) return CONVERTED_NONE;
        return (node->logical == ANNOTATION_TIME ? CONVERTED_TIME_MILLIS
                                                 : CONVERTED_TIMESTAMP_MILLIS) +
               (node->unit == PARQUET_MICROS);
    default: return CONVERTED_NONE;
    }
}

static void write_parameters(const LayoutNode *node, ThriftWriter *parameters) {
    switch (node->logical) {
    case ANNOTATION_DECIMAL:
        thrift_put_i32(parameters, 1, node->type.scale);
        thrift_put_i32(parameters, 2, node->type.precision);
        break;
    case ANNOTATION_TIME:
    case ANNOTATION_TIMESTAMP:
        thrift_put_bool(parameters, 1, node->is_utc);
        thrift_put_choice(parameters, 2, (int32_t)node->unit);
        break;
    case ANNOTATION_INTEGER:
        thrift_put_i8(parameters, 1, (int8_t)(8 * type_width(node->type)));
        thrift_put_bool(parameters, 2, node->order == SORT_SIGNED);
        break;
    case ANNOTATION_VARIANT: thrift_put_i8(parameters, 1, VARIANT_VERSION); break;
    default: break;
    }
    thrift_put_end(parameters);
}

static void write_node(const LayoutNode *node, Buffer *out) {
    ThriftWriter element = {out};
    if (node->role == ROLE_LEAF) thrift_put_i32(&element, 1, (int32_t)node->physical);
    if (node->physical == PHYSICAL_FIXED_BYTES)
        thrift_put_i32(&element, 2, (int32_t)node->fixed_bytes);
    thrift_put_i32(&element, 3, (int32_t)node->occurrence);
    thrift_put_text(&element, 4, node->name);
    if (node->role != ROLE_LEAF) thrift_put_i32(&element, 5, (int32_t)node->child_count);
    if (converted_type(node) != CONVERTED_NONE) thrift_put_i32(&element, 6, converted_type(node));
    if (node->logical == ANNOTATION_DECIMAL) {
        thrift_put_i32(&element, 7, node->type.scale);
        thrift_put_i32(&element, 8, node->type.precision);
    }
    if (node->field_id != NO_FIELD_ID) thrift_put_i32(&element, 9, node->field_id);
    if (node->logical != ANNOTATION_NONE && node->logical != ANNOTATION_INTERVAL) {
        ThriftWriter logical = thrift_put_struct(&element, 10);
        ThriftWriter parameters = thrift_put_struct(&logical, (int32_t)node->logical);
        write_parameters(node, &parameters);
        thrift_put_end(&logical);
    }
    thrift_put_end(&element);
    for (uint32_t i = 0; i < node->child_count; i++)
        write_node(&node->children[i], out);
}

void file_layout_write(const FileLayout *layout, Buffer *out) {
    ThriftWriter root = {out};
    thrift_put_i32(&root, 3, REPETITION_REQUIRED);
    thrift_put_text(&root, 4, "schema");
    thrift_put_i32(&root, 5, (int32_t)layout->column_count);
    thrift_put_end(&root);
    for (uint32_t i = 0; i < layout->column_count; i++)
        write_node(&layout->columns[i], out);
}
