// Reads values in PostgreSQL's binary formats. It recurses as deep as the type does, whatever the
// bytes say.
#include "base/utf8.h"
#include "vector/binary/binary_format.h"
#include "vector/binary/numeric_binary.h"
#include "vector/bounds.h"
#include "vector/opaque.h"
#include "vector/packed.h"
#include "vector/pg_type.h"
#include "vector/text/fixed_text.h"
#include "vector/text/text_format.h"
#include "vector/time/calendar.h"
#include "vector/uuid.h"

enum { MAX_DIMENSIONS = 6 }; // As in PostgreSQL.

typedef struct Reader {
    Type type;
    TextCursor bytes; // What is left.
    const TimeZone *zone;
    Arena *arena;
    Error *err;
} Reader;

static bool fail_format(const Reader *reader, const char *fault) {
    return FAIL(reader->err, SQLSTATE_INVALID_BINARY_REPRESENTATION,
                "incorrect binary data format for type %s: %s", type_label(reader->type).text,
                fault);
}

static bool take(Reader *reader, size_t bytes, const char **out) {
    if (cursor_left(&reader->bytes) < bytes)
        return FAIL(reader->err, SQLSTATE_PROTOCOL_VIOLATION,
                    "insufficient data left in message for type %s", type_label(reader->type).text);
    *out = reader->bytes.at;
    reader->bytes.at += bytes;
    return true;
}

static TextCursor take_rest(Reader *reader) {
    TextCursor rest = reader->bytes;
    reader->bytes.at = rest.end;
    return rest;
}

static bool take_signed(Reader *reader, size_t bytes, int64_t *out) {
    const char *at;
    TRY(take(reader, bytes, &at));
    switch (bytes) {
    case sizeof(uint8_t): *out = (uint8_t)*at; break;
    case sizeof(int16_t): *out = (int16_t)load_be16(at); break;
    case sizeof(int32_t): *out = (int32_t)load_be32(at); break;
    default: *out = (int64_t)load_be64(at); break;
    }
    return true;
}

static bool take_u32(Reader *reader, uint32_t *out) {
    const char *at;
    TRY(take(reader, sizeof *out, &at));
    *out = load_be32(at);
    return true;
}

// ---- Numbers and times

static bool read_numeric(Reader *reader, Type type, Int128 *out) {
    BinaryNumeric number;
    return numeric_binary_open(take_rest(reader), &number, reader->err) &&
           numeric_binary_read(&number, type, reader->arena, out, reader->err);
}

// An integer type that PostgreSQL lacks comes as a wider one.
static bool read_exact_number(Reader *reader, Datum *out) {
    Type type = reader->type, sent = type_for_postgres(type);
    Int128 value;
    if (sent.id == TYPE_NUMERIC) {
        TRY(read_numeric(reader, sent, &value));
    } else {
        int64_t narrow;
        TRY(take_signed(reader, type_width(sent), &narrow));
        value = narrow;
    }
    if (sent.id != type.id) {
        Bounds bounds = bounds_of_type(type);
        if (value < bounds.min || value > bounds.max)
            return FAIL(reader->err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE, "%s out of range",
                        type_id_name(type.id));
    }
    storage_store_integer(type_storage(type), out, 0, value);
    return true;
}

static bool fail_range(const Reader *reader, const char *kind) {
    return FAIL(reader->err, SQLSTATE_DATETIME_FIELD_OVERFLOW, "%s out of range", kind);
}

static bool read_date(Reader *reader, int32_t *out) {
    int64_t days;
    TRY(take_signed(reader, sizeof *out, &days));
    if (date_is_finite((int32_t)days)) {
        days += BINARY_EPOCH_DAYS;
        if (!date_in_range(days)) return fail_range(reader, "date");
    }
    *out = (int32_t)days;
    return true;
}

static bool read_time(Reader *reader, int64_t *out) {
    TRY(take_signed(reader, sizeof *out, out));
    return (*out >= 0 && *out <= MICROSECONDS_PER_DAY) || fail_range(reader, "time");
}

static bool read_timestamp(Reader *reader, int64_t *out) {
    TRY(take_signed(reader, sizeof *out, out));
    if (!timestamp_is_finite(*out)) return true;
    if (!timestamp_in_range((Int128)*out + BINARY_EPOCH_MICROSECONDS))
        return fail_range(reader, "timestamp");
    *out += BINARY_EPOCH_MICROSECONDS;
    return true;
}

static bool read_interval(Reader *reader, Interval *out) {
    const char *at;
    TRY(take(reader, sizeof *out, &at));
    *out = (Interval){.microseconds = (int64_t)load_be64(at),
                      .days = (int32_t)load_be32(at + 8),
                      .months = (int32_t)load_be32(at + 12)};
    return true;
}

static bool read_uuid(Reader *reader, Int128 *out) {
    const char *at;
    TRY(take(reader, sizeof *out, &at));
    *out = uuid_load(at);
    return true;
}

static bool read_bool(Reader *reader, bool *out) {
    const char *at;
    TRY(take(reader, 1, &at));
    *out = *at != 0;
    return true;
}

static bool read_float(Reader *reader, Datum *out) {
    int64_t bits;
    TRY(take_signed(reader, type_width(reader->type), &bits));
    storage_store_integer(type_storage(reader->type), out, 0, bits);
    return true;
}

// ---- Text

static bool read_bytes(Reader *reader, String *out) {
    TextCursor bytes = take_rest(reader);
    if (cursor_left(&bytes) > STRING_MAX_BYTES) return fail_format(reader, "too many bytes");
    *out = string_make(bytes.at, cursor_left(&bytes));
    return true;
}

// For the types whose binary format is their text.
static bool read_text(Reader *reader, Datum *out) {
    Type type = reader->type;
    const char *text = reader->bytes.at;
    String whole;
    TRY(read_bytes(reader, &whole) && utf8_check_text(text, whole.length, reader->err));
    TRY(text_parse(type, text, whole.length, TEXT_STYLE_IN(reader->zone), reader->arena, out,
                   reader->err));
    return !type_is_text(type) || text_check_length(type, &whole, reader->err);
}

static bool read_jsonb(Reader *reader, Datum *out) {
    const char *version;
    TRY(take(reader, 1, &version));
    return *version == BINARY_JSONB_VERSION ? read_text(reader, out)
                                            : fail_format(reader, "unsupported version number");
}

// ---- The catalogs' types

static bool read_single_byte(Reader *reader, String *out) {
    const char *at;
    TRY(take(reader, 1, &at));
    uint8_t byte = (uint8_t)*at;
    char octal[] = {'\\', (char)('0' + byte / 64), (char)('0' + byte / 8 % 8),
                    (char)('0' + byte % 8)};
    *out = byte > INT8_MAX ? string_make(octal, sizeof octal) : string_make(at, byte != 0);
    return true;
}

static bool read_timetz(Reader *reader, String *out) {
    enum { ZONE_LIMIT_SECONDS = 16 * 60 * 60 };
    int64_t time, west;
    TRY(read_time(reader, &time) && take_signed(reader, sizeof(int32_t), &west));
    if (west <= -ZONE_LIMIT_SECONDS || west >= ZONE_LIMIT_SECONDS)
        return FAIL(reader->err, SQLSTATE_INVALID_TIME_ZONE_DISPLACEMENT,
                    "time zone displacement out of range");
    *out = timetz_pack((TimeTz){time, (int32_t)west});
    return true;
}

static bool read_inet(Reader *reader, String *out) {
    const char *header, *address; // The family, the mask's bits, whether it is a cidr, the length.
    TRY(take(reader, 4, &header));
    Inet inet = {.mask_bits = (uint8_t)header[1], .length = (uint8_t)header[3]};
    bool is_sound = (header[0] == BINARY_FAMILY_IPV4 && inet.length == sizeof(uint32_t)) ||
                    (header[0] == BINARY_FAMILY_IPV6 && inet.length == sizeof inet.address);
    if (!is_sound || inet.mask_bits > 8 * inet.length)
        return fail_format(reader, "invalid family, length or mask");
    TRY(take(reader, inet.length, &address));
    memcpy(inet.address, address, inet.length);
    return inet_pack(&inet, reader->arena, out, reader->err);
}

static bool read_opaque(Reader *reader, String *out) {
    if (reader->type.system == SYSTEM_VOID) return true;
    if (reader->type.system == SYSTEM_TIMETZ) return read_timetz(reader, out);
    if (reader->type.system == SYSTEM_INET) return read_inet(reader, out);
    Reg reg = {0};
    return take_u32(reader, &reg.oid) && reg_pack(reg, reader->arena, out, reader->err);
}

// ---- Arrays and records

// `out->at` is NULL for a NULL.
static bool take_field(Reader *reader, TextCursor *out) {
    uint32_t length;
    *out = (TextCursor){0};
    TRY(take_u32(reader, &length));
    if (length == BINARY_NULL_LENGTH) return true;
    if (length > cursor_left(&reader->bytes)) return fail_format(reader, "too few bytes");
    TRY(take(reader, length, &out->at));
    out->end = out->at + length;
    return true;
}

// Sets `*out` to `room`, or to NULL for a NULL.
static bool read_field(Reader *reader, Type type, Datum *room, const void **out) {
    TextCursor bytes;
    TRY(take_field(reader, &bytes));
    *out = bytes.at ? room : NULL;
    return !bytes.at || binary_parse(type, bytes, reader->zone, reader->arena, room, reader->err);
}

static bool expect_oid(Reader *reader, Type type, const char *part) {
    uint32_t oid, expected = pg_type_of(type).oid;
    TRY(take_u32(reader, &oid));
    return oid == expected || FAIL(reader->err, SQLSTATE_DATATYPE_MISMATCH,
                                   "binary data has %s type %u instead of expected %u (%s)", part,
                                   oid, expected, type_label(type).text);
}

static bool read_record(Reader *reader, String *out) {
    Type type = reader->type;
    uint32_t count;
    TRY(take_u32(reader, &count));
    if (count != type.child_count)
        return FAIL(reader->err, SQLSTATE_DATATYPE_MISMATCH,
                    "wrong number of columns: %u, expected %u", count, type.child_count);
    Datum *room = arena_array(reader->arena, count, sizeof *room, reader->err);
    const void **fields = arena_array(reader->arena, count, sizeof *fields, reader->err);
    TRY(room && fields);
    for (uint32_t i = 0; i < count; i++) {
        Type member = type.children[i].type;
        TRY(expect_oid(reader, member, "field") &&
            read_field(reader, member, &room[i], &fields[i]));
    }
    return packed_struct_make(type, fields, reader->arena, out, reader->err);
}

typedef struct Shape {
    uint32_t dimensions; // None for an empty array.
    uint32_t depth;      // How many the type has.
    uint32_t lengths[MAX_DIMENSIONS];
} Shape;

static bool read_shape(Reader *reader, Shape *out) {
    uint32_t flags;
    *out = (Shape){0};
    TRY(take_u32(reader, &out->dimensions) && take_u32(reader, &flags));
    if ((int32_t)out->dimensions < 0) return fail_format(reader, "invalid number of dimensions");
    if (out->dimensions > MAX_DIMENSIONS)
        return FAIL(reader->err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                    "number of array dimensions (%u) exceeds the maximum allowed (%d)",
                    out->dimensions, MAX_DIMENSIONS);
    if (flags > 1) return fail_format(reader, "invalid array flags");
    TRY(expect_oid(reader, binary_array_element(reader->type, &out->depth), "array element"));
    bool is_empty = false, starts_as_usual = true;
    for (uint32_t i = 0; i < out->dimensions; i++) {
        uint32_t first_subscript;
        TRY(take_u32(reader, &out->lengths[i]) && take_u32(reader, &first_subscript));
        is_empty |= out->lengths[i] == 0;
        starts_as_usual &= first_subscript == !type_is_zero_based(reader->type);
    }
    if (is_empty) *out = (Shape){0};
    return is_empty || starts_as_usual ||
           FAIL(reader->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                "explicit array bounds are not supported");
}

// Every element takes some bytes, so a length that is too great fails before it costs much.
static bool read_elements(Reader *reader, Type type, const uint32_t *lengths, String *out) {
    Type element = type_element(type);
    ListBuilder list = list_builder_new(element, reader->arena);
    for (uint32_t i = 0; i < lengths[0]; i++) {
        Datum room;
        const void *datum = &room;
        TRY(binary_is_dimension(element) ? read_elements(reader, element, lengths + 1, &room.string)
                                         : read_field(reader, element, &room, &datum));
        list_builder_add(&list, datum);
    }
    return list_builder_finish(&list, reader->arena, out, reader->err);
}

static bool read_array(Reader *reader, String *out) {
    Shape shape;
    TRY(read_shape(reader, &shape));
    if (shape.dimensions > 0 && shape.dimensions != shape.depth)
        return FAIL(reader->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "an array of %u dimensions is not supported as a value of type %s",
                    shape.dimensions, type_name(reader->type).text);
    return read_elements(reader, reader->type, shape.lengths, out);
}

// ---- Any value

static bool read_value(Reader *reader, Datum *out) {
    if (reader->type.system == SYSTEM_CHAR) return read_single_byte(reader, &out->string);
    switch (reader->type.id) {
    case TYPE_OPAQUE: return read_opaque(reader, &out->string);
    case TYPE_BOOL: return read_bool(reader, &out->boolean);
    case TYPE_FLOAT32:
    case TYPE_FLOAT64: return read_float(reader, out);
    case TYPE_BYTEA: return read_bytes(reader, &out->string);
    case TYPE_UUID: return read_uuid(reader, &out->i128);
    case TYPE_DATE: return read_date(reader, &out->i32);
    case TYPE_TIME: return read_time(reader, &out->i64);
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ: return read_timestamp(reader, &out->i64);
    case TYPE_INTERVAL: return read_interval(reader, &out->interval);
    case TYPE_JSONB: return read_jsonb(reader, out);
    case TYPE_LIST: return read_array(reader, &out->string);
    case TYPE_STRUCT: return read_record(reader, &out->string);
    default:
        return type_storage(reader->type) == STORAGE_STRING ? read_text(reader, out)
                                                            : read_exact_number(reader, out);
    }
}

bool binary_parse(Type type, TextCursor bytes, const TimeZone *zone, Arena *arena, Datum *out,
                  Error *err) {
    Reader reader = {type, bytes, zone, arena, err};
    out->i128 = 0;
    TRY(read_value(&reader, out));
    return cursor_done(&reader.bytes) || fail_format(&reader, "too many bytes");
}

// ---- Values that complete their types

typedef struct DigitsSeen {
    int whole, least_scale, most_scale;
} DigitsSeen;

static bool note_digits(TextCursor bytes, DigitsSeen *seen, Error *err) {
    BinaryNumeric number;
    TRY(numeric_binary_open(bytes, &number, err));
    int whole = numeric_binary_whole_digits(&number);
    seen->whole = MAX(seen->whole, whole);
    seen->least_scale = MIN(seen->least_scale, number.scale);
    seen->most_scale = MAX(seen->most_scale, number.scale);
    return true;
}

// The numeric type that holds the reader's number, or all its elements. Where that would take more
// than 38 digits, the last ones after the point are given up.
static bool settle_numeric(Reader *reader, Type *out) {
    DigitsSeen seen = {.least_scale = NUMERIC_MAX_DIGITS};
    if (reader->type.id != TYPE_LIST) TRY(note_digits(take_rest(reader), &seen, reader->err));
    while (!cursor_done(&reader->bytes)) {
        TextCursor element;
        TRY(take_field(reader, &element));
        if (element.at) TRY(note_digits(element, &seen, reader->err));
    }
    int whole = MIN(seen.whole, NUMERIC_MAX_DIGITS);
    int scale = MIN(seen.most_scale, NUMERIC_MAX_DIGITS - whole);
    *out = type_with_shown_scale(type_numeric((unsigned)MAX(whole + scale, 1), (unsigned)scale),
                                 (unsigned)seen.least_scale);
    return true;
}

bool binary_parse_value(Type type, TextCursor bytes, const TimeZone *zone, Arena *arena, Value *out,
                        Error *err) {
    Reader reader = {type, bytes, zone, arena, err};
    bool is_array = binary_is_dimension(type);
    uint32_t depth = 0;
    Type leaf = is_array ? binary_array_element(type, &depth) : type;
    Shape shape = {0};
    if (is_array) TRY(read_shape(&reader, &shape));
    if (leaf.id == TYPE_NUMERIC && leaf.precision == 0) TRY(settle_numeric(&reader, &leaf));
    if (shape.dimensions > 0) depth = shape.dimensions;
    out->is_null = false;
    return type_lists(leaf, depth, arena, &out->type, err) &&
           binary_parse(out->type, bytes, zone, arena, &out->as, err);
}
