// Which SQL type holds an Arrow type, and the reverse.
#include "vector/arrow/arrow.h"
#include "vector/number/wide_decimal.h"

#define UUID_EXTENSION "arrow.uuid"
#define JSON_EXTENSION "arrow.json"
#define BOOL_EXTENSION "arrow.bool8"

ArrowLayout arrow_layout(const ArrowField *field) {
    if (field->code_width > 0) return LAYOUT_FIXED;
    switch (field->kind) {
    case ARROW_NULL: return LAYOUT_NULL;
    case ARROW_BOOL: return LAYOUT_BITS;
    case ARROW_BINARY:
    case ARROW_UTF8:
    case ARROW_LARGE_BINARY:
    case ARROW_LARGE_UTF8: return LAYOUT_BYTES;
    case ARROW_BINARY_VIEW:
    case ARROW_UTF8_VIEW: return LAYOUT_VIEWS;
    case ARROW_LIST:
    case ARROW_LARGE_LIST:
    case ARROW_MAP: return LAYOUT_LIST;
    case ARROW_LIST_VIEW:
    case ARROW_LARGE_LIST_VIEW: return LAYOUT_LIST_VIEW;
    case ARROW_FIXED_LIST: return LAYOUT_FIXED_LIST;
    case ARROW_STRUCT: return LAYOUT_STRUCT;
    case ARROW_RUN_END: return LAYOUT_RUN_END;
    case ARROW_UNION: return LAYOUT_UNION;
    default: return LAYOUT_FIXED;
    }
}

// ---- From Arrow

bool arrow_has_sound_children(const ArrowField *field) {
    const ArrowField *first = field->children;
    if (field->kind == ARROW_MAP)
        return field->child_count == 1 && arrow_layout(first) == LAYOUT_STRUCT &&
               first->child_count == 2;
    ArrowField values = arrow_dictionary_field(field);
    switch (arrow_layout(&values)) {
    case LAYOUT_STRUCT:
    case LAYOUT_UNION: return true;
    case LAYOUT_LIST:
    case LAYOUT_LIST_VIEW:
    case LAYOUT_FIXED_LIST: return field->child_count == 1;
    case LAYOUT_RUN_END:
        return field->child_count == 2 && first->kind == ARROW_INT && first->code_width == 0;
    default: return field->child_count == 0;
    }
}

static bool has_extension(const ArrowField *field, const char *name) {
    return field->extension && strcmp(field->extension, name) == 0;
}

static TypeId scalar_type(const ArrowField *field) {
    switch (field->kind) {
    case ARROW_NULL: return TYPE_UNKNOWN;
    case ARROW_BOOL: return TYPE_BOOL;
    case ARROW_INT:
        if (field->width == 1 && has_extension(field, BOOL_EXTENSION)) return TYPE_BOOL;
        return (field->is_signed ? TYPE_INT8 : TYPE_UINT8) + log2_up(field->width);
    case ARROW_FLOAT: return field->width == sizeof(double) ? TYPE_FLOAT64 : TYPE_FLOAT32;
    case ARROW_FIXED_BINARY:
        return field->width == sizeof(Int128) && has_extension(field, UUID_EXTENSION) ? TYPE_UUID
                                                                                      : TYPE_BYTEA;
    case ARROW_BINARY:
    case ARROW_LARGE_BINARY:
    case ARROW_BINARY_VIEW: return TYPE_BYTEA;
    case ARROW_DATE: return TYPE_DATE;
    case ARROW_TIME: return TYPE_TIME;
    case ARROW_TIMESTAMP: return field->zone && *field->zone ? TYPE_TIMESTAMPTZ : TYPE_TIMESTAMP;
    case ARROW_INTERVAL:
    case ARROW_DURATION: return TYPE_INTERVAL;
    default: return has_extension(field, JSON_EXTENSION) ? TYPE_JSON : TYPE_TEXT;
    }
}

// Arrow's scale may be negative, or exceed the precision.
static bool choose_numeric(ArrowField *field, Error *err) {
    int64_t scale = field->scale;
    int64_t digits = scale < 0 ? field->precision - scale : MAX(field->precision, scale);
    int most = field->width == sizeof(WideDecimal) ? WIDE_DECIMAL_MAX_DIGITS : NUMERIC_MAX_DIGITS;
    if (digits > most)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "decimals of more than %d digits are not supported", most);
    unsigned places = (unsigned)MAX(scale, 0);
    field->type = digits > NUMERIC_MAX_DIGITS ? wide_decimal_type((unsigned)digits, places)
                                              : type_numeric((unsigned)digits, places);
    return true;
}

static bool choose_struct(ArrowField *field, Arena *arena, Error *err) {
    Field *fields = arena_array(arena, field->child_count, sizeof *fields, err);
    TRY(fields);
    for (uint32_t i = 0; i < field->child_count; i++)
        fields[i] = (Field){field->children[i].name, field->children[i].type};
    return type_struct(fields, field->child_count, arena, &field->type, err);
}

bool arrow_choose_type(ArrowField *field, Arena *arena, Error *err) {
    for (uint32_t i = 0; i < field->child_count; i++)
        TRY(arrow_choose_type(&field->children[i], arena, err));
    const ArrowField *child = field->children;
    switch (field->kind) {
    case ARROW_UNION: return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "unions are not supported");
    case ARROW_DECIMAL: return choose_numeric(field, err);
    case ARROW_STRUCT: return choose_struct(field, arena, err);
    case ARROW_MAP:
        return type_map(child->children[0].type, child->children[1].type, arena, &field->type, err);
    case ARROW_RUN_END: field->type = field->children[1].type; return true;
    default: break;
    }
    if (field->child_count > 0) return type_list(child->type, arena, &field->type, err);
    field->type = type_of(scalar_type(field));
    return true;
}

// ---- To Arrow

static ArrowKind kind_of(Type type) {
    switch (type.id) {
    case TYPE_BOOL: return ARROW_BOOL;
    case TYPE_NUMERIC: return ARROW_DECIMAL;
    case TYPE_FLOAT32:
    case TYPE_FLOAT64: return ARROW_FLOAT;
    case TYPE_BYTEA: return ARROW_BINARY;
    case TYPE_UUID: return ARROW_FIXED_BINARY;
    case TYPE_DATE: return ARROW_DATE;
    case TYPE_TIME: return ARROW_TIME;
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ: return ARROW_TIMESTAMP;
    case TYPE_INTERVAL: return ARROW_INTERVAL;
    case TYPE_LIST: return ARROW_LIST;
    case TYPE_STRUCT: return ARROW_STRUCT;
    case TYPE_MAP: return ARROW_MAP;
    default: return type_is_integer(type) ? ARROW_INT : ARROW_UTF8;
    }
}

bool arrow_field_of(const Field *column, Arena *arena, ArrowField *out, Error *err) {
    Type type = column->type;
    if (type.id == TYPE_OPAQUE)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "cannot write type %s as Arrow unless it is cast to text",
                    type_name(type).text);
    *out = (ArrowField){.name = column->name,
                        .kind = kind_of(type),
                        .width = (uint32_t)type_width(type),
                        .is_nullable = true,
                        .is_signed = type.id < TYPE_UINT8,
                        .unit = ARROW_MICROSECOND,
                        .precision = type.precision,
                        .scale = type.scale,
                        .zone = type.id == TYPE_TIMESTAMPTZ ? "UTC" : NULL,
                        .type = type};
    if (type_storage(type) == STORAGE_STRING) out->width = sizeof(int32_t);
    if (type.id == TYPE_NUMERIC) out->width = sizeof(Int128);
    if (type.id == TYPE_UUID) out->extension = UUID_EXTENSION;
    if (type_is_json(type)) out->extension = JSON_EXTENSION;
    if (!type_is_nested(type)) return true;

    out->child_count = type.child_count;
    TRY(out->children = arena_array(arena, type.child_count, sizeof(ArrowField), err));
    for (uint32_t i = 0; i < type.child_count; i++)
        TRY(arrow_field_of(&type.children[i], arena, &out->children[i], err));
    ArrowField *child = out->children;
    if (type.id == TYPE_LIST) child->name = "item";
    if (type.id == TYPE_MAP) {
        assert(child->children);
        child->name = "entries";
        child->is_nullable = child->children[0].is_nullable = false;
    }
    return true;
}
