// Reads the partition of a manifest's entry.
#include <math.h>

#include "base/utf8.h"
#include "lake/iceberg/manifest/records.h"
#include "lake/iceberg/manifest/single_value.h"
#include "lake/iceberg/stored_type.h"
#include "lake/iceberg/transform.h"
#include "vector/text/binary_text.h"
#include "vector/time/calendar.h"
#include "vector/uuid.h"

// The field's values, as if they were a column.
static LakeColumn result_of(const LakeDefinition *definition, const PartitionField *field) {
    LakeColumn source;
    if (!lake_find_field(definition->columns, field->source_id, &source) ||
        lake_note(&source).form == FORM_OPAQUE ||
        !transform_accepts(field->transform, lake_stored_leaf(source.type)))
        return (LakeColumn){.type = type_of(TYPE_UNKNOWN)};
    source.type = transform_result_type(field->transform, lake_stored_leaf(source.type));
    if (field->transform.kind != TRANSFORM_IDENTITY) source.notes = NULL;
    return source;
}

Type partition_field_type(const LakeDefinition *definition, const PartitionField *field) {
    return result_of(definition, field).type;
}

bool partition_reader_init(const Records *records, const LakeVersion *version, const LakeSpec *spec,
                           PartitionReader *out) {
    uint32_t count = spec->fields.count;
    *out = (PartitionReader){spec, .makes_keys = version->is_foreign};
    TRY(out->fields = arena_array(records->arena, count, sizeof *out->fields, records->err));
    TRY(out->results = arena_array(records->scratch, count, sizeof *out->results, records->err));
    for (uint32_t i = 0; i < count; i++) {
        out->fields[i] = spec->fields.items[i];
        out->fields[i].name = NULL;
        out->results[i] = result_of(&version->definition, &out->fields[i]);
        if (out->results[i].type.id == TYPE_UNKNOWN) out->fields[i].transform.kind = TRANSFORM_VOID;
    }
    return true;
}

uint64_t partition_reader_hash(const LakeVersion *version, const LakeSpec *spec) {
    uint64_t hash = (uint64_t)spec->id << 1 | version->is_foreign;
    for (uint32_t i = 0; i < spec->fields.count; i++) {
        const PartitionField *field = &spec->fields.items[i];
        LakeColumn result = result_of(&version->definition, field);
        int32_t facts[] = {field->source_id,       field->transform.kind, field->transform.size,
                           result.type.id,         result.type.precision, result.type.scale,
                           lake_note(&result).form};
        hash = hash_bytes(facts, sizeof facts, hash);
    }
    return hash;
}

static bool convert_value(const AvroValue *given, const LakeColumn *result, Value *out) {
    Type type = result->type;
    if (given->kind == AVRO_NULL) return true;
    if (given->kind == AVRO_BOOLEAN || given->kind == AVRO_LONG) {
        int64_t number = given->number;
        if (lake_note(result).form == FORM_NANOSECONDS)
            number = floor_divide(number, NANOSECONDS_PER_MICROSECOND);
        return storage_is_integer(type_storage(type)) &&
               single_value_from_integer(type, number, out);
    }
    TRY(given->kind <= AVRO_FIXED);
    const char *bytes = (const char *)given->bytes.at;
    size_t length = bytes_left(given->bytes);
    if (type.id == TYPE_UUID && length == UUID_TEXT_BYTES) {
        *out = value_integer(type, 0);
        return uuid_parse_text((TextCursor){bytes, bytes + length}, &out->as.i128, &(Error){0});
    }
    TRY(!type_is_text(type) || utf8_is_valid(bytes, length));
    return single_value_read(type, bytes, length, out);
}

// A value that was written before its type was promoted gives the same bytes as one after.
static void append_key(const AvroValue *given, const Value *value, Buffer *key) {
    buffer_append_char(key, (char)(given->kind != AVRO_NULL));
    if (given->kind == AVRO_BOOLEAN || given->kind == AVRO_LONG) {
        buffer_append(key, &given->number, sizeof given->number);
    } else if (!value->is_null && type_is_float(value->type)) {
        double number = value_is_nan(value) ? (double)NAN : value_as_float(value);
        buffer_append(key, &number, sizeof number);
    } else if (!value->is_null && storage_is_integer(type_storage(value->type))) {
        Int128 number = value_as_integer(value);
        buffer_append(key, &number, sizeof number);
    } else if (given->kind != AVRO_NULL && given->kind <= AVRO_FIXED) {
        uint32_t length = (uint32_t)bytes_left(given->bytes);
        buffer_append(key, &length, sizeof length);
        buffer_append(key, given->bytes.at, length);
    }
}

bool partition_read(const Records *records, const PartitionReader *reader, const AvroValue *record,
                    DataFile *out) {
    Error *err = records->err;
    const AvroValue *given;
    TRY(record_field(records, record, FILE_PARTITION, AVRO_RECORD, REQUIRED, &given));
    uint32_t count = reader->spec->fields.count;
    if (given->items.count != count)
        return DAMAGED(err, "a file's partition does not match spec %d", reader->spec->id);
    Value *values = arena_array(records->arena, count, sizeof *values, err);
    TRY(out->partition = values);
    out->partitioning = reader->fields;
    out->partition_count = count;
    Buffer key = buffer_new(records->avro.record_arena);
    for (uint32_t i = 0; i < count; i++) {
        Type type = reader->results[i].type;
        values[i] = value_null(type);
        if (reader->fields[i].transform.kind != TRANSFORM_VOID &&
            !convert_value(&given->items.items[i], &reader->results[i], &values[i]))
            return DAMAGED(err, "partition field \"%s\" has a value that is no %s",
                           reader->spec->fields.items[i].name, type_name(type).text);
        TRY(value_keep(&values[i], records->arena, err));
        if (reader->makes_keys) append_key(&given->items.items[i], &values[i], &key);
    }
    uint8_t *bytes = (uint8_t *)key.data;
    return buffer_check(&key, err) &&
           (!bytes ||
            record_keep_bytes(records, (Bytes){bytes, bytes + key.length}, &out->partition_key));
}
