#include "parquet/nested/variant_binary.h"

#include "base/utf8.h"
#include "parquet/convert.h"
#include "parquet/variant_format.h"
#include "vector/json/json.h"

// Those that are the bytes of a SQL type. Numbers are little-endian, and strings follow a length.
static const struct {
    TypeId type;
    uint8_t bytes;
    ParquetTimeUnit unit;
} primitives[] = {
    [PRIMITIVE_INT8] = {TYPE_INT8, 1},
    [PRIMITIVE_INT16] = {TYPE_INT16, 2},
    [PRIMITIVE_INT32] = {TYPE_INT32, 4},
    [PRIMITIVE_INT64] = {TYPE_INT64, 8},
    [PRIMITIVE_DOUBLE] = {TYPE_FLOAT64, 8},
    [PRIMITIVE_DECIMAL4] = {TYPE_NUMERIC, 1 + 4},
    [PRIMITIVE_DECIMAL8] = {TYPE_NUMERIC, 1 + 8},
    [PRIMITIVE_DECIMAL16] = {TYPE_NUMERIC, 1 + 16},
    [PRIMITIVE_DATE] = {TYPE_DATE, 4},
    [PRIMITIVE_TIMESTAMPTZ] = {TYPE_TIMESTAMPTZ, 8, PARQUET_MICROS},
    [PRIMITIVE_TIMESTAMP] = {TYPE_TIMESTAMP, 8, PARQUET_MICROS},
    [PRIMITIVE_FLOAT] = {TYPE_FLOAT32, 4},
    [PRIMITIVE_BINARY] = {TYPE_BYTEA},
    [PRIMITIVE_STRING] = {TYPE_TEXT},
    [PRIMITIVE_TIME] = {TYPE_TIME, 8, PARQUET_MICROS},
    [PRIMITIVE_TIMESTAMPTZ_NANOS] = {TYPE_TIMESTAMPTZ, 8, PARQUET_NANOS},
    [PRIMITIVE_TIMESTAMP_NANOS] = {TYPE_TIMESTAMP, 8, PARQUET_NANOS},
    [PRIMITIVE_UUID] = {TYPE_UUID, 16},
};

static bool malformed(Error *err) {
    return DAMAGED(err, "a variant is damaged");
}

static uint32_t number_at(VariantNumbers numbers, size_t index) {
    uint32_t number = 0;
    for (unsigned i = 0; i < numbers.width; i++)
        number |= (uint32_t)numbers.at[index * numbers.width + i] << 8 * i;
    return number;
}

static bool take_numbers(Bytes *bytes, uint64_t count, unsigned width, VariantNumbers *out) {
    *out = (VariantNumbers){bytes->at, width};
    Bytes taken;
    return bytes_take(bytes, count * width, &taken);
}

static bool take_number(Bytes *bytes, unsigned width, uint32_t *out) {
    VariantNumbers numbers;
    TRY(take_numbers(bytes, 1, width, &numbers));
    *out = number_at(numbers, 0);
    return true;
}

bool variant_keys_read(Bytes metadata, VariantKeys *out, Error *err) {
    uint32_t header;
    if (!take_number(&metadata, 1, &header)) return malformed(err);
    if ((header & 0x0F) != METADATA_VERSION)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "variant version %u is not supported",
                    header & 0x0F);
    unsigned width = (header >> 6) + 1;
    if (!take_number(&metadata, width, &out->count)) return malformed(err);
    // The specification's own examples leave out the one offset of an empty dictionary.
    uint64_t offset_count = out->count > 0 ? (uint64_t)out->count + 1 : 0;
    if (!take_numbers(&metadata, offset_count, width, &out->offsets)) return malformed(err);
    out->text = metadata;
    return true;
}

// ---- Scalars

static bool write_text(const VariantWriter *writer, Bytes text) {
    if (!utf8_is_valid((const char *)text.at, bytes_left(text)))
        return FAIL(writer->json.err, SQLSTATE_CHARACTER_NOT_IN_REPERTOIRE,
                    "invalid byte sequence for encoding \"UTF8\"");
    json_quote((TextCursor){(const char *)text.at, (const char *)text.end}, writer->json.out);
    return true;
}

static bool write_string(const VariantWriter *writer, TypeId id, Bytes data) {
    Bytes text;
    if (!bytes_take_prefixed(&data, &text)) return malformed(writer->json.err);
    if (id == TYPE_TEXT) return write_text(writer, text);
    String bytes = string_make((const char *)text.at, bytes_left(text));
    return json_write(&writer->json, type_of(id), &bytes);
}

static bool write_decimal(const VariantWriter *writer, Bytes data) {
    unsigned scale = *data.at++;
    Int128 digits = data.end[-1] < 0x80 ? 0 : -1;
    memcpy(&digits, data.at, bytes_left(data));
    Int128 limit = power_of_ten(NUMERIC_MAX_DIGITS);
    if (scale > NUMERIC_MAX_DIGITS || digits <= -limit || digits >= limit)
        return malformed(writer->json.err);
    return json_write(&writer->json, type_numeric(NUMERIC_MAX_DIGITS, scale), &digits);
}

// Times and UUIDs have the bytes that they have in a column.
static bool write_fixed(const VariantWriter *writer, TypeId id, ParquetTimeUnit unit, Bytes data) {
    Datum raw = {.i128 = 0};
    memcpy(&raw, data.at, bytes_left(data));
    Datum value = raw;
    ParquetColumn column = {.type = type_of(id),
                            .physical = id == TYPE_UUID ? PHYSICAL_FIXED_BYTES : PHYSICAL_INT64,
                            .raw_width = (uint32_t)bytes_left(data),
                            .unit = unit};
    if (id == TYPE_UUID || unit != PARQUET_NO_UNIT)
        TRY(convert_values(&column, &raw, 1, &value, writer->json.err));
    return json_write(&writer->json, column.type, &value);
}

static bool write_primitive(const VariantWriter *writer, unsigned header, Bytes rest) {
    static const char *const words[] = {
        [PRIMITIVE_NULL] = "null", [PRIMITIVE_TRUE] = "true", [PRIMITIVE_FALSE] = "false"};
    if (header < COUNT_OF(words)) {
        buffer_append_text(writer->json.out, words[header]);
        return true;
    }
    if (header >= COUNT_OF(primitives))
        return FAIL(writer->json.err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "variant type %u is not supported", header);
    TypeId id = primitives[header].type;
    if (primitives[header].bytes == 0) return write_string(writer, id, rest);
    Bytes data;
    if (!bytes_take(&rest, primitives[header].bytes, &data)) return malformed(writer->json.err);
    if (id == TYPE_NUMERIC) return write_decimal(writer, data);
    return write_fixed(writer, id, primitives[header].unit, data);
}

// ---- Objects and arrays

typedef struct Members {
    uint32_t count;
    VariantNumbers keys; // Of an object.
    VariantNumbers offsets;
    Bytes values;
} Members;

static bool find_members(Bytes value, Members *out) {
    bool is_object = (*value.at & 3) == BASIC_OBJECT;
    unsigned header = *value.at++ >> 2;
    bool is_large = header >> (is_object ? 4 : 2) & 1;
    unsigned key_width = is_object ? (header >> 2 & 3) + 1 : 0;
    return take_number(&value, is_large ? 4 : 1, &out->count) &&
           take_numbers(&value, out->count, key_width, &out->keys) &&
           take_numbers(&value, (uint64_t)out->count + 1, (header & 3) + 1, &out->offsets) &&
           bytes_take(&value, number_at(out->offsets, out->count), &out->values);
}

static bool write_key(const VariantWriter *writer, uint32_t id) {
    const VariantKeys *keys = &writer->keys;
    if (id >= keys->count) return malformed(writer->json.err);
    uint32_t start = number_at(keys->offsets, id);
    uint32_t end = number_at(keys->offsets, (size_t)id + 1);
    if (start > end || end > bytes_left(keys->text)) return malformed(writer->json.err);
    TRY(write_text(writer, (Bytes){keys->text.at + start, keys->text.at + end}));
    buffer_append_char(writer->json.out, ':');
    return true;
}

static bool write_value(const VariantWriter *writer, Bytes value, unsigned depth);

static bool write_members(const VariantWriter *writer, Bytes value, unsigned depth) {
    Buffer *out = writer->json.out;
    Error *err = writer->json.err;
    Members members;
    if (!find_members(value, &members)) return malformed(err);
    if (depth > JSON_MAX_DEPTH)
        return FAIL(err, SQLSTATE_STATEMENT_TOO_COMPLEX, "a variant is too deeply nested");
    for (uint32_t i = 0; i < members.count; i++) {
        if (members.keys.width > 0) TRY(write_key(writer, number_at(members.keys, i)));
        uint32_t offset = number_at(members.offsets, i);
        if (offset > bytes_left(members.values)) return malformed(err);
        TRY(write_value(writer, (Bytes){members.values.at + offset, members.values.end},
                        depth + 1));
        buffer_append_char(out, ',');
        // Members can share their bytes, so a short value may stand for any amount of text.
        TRY(buffer_check(out, err) && json_check_length(out->length, err));
    }
    return true;
}

void variant_close(Buffer *out, char bracket) {
    if (out->length > 0 && out->data[out->length - 1] == ',') out->length--;
    buffer_append_char(out, bracket);
}

static bool write_value(const VariantWriter *writer, Bytes value, unsigned depth) {
    if (bytes_left(value) == 0) return malformed(writer->json.err);
    BasicType basic = *value.at & 3;
    unsigned header = *value.at >> 2;
    Bytes rest = {value.at + 1, value.end};
    if (basic == BASIC_PRIMITIVE) return write_primitive(writer, header, rest);
    if (basic == BASIC_SHORT_STRING) {
        Bytes text;
        if (!bytes_take(&rest, header, &text)) return malformed(writer->json.err);
        return write_text(writer, text);
    }
    buffer_append_char(writer->json.out, basic == BASIC_OBJECT ? '{' : '[');
    TRY(write_members(writer, value, depth));
    variant_close(writer->json.out, basic == BASIC_OBJECT ? '}' : ']');
    return true;
}

bool variant_write(const VariantWriter *writer, Bytes value) {
    return write_value(writer, value, 0);
}

bool variant_write_members(const VariantWriter *writer, Bytes value) {
    if (bytes_left(value) == 0 || (*value.at & 3) != BASIC_OBJECT)
        return DAMAGED(writer->json.err, "a variant has shredded fields, but is not an object");
    return write_members(writer, value, 0);
}
