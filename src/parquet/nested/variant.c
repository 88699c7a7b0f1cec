#include "parquet/nested/variant.h"

#include "parquet/nested/variant_binary.h"
#include "vector/json/json.h"
#include "vector/packed.h"

// A group that holds one value in its fields `value` and `typed_value`. It may lack either.
typedef struct Shredding {
    bool has_binary, has_typed;
    PackedField binary, typed;
    Type type;                 // Of `typed_value`.
    struct Shredding *members; // For each field of an object, or one for an array's elements.
    PackedField place;         // Of the group itself, if it is an object's field.
} Shredding;

// What one value of such a group holds.
typedef struct Contents {
    bool has_binary, has_typed;
    Datum binary, typed;
} Contents;

static bool misshapen(Error *err) {
    return DAMAGED(err, "the fields of a variant do not follow the specification");
}

static bool find_field(Type group, const char *name, PackedField *out) {
    for (uint32_t i = 0; i < group.child_count; i++) {
        if (strcmp(group.children[i].name, name) != 0) continue;
        *out = packed_field(group, i);
        return true;
    }
    return false;
}

static bool plan_shredding(Type group, Arena *arena, Shredding *out, Error *err) {
    if (group.id != TYPE_STRUCT) return misshapen(err);
    out->has_binary = find_field(group, "value", &out->binary);
    out->has_typed = find_field(group, "typed_value", &out->typed);
    if (out->has_binary && group.children[out->binary.index].type.id != TYPE_BYTEA)
        return misshapen(err);
    if (!out->has_typed) return true;

    Type type = out->type = group.children[out->typed.index].type;
    if (type.id == TYPE_MAP) return misshapen(err);
    TRY(out->members = arena_array(arena, type.child_count, sizeof *out->members, err));
    for (uint32_t i = 0; i < type.child_count; i++) {
        TRY(plan_shredding(type.children[i].type, arena, &out->members[i], err));
        if (type.id == TYPE_STRUCT) out->members[i].place = packed_field(type, i);
    }
    return true;
}

static Bytes bytes_of(const String *string) {
    uint8_t *start = (uint8_t *)string_text(string);
    return (Bytes){start, start + string->length};
}

// `group` is NULL for a NULL.
static Contents contents_of(const Shredding *plan, const String *group) {
    Contents contents = {0};
    if (!group) return contents;
    contents.has_binary =
        plan->has_binary && packed_field_get(&plan->binary, group, &contents.binary);
    contents.has_typed = plan->has_typed && packed_field_get(&plan->typed, group, &contents.typed);
    return contents;
}

static bool write_contents(const VariantWriter *writer, const Shredding *plan,
                           const Contents *contents);

static bool write_array(const VariantWriter *writer, const Shredding *plan, const String *array) {
    PackedList list = packed_list(array, 0);
    buffer_append_char(writer->json.out, '[');
    for (uint32_t i = 0; i < list.count; i++) {
        Datum group;
        bool is_valid = packed_list_get(&list, i, &group);
        Contents element = contents_of(plan->members, is_valid ? &group.string : NULL);
        TRY(write_contents(writer, plan->members, &element));
        buffer_append_char(writer->json.out, ',');
    }
    variant_close(writer->json.out, ']');
    return true;
}

// The shredded fields come last, so they prevail if the binary part has their keys too.
static bool write_object(const VariantWriter *writer, const Shredding *plan,
                         const Contents *contents) {
    Buffer *out = writer->json.out;
    buffer_append_char(out, '{');
    if (contents->has_binary)
        TRY(variant_write_members(writer, bytes_of(&contents->binary.string)));
    for (uint32_t i = 0; i < plan->type.child_count; i++) {
        const Shredding *member = &plan->members[i];
        Datum group;
        bool is_valid = packed_field_get(&member->place, &contents->typed.string, &group);
        Contents field = contents_of(member, is_valid ? &group.string : NULL);
        if (!field.has_binary && !field.has_typed) continue;
        json_quote(cursor_over(plan->type.children[i].name), out);
        buffer_append_char(out, ':');
        TRY(write_contents(writer, member, &field));
        buffer_append_char(out, ',');
    }
    variant_close(out, '}');
    return true;
}

static bool write_contents(const VariantWriter *writer, const Shredding *plan,
                           const Contents *contents) {
    if (contents->has_typed && plan->type.id == TYPE_STRUCT)
        return write_object(writer, plan, contents);
    if (contents->has_typed && contents->has_binary)
        return DAMAGED(writer->json.err, "a variant has both a value and a typed value");
    if (contents->has_binary) return variant_write(writer, bytes_of(&contents->binary.string));
    if (contents->has_typed && plan->type.id == TYPE_LIST)
        return write_array(writer, plan, &contents->typed.string);
    return json_write(&writer->json, plan->type, contents->has_typed ? &contents->typed : NULL);
}

bool variants_rebuild(const Vector *stored, Arena *scratch, Arena *arena, String *out, Error *err) {
    Shredding plan = {0};
    PackedField metadata_field;
    TRY(plan_shredding(stored->type, scratch, &plan, err));
    if (!find_field(stored->type, "metadata", &metadata_field) || metadata_field.width != 0)
        return misshapen(err);

    Buffer text = buffer_new(scratch);
    VariantWriter writer = {.json = {.out = &text, .comma = ",", .colon = ":", .err = err}};
    for (uint32_t i = 0; i < stored->value_count; i++) {
        out[i] = (String){.words = {0, 0}};
        if (!validity_get(stored->validity, i)) continue;
        const String *group = (const String *)stored->values + i;
        Datum metadata;
        if (!packed_field_get(&metadata_field, group, &metadata)) return misshapen(err);
        TRY(variant_keys_read(bytes_of(&metadata.string), &writer.keys, err));
        Contents contents = contents_of(&plan, group);
        text.length = 0;
        TRY(write_contents(&writer, &plan, &contents) && buffer_check(&text, err));
        TRY(jsonb_parse(text.data, text.length, arena, &out[i], err));
    }
    return true;
}
