#include "ipc/format.h"
#include "ipc/schema.h"

static void put_parameters(Buffer *out, size_t link, int64_t first, int64_t second,
                           unsigned count) {
    flat_put_table(out, link, (int64_t[]){first, second}, count, 0);
}

static void put_timestamp(const ArrowField *field, size_t link, Buffer *out) {
    size_t table = flat_put_table(out, link, (int64_t[]){field->unit, 0}, field->zone ? 2 : 1, 0);
    if (field->zone) flat_put_string(out, flat_field_link(table, 1), field->zone);
}

static void put_type(const ArrowField *field, size_t link, Buffer *out) {
    int64_t bits = (int64_t)field->width * 8;
    int64_t doublings = log2_up(field->width); // Some types choose among widths that double.
    switch (field->kind) {
    case ARROW_INT: put_parameters(out, link, bits, field->is_signed, 2); break;
    case ARROW_FLOAT: put_parameters(out, link, doublings - 1, 0, 1); break;
    case ARROW_DATE:
    case ARROW_INTERVAL: put_parameters(out, link, doublings - 2, 0, 1); break;
    case ARROW_DECIMAL:
        flat_put_table(out, link, (int64_t[]){field->precision, field->scale, bits}, 3, 0);
        break;
    case ARROW_TIME: put_parameters(out, link, field->unit, bits, 2); break;
    case ARROW_TIMESTAMP: put_timestamp(field, link, out); break;
    case ARROW_DURATION: put_parameters(out, link, field->unit, 0, 1); break;
    case ARROW_FIXED_LIST:
    case ARROW_FIXED_BINARY: put_parameters(out, link, field->width, 0, 1); break;
    default: put_parameters(out, link, 0, 0, 0); break;
    }
}

static void put_pair(const char *key, String value, size_t link, Buffer *out) {
    size_t pair = flat_put_table(out, link, (int64_t[2]){0}, 2, 0);
    flat_put_string(out, flat_field_link(pair, PAIR_KEY), key);
    flat_put_vector(out, flat_field_link(pair, PAIR_VALUE), string_text(&value), value.length, 1);
    buffer_append_char(out, 0);
}

static void put_extension(const ArrowField *field, size_t link, Buffer *out) {
    size_t links = flat_put_vector(out, link, NULL, 2, FLAT_LINK_BYTES);
    put_pair(ARROW_EXTENSION_NAME_KEY, string_make(field->extension, strlen(field->extension)),
             links, out);
    put_pair(ARROW_EXTENSION_METADATA_KEY, field->extension_metadata, links + FLAT_LINK_BYTES, out);
}

static void put_encoding(const ArrowField *field, size_t link, Buffer *out) {
    size_t table = flat_put_table(out, link, (int64_t[]){field->dictionary, 0}, 2, 0);
    put_parameters(out, flat_field_link(table, ENCODING_CODE_TYPE), (int64_t)field->code_width * 8,
                   field->code_is_signed, 2);
}

static void put_fields(const ArrowField *fields, uint32_t count, size_t link, Buffer *out) {
    size_t links = flat_put_vector(out, link, NULL, count, FLAT_LINK_BYTES);
    for (size_t i = 0; i < count; i++) {
        const ArrowField *field = &fields[i];
        int64_t values[COLUMN_METADATA + 1] = {
            [COLUMN_NULLABLE] = field->is_nullable, [COLUMN_KIND] = field->kind};
        unsigned absent = (field->code_width ? 0 : 1 << COLUMN_DICTIONARY) |
                          (field->extension ? 0 : 1 << COLUMN_METADATA);
        size_t table =
            flat_put_table(out, links + i * FLAT_LINK_BYTES, values, COUNT_OF(values), absent);
        flat_put_string(out, flat_field_link(table, COLUMN_NAME), field->name);
        put_type(field, flat_field_link(table, COLUMN_TYPE), out);
        if (field->code_width) put_encoding(field, flat_field_link(table, COLUMN_DICTIONARY), out);
        put_fields(field->children, field->child_count, flat_field_link(table, COLUMN_CHILDREN),
                   out);
        if (field->extension) put_extension(field, flat_field_link(table, COLUMN_METADATA), out);
    }
}

void ipc_schema_write(const ArrowField *fields, uint32_t count, size_t link, Buffer *out) {
    size_t table = flat_put_table(out, link, (int64_t[2]){0}, 2, 0);
    put_fields(fields, count, flat_field_link(table, SCHEMA_FIELDS), out);
}
