#include "parquet/annotation.h"

#include "vector/number/wide_decimal.h"

// Every logical type with parameters has two, in fields 1 and 2.
static void read_parameter(Thrift *thrift, ThriftField field, Annotation *out) {
    bool is_time = out->kind == ANNOTATION_TIME || out->kind == ANNOTATION_TIMESTAMP;
    if (out->kind == ANNOTATION_DECIMAL && field.id == 1)
        out->scale = thrift_i32(thrift, field.type);
    else if (out->kind == ANNOTATION_DECIMAL && field.id == 2)
        out->precision = thrift_i32(thrift, field.type);
    else if (out->kind == ANNOTATION_INTEGER && field.id == 1)
        out->bits = thrift_i32(thrift, field.type);
    else if (out->kind == ANNOTATION_INTEGER && field.id == 2)
        out->is_signed = thrift_bool(thrift, field.type);
    else if (is_time && field.id == 1)
        out->is_utc = thrift_bool(thrift, field.type);
    else if (is_time && field.id == 2)
        out->unit = thrift_union_id(thrift, field.type);
    else
        thrift_skip(thrift, field.type);
}

Annotation annotation_read_logical(Thrift *thrift, ThriftType type) {
    Annotation annotation = {0};
    for (ThriftField member = thrift_struct(thrift, type); thrift_next_field(thrift, &member);) {
        annotation.kind = member.id;
        ThriftField field = thrift_struct(thrift, member.type);
        while (thrift_next_field(thrift, &field))
            read_parameter(thrift, field, &annotation);
    }
    return annotation;
}

Annotation annotation_from_converted(int32_t converted_type, int32_t precision, int32_t scale) {
    static const Annotation meanings[] = {
        [CONVERTED_UTF8] = {ANNOTATION_STRING},
        [CONVERTED_MAP] = {ANNOTATION_MAP},
        // Meant for a map's entries, but some writers put it on the map.
        [CONVERTED_MAP_KEY_VALUE] = {ANNOTATION_MAP},
        [CONVERTED_LIST] = {ANNOTATION_LIST},
        [CONVERTED_ENUM] = {ANNOTATION_ENUM},
        [CONVERTED_DECIMAL] = {ANNOTATION_DECIMAL},
        [CONVERTED_DATE] = {ANNOTATION_DATE},
        [CONVERTED_TIME_MILLIS] = {ANNOTATION_TIME, .unit = PARQUET_MILLIS},
        [CONVERTED_TIME_MICROS] = {ANNOTATION_TIME, .unit = PARQUET_MICROS},
        [CONVERTED_TIMESTAMP_MILLIS] = {ANNOTATION_TIMESTAMP, .unit = PARQUET_MILLIS,
                                        .is_utc = true},
        [CONVERTED_TIMESTAMP_MICROS] = {ANNOTATION_TIMESTAMP, .unit = PARQUET_MICROS,
                                        .is_utc = true},
        [CONVERTED_UINT_8] = {ANNOTATION_INTEGER, .bits = 8},
        [CONVERTED_UINT_16] = {ANNOTATION_INTEGER, .bits = 16},
        [CONVERTED_UINT_32] = {ANNOTATION_INTEGER, .bits = 32},
        [CONVERTED_UINT_64] = {ANNOTATION_INTEGER, .bits = 64},
        [CONVERTED_INT_8] = {ANNOTATION_INTEGER, .bits = 8, .is_signed = true},
        [CONVERTED_INT_16] = {ANNOTATION_INTEGER, .bits = 16, .is_signed = true},
        [CONVERTED_INT_32] = {ANNOTATION_INTEGER, .bits = 32, .is_signed = true},
        [CONVERTED_INT_64] = {ANNOTATION_INTEGER, .bits = 64, .is_signed = true},
        [CONVERTED_JSON] = {ANNOTATION_JSON},
        [CONVERTED_BSON] = {ANNOTATION_BSON},
        [CONVERTED_INTERVAL] = {ANNOTATION_INTERVAL},
    };
    if ((uint32_t)converted_type >= COUNT_OF(meanings) || !meanings[converted_type].kind)
        return (Annotation){.kind = ANNOTATION_UNRECOGNISED};
    Annotation annotation = meanings[converted_type];
    annotation.precision = precision;
    annotation.scale = scale;
    return annotation;
}

static TypeId type_if(bool fits, TypeId id) {
    return fits ? id : TYPE_UNKNOWN;
}

static TypeId integer_type(Annotation annotation, PhysicalType physical) {
    if (physical == PHYSICAL_INT64)
        return type_if(annotation.bits == 64, annotation.is_signed ? TYPE_INT64 : TYPE_UINT64);
    if (physical != PHYSICAL_INT32) return TYPE_UNKNOWN;
    if (annotation.bits == 8) return annotation.is_signed ? TYPE_INT8 : TYPE_UINT8;
    if (annotation.bits == 16) return annotation.is_signed ? TYPE_INT16 : TYPE_UINT16;
    return type_if(annotation.bits == 32, annotation.is_signed ? TYPE_INT32 : TYPE_UINT32);
}

// TYPE_UNKNOWN if the annotation is not known, or cannot stand on this physical type.
static TypeId annotated_type(Annotation annotation, const ParquetColumn *column) {
    bool is_int32 = column->physical == PHYSICAL_INT32;
    bool is_int64 = column->physical == PHYSICAL_INT64;
    bool is_byte_array = column->physical == PHYSICAL_BYTE_ARRAY;
    uint32_t fixed_bytes = column->physical == PHYSICAL_FIXED_BYTES ? column->raw_width : 0;
    bool has_unit = annotation.unit >= PARQUET_MILLIS && annotation.unit <= PARQUET_NANOS;
    switch (annotation.kind) {
    case ANNOTATION_STRING:
    case ANNOTATION_ENUM: return type_if(is_byte_array, TYPE_TEXT);
    case ANNOTATION_JSON: return type_if(is_byte_array, TYPE_JSON);
    case ANNOTATION_DECIMAL:
        return type_if(is_int32 || is_int64 || is_byte_array || fixed_bytes > 0, TYPE_NUMERIC);
    case ANNOTATION_DATE: return type_if(is_int32, TYPE_DATE);
    case ANNOTATION_TIME:
        return type_if(annotation.unit == PARQUET_MILLIS ? is_int32 : has_unit && is_int64,
                       TYPE_TIME);
    case ANNOTATION_TIMESTAMP:
        return type_if(has_unit && is_int64, annotation.is_utc ? TYPE_TIMESTAMPTZ : TYPE_TIMESTAMP);
    case ANNOTATION_INTERVAL: return type_if(fixed_bytes == 12, TYPE_INTERVAL);
    case ANNOTATION_INTEGER: return integer_type(annotation, column->physical);
    case ANNOTATION_UUID: return type_if(fixed_bytes == 16, TYPE_UUID);
    case ANNOTATION_FLOAT16: return type_if(fixed_bytes == 2, TYPE_FLOAT32);
    default: return TYPE_UNKNOWN;
    }
}

static void apply_decimal(Annotation annotation, ParquetColumn *column) {
    bool is_bytes = column->physical != PHYSICAL_INT32 && column->physical != PHYSICAL_INT64;
    int32_t most_digits = is_bytes ? UINT8_MAX : NUMERIC_MAX_DIGITS;
    if (annotation.precision < 1 || annotation.precision > most_digits || annotation.scale < 0 ||
        annotation.scale > annotation.precision) {
        column->unsupported = "its decimal precision and scale are not valid";
    } else if (annotation.precision > NUMERIC_MAX_DIGITS) {
        column->type =
            wide_decimal_type((unsigned)annotation.precision, (unsigned)annotation.scale);
        column->is_wide_decimal = true;
        column->wide_scale = (uint8_t)annotation.scale;
    } else {
        column->type = type_numeric((unsigned)annotation.precision, (unsigned)annotation.scale);
    }
}

static StoredForm stored_form(int32_t kind, const ParquetColumn *column) {
    bool is_fixed = column->physical == PHYSICAL_FIXED_BYTES;
    switch (column->type.id) {
    case TYPE_UNKNOWN: return STORED_AS_NULL;
    case TYPE_FLOAT32: return is_fixed ? STORED_AS_FLOAT16 : STORED_AS_USUAL;
    case TYPE_TEXT: return kind == ANNOTATION_ENUM ? STORED_AS_ENUM : STORED_AS_USUAL;
    case TYPE_JSON: return STORED_AS_JSON;
    case TYPE_BYTEA:
        if (is_fixed) return STORED_AS_FIXED_BYTES;
        return kind == ANNOTATION_BSON ? STORED_AS_BSON : STORED_AS_USUAL;
    case TYPE_TIME: return STORED_AS_TIME;
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        return column->physical == PHYSICAL_INT96 ? STORED_AS_INT96 : STORED_AS_TIMESTAMP;
    default: return STORED_AS_USUAL;
    }
}

void annotation_apply(Annotation annotation, ParquetColumn *column) {
    static const TypeId physical_types[PHYSICAL_COUNT] = {
        [PHYSICAL_BOOLEAN] = TYPE_BOOL,     [PHYSICAL_INT32] = TYPE_INT32,
        [PHYSICAL_INT64] = TYPE_INT64,      [PHYSICAL_INT96] = TYPE_TIMESTAMP,
        [PHYSICAL_FLOAT] = TYPE_FLOAT32,    [PHYSICAL_DOUBLE] = TYPE_FLOAT64,
        [PHYSICAL_BYTE_ARRAY] = TYPE_BYTEA, [PHYSICAL_FIXED_BYTES] = TYPE_BYTEA};
    column->type = type_of(physical_types[column->physical]);
    column->is_always_null = annotation.kind == ANNOTATION_NULL;

    TypeId id = annotated_type(annotation, column);
    bool is_ignored = id == TYPE_UNKNOWN && annotation.kind != ANNOTATION_NONE;
    column->has_unknown_order =
        is_ignored || id == TYPE_INTERVAL || id == TYPE_JSON || column->physical == PHYSICAL_INT96;
    if (id == TYPE_NUMERIC) {
        apply_decimal(annotation, column);
    } else if (id != TYPE_UNKNOWN || column->is_always_null) {
        column->type = type_of(id);
        column->unit = (ParquetTimeUnit)annotation.unit;
        column->is_utc = annotation.is_utc;
    }
    column->form = stored_form(annotation.kind, column);
}
