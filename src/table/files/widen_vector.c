// Converts a file's values to the table's type.
#include "base/utf8.h"
#include "expr/cast/cast.h"
#include "table/files/names.h"
#include "table/files/widen.h"
#include "vector/packed.h"
#include "vector/text/text_format.h"
#include "vector/uuid.h"

static bool all_null(Type type, uint32_t count, Arena *scratch, Vector *out, Error *err) {
    *out = (Vector){.type = type, .value_count = count};
    TRY(out->values = arena_buffer(scratch, count, type_width(type), err));
    TRY(out->validity = arena_buffer(scratch, divide_up(count, 64), sizeof(uint64_t), err));
    memset(out->values, 0, count * type_width(type));
    memset(out->validity, 0, divide_up(count, 64) * sizeof(uint64_t));
    return true;
}

static bool match_by_name(Type from, Type to, Arena *scratch, const MemberSource **out,
                          Error *err) {
    NameList wanted, found;
    uint32_t *places;
    TRY(names_of_fields(to, scratch, &wanted, err));
    TRY(names_of_fields(from, scratch, &found, err));
    TRY(names_match(wanted, found, scratch, &places, err));
    MemberSource *members = arena_array(scratch, to.child_count, sizeof *members, err);
    TRY(*out = members);
    for (uint32_t i = 0; i < to.child_count; i++)
        members[i].place = places[i];
    return true;
}

static bool widen_fields(const Vector *records, Type to, const MemberSource *members,
                         Arena *scratch, String *out, Error *err) {
    if (!members) TRY(match_by_name(records->type, to, scratch, &members, err));
    Vector *fields = arena_array(scratch, to.child_count, sizeof *fields, err);
    TRY(fields);
    for (uint32_t i = 0; i < to.child_count; i++) {
        Vector field = {.type = type_of(TYPE_UNKNOWN), .value_count = records->value_count};
        if (members[i].place != NO_MATCH)
            TRY(packed_structs_unpack(records, members[i].place, scratch, &field, err));
        else if (members[i].fill)
            field = vector_constant(members[i].fill);
        TRY(widen_members(&field, to.children[i].type, members[i].members, scratch, &fields[i],
                          err));
    }
    return packed_structs_pack(to, fields, records->value_count, scratch, out, err);
}

static bool widen_elements(const Vector *lists, Type to, const MemberSource *element,
                           Arena *scratch, String *out, Error *err) {
    uint32_t *offsets;
    Vector elements;
    TRY(packed_lists_unpack(lists, scratch, &offsets, &elements, err));
    TRY(widen_members(&elements, type_element(to), element ? element->members : NULL, scratch,
                      &elements, err));
    return packed_lists_pack(&elements, offsets, lists->value_count, scratch, out, err);
}

static bool widen_nested(const Vector *flat, Type to, const MemberSource *members, Arena *scratch,
                         Vector *out, Error *err) {
    TRY(vector_alloc(to, flat->value_count, scratch, out, err));
    out->validity = flat->validity;
    if (!type_is_nested(to)) return members->rebuild(flat, scratch, scratch, out->values, err);
    return to.id == TYPE_STRUCT ? widen_fields(flat, to, members, scratch, out->values, err)
                                : widen_elements(flat, to, members, scratch, out->values, err);
}

// ---- Bytes that a file does not label, and that a table knows to be text or a uuid

static bool check_text(const Vector *bytes, Error *err) {
    const String *strings = bytes->values;
    for (uint32_t row = 0; row < bytes->value_count; row++)
        if (validity_get(bytes->validity, row))
            TRY(utf8_check_text(string_text(&strings[row]), strings[row].length, err));
    return true;
}

static bool read_uuids(const Vector *bytes, Arena *scratch, Vector *out, Error *err) {
    TRY(all_null(type_of(TYPE_UUID), bytes->value_count, scratch, out, err));
    out->validity = bytes->validity;
    const String *strings = bytes->values;
    for (uint32_t row = 0; row < bytes->value_count; row++) {
        if (!validity_get(bytes->validity, row)) continue;
        if (strings[row].length != UUID_BYTES)
            return FAIL(err, SQLSTATE_DATA_CORRUPTED, "a uuid has %u bytes", strings[row].length);
        ((Int128 *)out->values)[row] = uuid_load(string_text(&strings[row]));
    }
    return true;
}

// ---- Numbers

static bool fail_inexact(const Vector *exact, uint32_t row, Type to, Arena *scratch, Error *err) {
    Value value = vector_get(exact, row);
    Buffer text = buffer_new(scratch);
    text_format(value.type, &value.as, NULL, &text);
    TRY(buffer_text(&text, err));
    error_set(err, 0, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
              "the value %s would be rounded in %s, which another file's type calls for", text.data,
              type_name(to).text);
    error_hint(err, "Read the files apart, cast the column, and join them with UNION ALL.");
    return false;
}

// A float holds an exact number if it converts back to it.
static bool check_round_trip(const Vector *exact, const Vector *floats, Arena *scratch,
                             Error *err) {
    Vector back;
    TRY(cast_vector_or_null(floats, exact->type, NULL, scratch, &back, err));
    size_t width = type_width(exact->type);
    const char *before = exact->values;
    const char *after = back.values;
    for (uint32_t row = 0; row < exact->value_count; row++) {
        if (!validity_get(exact->validity, row)) continue;
        if (!validity_get(back.validity, row) ||
            memcmp(before + row * width, after + row * width, width) != 0)
            return fail_inexact(exact, row, floats->type, scratch, err);
    }
    return true;
}

static bool may_round(Type from, Type to) {
    enum { FLOAT64_EXACT_DIGITS = 15 };
    if (!type_is_float(to)) return false;
    if (from.id == TYPE_NUMERIC) return from.precision > FLOAT64_EXACT_DIGITS;
    return from.id == TYPE_INT64 || from.id == TYPE_UINT64;
}

static bool widen_flat(const Vector *flat, Type to, const MemberSource *members, Arena *scratch,
                       Vector *out, Error *err) {
    if (flat->type.id == TYPE_UNKNOWN || flat->value_count == 0)
        return all_null(to, flat->value_count, scratch, out, err);
    if (members || type_is_nested(to)) return widen_nested(flat, to, members, scratch, out, err);
    if (flat->type.id == TYPE_BYTEA && to.id == TYPE_UUID)
        return read_uuids(flat, scratch, out, err);
    if (flat->type.id == TYPE_BYTEA && type_is_text(to)) TRY(check_text(flat, err));
    bool keeps_bytes = type_storage(to) == STORAGE_STRING && to.id != TYPE_OPAQUE;
    if (keeps_bytes && type_storage(flat->type) == STORAGE_STRING) {
        *out = *flat;
        out->type = to;
        return true;
    }
    TRY(cast_vector(flat, to, NULL, scratch, out, err));
    return !may_round(flat->type, to) || check_round_trip(flat, out, scratch, err);
}

bool widen_vector(const Vector *vector, Type to, Arena *scratch, Vector *out, Error *err) {
    return widen_members(vector, to, NULL, scratch, out, err);
}

bool widen_members(const Vector *vector, Type to, const MemberSource *members, Arena *scratch,
                   Vector *out, Error *err) {
    Vector result = *vector;
    if (members || !type_equal(vector->type, to)) {
        Vector values = {.type = vector->type,
                         .value_count = vector->value_count,
                         .values = vector->values,
                         .validity = vector->validity};
        TRY(widen_flat(&values, to, members, scratch, &result, err));
        result.encoding = vector->encoding;
        result.index = vector->index;
        result.dictionary_id = 0;
    }
    *out = result;
    return true;
}
