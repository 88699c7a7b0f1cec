// Writes values in PostgreSQL's binary formats.
#include "vector/binary/binary_format.h"
#include "vector/binary/numeric_binary.h"
#include "vector/opaque.h"
#include "vector/packed.h"
#include "vector/pg_type.h"
#include "vector/text/text_format.h"
#include "vector/time/calendar.h"
#include "vector/uuid.h"

// ---- Values of a fixed width. A writer gives its end, or NULL if the value is out of range.

static char *write_integer(char *out, Type type, const void *datum) {
    Int128 value = storage_load_integer(type_storage(type), datum, 0);
    Type sent = type_for_postgres(type);
    if (sent.id == TYPE_NUMERIC) return numeric_binary_write(out, value, sent);
    switch (type_width(sent)) {
    case sizeof(uint8_t): *out = (char)value; return out + 1;
    case sizeof(uint16_t): return store_be16(out, (uint16_t)value);
    case sizeof(uint32_t): return store_be32(out, (uint32_t)value);
    default: return store_be64(out, (uint64_t)value);
    }
}

static char *write_date(char *out, int32_t date) {
    if (!date_is_finite(date)) return store_be32(out, (uint32_t)date);
    return date < DATE_FIRST ? NULL : store_be32(out, (uint32_t)(date - BINARY_EPOCH_DAYS));
}

static char *write_timestamp(char *out, int64_t timestamp) {
    if (!timestamp_is_finite(timestamp)) return store_be64(out, (uint64_t)timestamp);
    if (!timestamp_in_range(timestamp)) return NULL;
    return store_be64(out, (uint64_t)(timestamp - BINARY_EPOCH_MICROSECONDS));
}

static char *write_interval(char *out, Interval interval) {
    out = store_be64(out, (uint64_t)interval.microseconds);
    return store_be32(store_be32(out, (uint32_t)interval.days), (uint32_t)interval.months);
}

static char *write_fixed_width(char *out, Type type, const void *datum) {
    switch (type.id) {
    case TYPE_FLOAT32: return store_be32(out, load_u32(datum));
    case TYPE_FLOAT64: return store_be64(out, load_u64(datum));
    case TYPE_UUID: return uuid_store(out, *(const Int128 *)datum);
    case TYPE_DATE: return write_date(out, *(const int32_t *)datum);
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ: return write_timestamp(out, *(const int64_t *)datum);
    case TYPE_INTERVAL: return write_interval(out, *(const Interval *)datum);
    default: return write_integer(out, type, datum);
    }
}

static bool format_fixed_width(Type type, const void *datum, Buffer *out, Error *err) {
    char *room = buffer_room(out, TEXT_FIXED_MAX_BYTES);
    if (!room) return buffer_check(out, err);
    char *end = write_fixed_width(room, type, datum);
    if (!end)
        return FAIL(err, SQLSTATE_DATETIME_FIELD_OVERFLOW, "%s out of range",
                    type.id == TYPE_DATE ? "date" : "timestamp");
    out->length += (size_t)(end - room);
    return true;
}

// ---- The catalogs' types

// The text of a "char" beyond ASCII is a backslash and three octal digits.
static char single_byte(const String *value) {
    const char *text = string_text(value);
    if (value->length != strlen("\\000") || text[0] != '\\') return text[0];
    return (char)((text[1] - '0') * 64 + (text[2] - '0') * 8 + (text[3] - '0'));
}

static void format_opaque(Type type, const String *value, Buffer *out) {
    if (type_is_reg(type)) {
        buffer_append_be32(out, reg_unpack(value).oid);
    } else if (type.system == SYSTEM_TIMETZ) {
        TimeTz time = timetz_unpack(value);
        char bytes[sizeof(int64_t) + sizeof(int32_t)];
        store_be32(store_be64(bytes, (uint64_t)time.microseconds), (uint32_t)time.seconds_west);
        buffer_append(out, bytes, sizeof bytes);
    } else if (type.system == SYSTEM_INET) {
        Inet inet = inet_unpack(value);
        uint8_t family =
            inet.length == sizeof inet.address ? BINARY_FAMILY_IPV6 : BINARY_FAMILY_IPV4;
        uint8_t header[] = {family, inet.mask_bits, false, inet.length}; // It is no cidr.
        buffer_append(out, header, sizeof header);
        buffer_append(out, inet.address, inet.length);
    }
}

// ---- Arrays and records

// `datum` is NULL for a NULL.
static bool format_field(Type type, const void *datum, const TimeZone *zone, Buffer *out,
                         Error *err) {
    buffer_append_be32(out, BINARY_NULL_LENGTH);
    size_t start = out->length;
    if (!datum) return buffer_check(out, err);
    TRY(binary_format(type, datum, zone, out, err));
    store_be32(out->data + start - sizeof(uint32_t), (uint32_t)(out->length - start));
    return true;
}

static bool format_record(Type type, const String *record, const TimeZone *zone, Buffer *out,
                          Error *err) {
    buffer_append_be32(out, type.child_count);
    for (uint32_t i = 0; i < type.child_count; i++) {
        Type member = type.children[i].type;
        PackedField field = packed_field(type, i);
        Datum datum;
        bool is_valid = packed_field_get(&field, record, &datum);
        buffer_append_be32(out, pg_type_of(member).oid);
        TRY(format_field(member, is_valid ? &datum : NULL, zone, out, err));
    }
    return true;
}

typedef struct ArrayWriter {
    uint32_t lengths[TYPE_MAX_DEPTH + 1]; // Of the first list at each depth, which all must share.
    uint32_t depth;
    bool is_empty, has_nulls;
    const TimeZone *zone;
    Buffer *out;
    Error *err;
} ArrayWriter;

static void measure_array(ArrayWriter *writer, Type type, String value) {
    for (Type element = type_element(type);; element = type_element(element)) {
        PackedList list = packed_list(&value, packed_width(element));
        writer->lengths[writer->depth++] = list.count;
        writer->is_empty = list.count == 0;
        if (writer->is_empty || !binary_is_dimension(element)) return;
        value = packed_list_string(&list, 0);
    }
}

static bool fail_ragged(Error *err) {
    error_set(err, 0, SQLSTATE_ARRAY_SUBSCRIPT_ERROR,
              "cannot send an array in binary format if its inner arrays are NULL or differ in "
              "length");
    error_hint(err, "Ask for the text format, or cast the array to text or json.");
    return false;
}

static bool format_elements(ArrayWriter *writer, Type type, const String *value, uint32_t level) {
    Type element = type_element(type);
    PackedList list = packed_list(value, packed_width(element));
    if (list.count != writer->lengths[level]) return fail_ragged(writer->err);
    for (uint32_t i = 0; i < list.count; i++) {
        Datum datum;
        bool is_valid = packed_list_get(&list, i, &datum);
        writer->has_nulls |= !is_valid;
        if (!binary_is_dimension(element))
            TRY(format_field(element, is_valid ? &datum : NULL, writer->zone, writer->out,
                             writer->err));
        else
            TRY(is_valid ? format_elements(writer, element, &datum.string, level + 1)
                         : fail_ragged(writer->err));
    }
    return true;
}

static bool format_array(Type type, const String *value, const TimeZone *zone, Buffer *out,
                         Error *err) {
    ArrayWriter writer = {.zone = zone, .out = out, .err = err};
    measure_array(&writer, type, *value);
    uint32_t dimensions;
    Type element = binary_array_element(type, &dimensions);
    if (writer.is_empty && !type_is_zero_based(type)) dimensions = 0;
    buffer_append_be32(out, dimensions);
    size_t null_flag_at = out->length;
    buffer_append_be32(out, false);
    buffer_append_be32(out, pg_type_of(element).oid);
    for (uint32_t i = 0; i < dimensions; i++) {
        buffer_append_be32(out, writer.lengths[i]);
        buffer_append_be32(out, !type_is_zero_based(type)); // The first subscript.
    }
    TRY(buffer_check(out, err) && format_elements(&writer, type, value, 0));
    store_be32(out->data + null_flag_at, writer.has_nulls);
    return true;
}

bool binary_format(Type type, const void *datum, const TimeZone *zone, Buffer *out, Error *err) {
    if (type.id == TYPE_LIST) {
        TRY(format_array(type, datum, zone, out, err));
    } else if (type.id == TYPE_STRUCT) {
        TRY(format_record(type, datum, zone, out, err));
    } else if (type.id == TYPE_MAP) {
        text_format(type, datum, TEXT_STYLE_IN(zone), out);
    } else if (type.id == TYPE_OPAQUE) {
        format_opaque(type, datum, out);
    } else if (type.system == SYSTEM_CHAR) {
        buffer_append_char(out, single_byte(datum));
    } else if (type_storage(type) == STORAGE_STRING) {
        if (type.id == TYPE_JSONB) buffer_append_char(out, BINARY_JSONB_VERSION);
        buffer_append(out, string_text(datum), ((const String *)datum)->length);
    } else {
        TRY(format_fixed_width(type, datum, out, err));
    }
    return buffer_check(out, err);
}
