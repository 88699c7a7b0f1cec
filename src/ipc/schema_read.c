#include "base/utf8.h"
#include "ipc/format.h"
#include "ipc/schema.h"

typedef struct SchemaReader {
    IpcSchema *schema;
    uint32_t column;
    unsigned depth, dictionary_depth;
    size_t fields_left; // Fields can share children, so a few bytes could describe billions.
    Arena *arena;
    Error *err;
} SchemaReader;

static bool read_text(const SchemaReader *reader, FlatTable table, unsigned field,
                      const char **out) {
    FlatVector bytes = flat_vector(table, field, 1);
    const char *text = (const char *)table.buffer->bytes + bytes.at;
    if (!utf8_is_valid(text, bytes.count))
        return ipc_damaged(reader->err, "a name is not valid UTF-8");
    *out = arena_text(reader->arena, text, bytes.count, reader->err);
    return *out != NULL;
}

// ---- Types. A type's parameters are the first fields of its table. These give false if they are
// not ones that Arrow has.

static bool read_bits(FlatTable type, unsigned field, int64_t usual, int64_t least, int64_t most,
                      uint32_t *width) {
    int64_t bits = flat_integer(type, field, sizeof(int32_t), usual);
    *width = (uint32_t)(bits / 8);
    return bits >= least && bits <= most && (bits & (bits - 1)) == 0;
}

// The first parameter chooses among `count` widths, each twice the one before.
static bool read_width_choice(FlatTable type, int64_t usual, uint32_t first_width, int64_t count,
                              uint32_t *width) {
    int64_t choice = flat_integer(type, 0, sizeof(int16_t), usual);
    TRY(choice >= 0 && choice < count);
    *width = first_width << choice;
    return true;
}

static bool read_unit(FlatTable type, ArrowUnit usual, ArrowField *field) {
    int64_t unit = flat_integer(type, 0, sizeof(int16_t), usual);
    field->unit = (ArrowUnit)unit;
    field->width = sizeof(int64_t);
    return unit >= ARROW_SECOND && unit <= ARROW_NANOSECOND;
}

static bool read_integer(FlatTable type, uint32_t *width, bool *is_signed) {
    *is_signed = flat_integer(type, 1, 1, false) != 0;
    return read_bits(type, 0, 0, 8, 64, width);
}

// Polars writes integers of 128 bits, which Arrow lacks. They are laid out as decimals are.
static bool take_as_decimal(ArrowField *field) {
    TRY(field->width == sizeof(Int128) && field->is_signed);
    field->kind = ARROW_DECIMAL;
    field->precision = NUMERIC_MAX_DIGITS;
    return true;
}

static bool read_parameters(FlatTable type, ArrowField *field) {
    switch (field->kind) {
    case ARROW_INT:
        return read_integer(type, &field->width, &field->is_signed) || take_as_decimal(field);
    case ARROW_FLOAT: return read_width_choice(type, 0, 2, 3, &field->width);
    case ARROW_DATE: return read_width_choice(type, 1, 4, 2, &field->width);
    case ARROW_INTERVAL: return read_width_choice(type, 0, 4, 3, &field->width);
    case ARROW_TIME:
        return read_unit(type, ARROW_MILLISECOND, field) &&
               read_bits(type, 1, 32, 32, 64, &field->width);
    case ARROW_TIMESTAMP: return read_unit(type, ARROW_SECOND, field);
    case ARROW_DURATION: return read_unit(type, ARROW_MILLISECOND, field);
    case ARROW_DECIMAL:
        field->precision = (int32_t)flat_integer(type, 0, sizeof(int32_t), 0);
        field->scale = (int32_t)flat_integer(type, 1, sizeof(int32_t), 0);
        return field->precision > 0 && read_bits(type, 2, 128, 32, 256, &field->width);
    case ARROW_FIXED_BINARY:
    case ARROW_FIXED_LIST:
        field->width = (uint32_t)flat_integer(type, 0, sizeof(int32_t), 0);
        return field->width <= INT32_MAX;
    case ARROW_UNION: field->is_dense = flat_integer(type, 0, sizeof(int16_t), 0) != 0; return true;
    case ARROW_LARGE_BINARY:
    case ARROW_LARGE_UTF8:
    case ARROW_LARGE_LIST:
    case ARROW_LARGE_LIST_VIEW: field->width = sizeof(int64_t); return true;
    default: field->width = sizeof(int32_t); return true;
    }
}

// ---- Fields

static bool has_key(FlatTable pair, const char *name) {
    FlatVector key = flat_vector(pair, PAIR_KEY, 1);
    return key.count == strlen(name) && memcmp(key.buffer->bytes + key.at, name, key.count) == 0;
}

static bool read_extension(const SchemaReader *reader, FlatTable table, ArrowField *field) {
    enum { MAX_PAIRS = 256 }; // Fields can share a list of any length.
    FlatVector pairs = flat_vector(table, COLUMN_METADATA, FLAT_LINK_BYTES);
    for (uint32_t i = 0; i < MIN(pairs.count, MAX_PAIRS); i++) {
        FlatTable pair = flat_table_at(pairs, i);
        if (!field->extension && has_key(pair, ARROW_EXTENSION_NAME_KEY))
            TRY(read_text(reader, pair, PAIR_VALUE, &field->extension));
        if (!has_key(pair, ARROW_EXTENSION_METADATA_KEY)) continue;
        FlatVector value = flat_vector(pair, PAIR_VALUE, 1);
        field->extension_metadata =
            string_make((const char *)value.buffer->bytes + value.at, value.count);
    }
    return string_keep(&field->extension_metadata, reader->arena, reader->err);
}

static bool read_encoding(const SchemaReader *reader, FlatTable encoding, ArrowField *field) {
    IpcSchema *schema = reader->schema;
    FlatTable code_type = flat_table(encoding, ENCODING_CODE_TYPE);
    field->code_width = sizeof(int32_t);
    field->code_is_signed = true;
    if (code_type.at && !read_integer(code_type, &field->code_width, &field->code_is_signed))
        return ipc_damaged(reader->err, "a dictionary's codes have no valid type");
    field->dictionary = schema->dictionaries.count;
    schema->has_nested_dictionaries |= reader->dictionary_depth > 0;
    IpcDictionary dictionary = {flat_integer(encoding, ENCODING_ID, sizeof(int64_t), 0), field,
                                reader->column};
    return ARRAY_PUSH(reader->arena, &schema->dictionaries, dictionary, reader->err);
}

static bool read_fields(SchemaReader *reader, FlatVector tables, ArrowField **out);

static bool read_field(SchemaReader *reader, FlatTable table, ArrowField *field) {
    TRY(read_text(reader, table, COLUMN_NAME, &field->name) &&
        read_extension(reader, table, field));
    field->is_nullable = flat_integer(table, COLUMN_NULLABLE, 1, false) != 0;
    int64_t kind = flat_integer(table, COLUMN_KIND, 1, 0);
    if (kind >= ARROW_KIND_END) // Its buffers cannot be told from those of the next column.
        return FAIL(reader->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "field \"%s\" has a type that is not supported", field->name);
    field->kind = (ArrowKind)kind;
    FlatTable type = flat_table(table, COLUMN_TYPE),
              encoding = flat_table(table, COLUMN_DICTIONARY);
    if (kind == ARROW_TIMESTAMP) TRY(read_text(reader, type, 1, &field->zone));
    if (encoding.at) TRY(read_encoding(reader, encoding, field));

    FlatVector children = flat_vector(table, COLUMN_CHILDREN, FLAT_LINK_BYTES);
    field->child_count = children.count;
    reader->dictionary_depth += encoding.at != 0;
    TRY(read_fields(reader, children, &field->children));
    reader->dictionary_depth -= encoding.at != 0;
    ArrowLayout layout = arrow_layout(field);
    if (layout == LAYOUT_VIEWS || layout == LAYOUT_LIST_VIEW || layout == LAYOUT_RUN_END)
        reader->schema->is_divisible = false;
    return (kind >= ARROW_NULL && read_parameters(type, field) &&
            arrow_has_sound_children(field)) ||
           FAIL(reader->err, SQLSTATE_DATA_CORRUPTED, "field \"%s\" has no valid type",
                field->name);
}

static bool read_fields(SchemaReader *reader, FlatVector tables, ArrowField **out) {
    if (tables.count > reader->fields_left)
        return ipc_damaged(reader->err, "the schema has more fields than it has room for");
    if (reader->depth > TYPE_MAX_DEPTH)
        return FAIL(reader->err, SQLSTATE_STATEMENT_TOO_COMPLEX, "a type is too deeply nested");
    reader->fields_left -= tables.count;
    TRY(*out = arena_array(reader->arena, tables.count, sizeof **out, reader->err));
    reader->depth++;
    for (uint32_t i = 0; i < tables.count; i++) {
        if (reader->depth == 1) reader->column = i;
        TRY(read_field(reader, flat_table_at(tables, i), &(*out)[i]));
    }
    reader->depth--;
    return true;
}

bool ipc_schema_read(FlatTable table, Arena *arena, IpcSchema *out, Error *err) {
    if (flat_integer(table, SCHEMA_ENDIANNESS, sizeof(int16_t), 0) != 0)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "big-endian data is not supported");
    FlatVector fields = flat_vector(table, SCHEMA_FIELDS, FLAT_LINK_BYTES);
    *out = (IpcSchema){.field_count = fields.count, .is_divisible = true};
    SchemaReader reader = {.schema = out,
                           .fields_left = table.buffer->size / FLAT_LINK_BYTES,
                           .arena = arena,
                           .err = err};
    TRY(read_fields(&reader, fields, &out->fields));
    return (table.at && !table.buffer->is_damaged) || ipc_damaged(err, "the schema is damaged");
}
