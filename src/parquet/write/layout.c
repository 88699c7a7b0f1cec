// Chooses how each type is stored.
#include "parquet/write/layout.h"

#include "table/origin.h"
#include "vector/uuid.h"

enum { INT96_BYTES = 12, INTERVAL_BYTES = 12, NUMERIC_MAX_DIGITS_32 = 9 };

typedef struct Builder {
    FileLayout *layout;
    bool has_bloom_filter; // For the column at hand.
    Arena *arena;
    Error *err;
} Builder;

// A column or a part of one.
typedef struct Part {
    const char *name;
    Type type;
    const Origin *origin;
    const FieldId *id;
    bool is_required;
} Part;

static void store(LayoutNode *leaf, PhysicalType physical, AnnotationKind logical,
                  SortOrder order) {
    leaf->physical = physical;
    leaf->logical = logical;
    leaf->order = order;
}

static void store_fixed(LayoutNode *leaf, uint32_t bytes, AnnotationKind logical, SortOrder order) {
    store(leaf, PHYSICAL_FIXED_BYTES, logical, order);
    leaf->fixed_bytes = bytes;
}

static void store_decimal(LayoutNode *leaf) {
    unsigned digits = leaf->type.precision;
    if (digits <= NUMERIC_MAX_DIGITS_64) {
        store(leaf, digits <= NUMERIC_MAX_DIGITS_32 ? PHYSICAL_INT32 : PHYSICAL_INT64,
              ANNOTATION_DECIMAL, SORT_SIGNED);
        return;
    }
    uint32_t bytes = sizeof(int64_t);
    while (power_of_ten(digits) >> (8 * bytes - 1) != 0)
        bytes++;
    store_fixed(leaf, bytes, ANNOTATION_DECIMAL, SORT_BIG_ENDIAN);
}

static void store_time(LayoutNode *leaf, AnnotationKind logical, ParquetTimeUnit unit,
                       bool is_utc) {
    bool is_narrow = logical == ANNOTATION_TIME && unit == PARQUET_MILLIS;
    store(leaf, is_narrow ? PHYSICAL_INT32 : PHYSICAL_INT64, logical, SORT_SIGNED);
    leaf->unit = unit;
    leaf->is_utc = is_utc;
}

static void store_as_usual(LayoutNode *leaf) {
    TypeId id = leaf->type.id;
    switch (id) {
    case TYPE_BOOL: store(leaf, PHYSICAL_BOOLEAN, ANNOTATION_NONE, SORT_UNSIGNED); break;
    case TYPE_INT8:
    case TYPE_INT16: store(leaf, PHYSICAL_INT32, ANNOTATION_INTEGER, SORT_SIGNED); break;
    case TYPE_INT32: store(leaf, PHYSICAL_INT32, ANNOTATION_NONE, SORT_SIGNED); break;
    case TYPE_INT64: store(leaf, PHYSICAL_INT64, ANNOTATION_NONE, SORT_SIGNED); break;
    case TYPE_UINT8:
    case TYPE_UINT16:
    case TYPE_UINT32: store(leaf, PHYSICAL_INT32, ANNOTATION_INTEGER, SORT_UNSIGNED); break;
    case TYPE_UINT64: store(leaf, PHYSICAL_INT64, ANNOTATION_INTEGER, SORT_UNSIGNED); break;
    case TYPE_NUMERIC: store_decimal(leaf); break;
    case TYPE_FLOAT32: store(leaf, PHYSICAL_FLOAT, ANNOTATION_NONE, SORT_FLOAT); break;
    case TYPE_FLOAT64: store(leaf, PHYSICAL_DOUBLE, ANNOTATION_NONE, SORT_FLOAT); break;
    case TYPE_BYTEA: store(leaf, PHYSICAL_BYTE_ARRAY, ANNOTATION_NONE, SORT_BYTES); break;
    case TYPE_UUID: store_fixed(leaf, UUID_BYTES, ANNOTATION_UUID, SORT_BYTES); break;
    case TYPE_DATE: store(leaf, PHYSICAL_INT32, ANNOTATION_DATE, SORT_SIGNED); break;
    case TYPE_TIME: store_time(leaf, ANNOTATION_TIME, PARQUET_MICROS, false); break;
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        store_time(leaf, ANNOTATION_TIMESTAMP, PARQUET_MICROS, id == TYPE_TIMESTAMPTZ);
        break;
    case TYPE_INTERVAL: store_fixed(leaf, INTERVAL_BYTES, ANNOTATION_INTERVAL, SORT_NONE); break;
    case TYPE_JSON:
    case TYPE_JSONB: store(leaf, PHYSICAL_BYTE_ARRAY, ANNOTATION_JSON, SORT_TEXT); break;
    default: store(leaf, PHYSICAL_BYTE_ARRAY, ANNOTATION_STRING, SORT_TEXT); break;
    }
}

// An origin from another format may name a form that Parquet lacks for the type.
static void store_as_origin(LayoutNode *leaf, const Origin *origin) {
    TypeId id = leaf->type.id;
    bool is_byte_array = leaf->physical == PHYSICAL_BYTE_ARRAY;
    bool is_integer = type_storage(leaf->type) == STORAGE_I64;
    ParquetTimeUnit unit = (ParquetTimeUnit)MAX(divide_up(origin->second_digits, 3), 1);
    switch (origin->form) {
    case STORED_AS_NULL: store(leaf, PHYSICAL_INT32, ANNOTATION_NULL, SORT_NONE); break;
    case STORED_AS_FLOAT16:
        if (id == TYPE_FLOAT32) store_fixed(leaf, 2, ANNOTATION_FLOAT16, SORT_FLOAT16);
        break;
    case STORED_AS_FIXED_BYTES:
        if (id == TYPE_BYTEA && origin->fixed_bytes > 0)
            store_fixed(leaf, origin->fixed_bytes, ANNOTATION_NONE, SORT_BYTES);
        break;
    case STORED_AS_ENUM:
        if (is_byte_array) leaf->logical = ANNOTATION_ENUM;
        break;
    case STORED_AS_JSON:
        if (is_byte_array) leaf->logical = ANNOTATION_JSON;
        break;
    case STORED_AS_BSON:
        if (is_byte_array) leaf->logical = ANNOTATION_BSON;
        break;
    case STORED_AS_INT96:
        store(leaf, PHYSICAL_INT96, ANNOTATION_NONE, SORT_NONE);
        leaf->fixed_bytes = INT96_BYTES;
        break;
    case STORED_AS_TIME:
        if (is_integer) store_time(leaf, ANNOTATION_TIME, unit, origin->is_utc);
        break;
    case STORED_AS_TIMESTAMP:
        if (is_integer) store_time(leaf, ANNOTATION_TIMESTAMP, unit, origin->is_utc);
        break;
    default: break;
    }
}

static bool make_leaf(Builder *builder, const Origin *origin, LayoutNode *node) {
    if (node->type.id == TYPE_OPAQUE)
        return FAIL(builder->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "cannot write type %s as Parquet unless it is cast to text",
                    type_name(node->type).text);
    node->role = ROLE_LEAF;
    node->leaf = builder->layout->leaves.count;
    store_as_usual(node);
    if (origin) store_as_origin(node, origin);
    node->has_bloom_filter = builder->has_bloom_filter && node->physical != PHYSICAL_BOOLEAN;
    return ARRAY_PUSH(builder->arena, &builder->layout->leaves, node, builder->err);
}

static void start_node(Builder *builder, const LayoutNode *parent, const char *name,
                       Repetition occurrence, LayoutNode *node) {
    *node = (LayoutNode){
        .name = name,
        .occurrence = occurrence,
        .field_id = NO_FIELD_ID,
        .definition = (parent ? parent->definition : 0) + (occurrence != REPETITION_REQUIRED),
        .repetition = (parent ? parent->repetition : 0) + (occurrence == REPETITION_REPEATED),
        .parent = parent};
    builder->layout->node_count++;
}

static bool make_group(Builder *builder, NodeRole role, uint32_t child_count, LayoutNode *node) {
    node->role = role;
    node->child_count = child_count;
    node->children = arena_array(builder->arena, child_count, sizeof *node, builder->err);
    return node->children != NULL;
}

static bool make_node(Builder *builder, const LayoutNode *parent, Part part, LayoutNode *node);

static bool make_parts(Builder *builder, NodeRole role, const Part *parts, uint32_t count,
                       LayoutNode *node) {
    TRY(make_group(builder, role, count, node));
    for (uint32_t i = 0; i < count; i++)
        TRY(make_node(builder, node, parts[i], &node->children[i]));
    return true;
}

static Part child_part(Part part, uint32_t child) {
    const Field *field = &part.type.children[child];
    return (Part){.name = field->name,
                  .type = field->type,
                  .origin = origin_child(part.origin, child),
                  .id = part.id && part.id->children ? &part.id->children[child] : NULL};
}

// Lists and maps have the standard three levels, of which the middle one repeats.
static bool make_repeated(Builder *builder, Part part, LayoutNode *node) {
    bool is_map = part.type.id == TYPE_MAP;
    node->logical = is_map ? ANNOTATION_MAP : ANNOTATION_LIST;
    TRY(make_group(builder, ROLE_WRAPPER, 1, node));
    LayoutNode *middle = node->children;
    start_node(builder, node, is_map ? "key_value" : "list", REPETITION_REPEATED, middle);
    Part element = child_part(part, 0);
    if (!is_map) {
        element.name = element.origin && element.origin->name ? element.origin->name : "element";
        return make_parts(builder, ROLE_WRAPPER, &element, 1, middle);
    }
    element.id = part.id;
    Part entry[] = {child_part(element, 0), child_part(element, 1)};
    entry[0].name = "key";
    entry[0].is_required = true;
    entry[1].name = "value";
    return make_parts(builder, ROLE_STRUCT, entry, COUNT_OF(entry), middle);
}

static bool make_struct(Builder *builder, Part part, LayoutNode *node) {
    if (part.type.child_count == 0)
        return FAIL(builder->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "cannot write \"%s\": Parquet has no struct without fields", part.name);
    TRY(make_group(builder, ROLE_STRUCT, part.type.child_count, node));
    for (uint32_t i = 0; i < node->child_count; i++) {
        Part field = child_part(part, i);
        if (!field.name) TRY(field.name = arena_format(builder->arena, builder->err, "f%u", i + 1));
        TRY(make_node(builder, node, field, &node->children[i]));
    }
    return true;
}

static bool make_node(Builder *builder, const LayoutNode *parent, Part part, LayoutNode *node) {
    bool is_required = part.is_required || (part.origin && part.origin->is_required);
    start_node(builder, parent, part.name, is_required ? REPETITION_REQUIRED : REPETITION_OPTIONAL,
               node);
    node->type = part.type;
    if (part.id) node->field_id = part.id->id;
    if (part.type.id == TYPE_STRUCT) return make_struct(builder, part, node);
    if (type_is_nested(part.type)) return make_repeated(builder, part, node);
    if (!type_is_variant(part.type)) return make_leaf(builder, part.origin, node);
    node->logical = ANNOTATION_VARIANT;
    Part halves[] = {{"metadata", type_of(TYPE_BYTEA), .is_required = true},
                     {"value", type_of(TYPE_BYTEA), .is_required = true}};
    return make_parts(builder, ROLE_VARIANT, halves, COUNT_OF(halves), node);
}

bool file_layout_make(const WriteRequest *request, const ParquetWriteOptions *options, Arena *arena,
                      FileLayout *out, Error *err) {
    if (request->column_count == 0)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "cannot write a Parquet file without columns");
    *out = (FileLayout){.column_count = request->column_count};
    if (request->origins)
        TRY(out->origins = (const Origin **)arena_copy(arena, (const void *)request->origins,
                                                       out->column_count * sizeof(Origin *), err));
    TRY(out->columns = arena_array(arena, out->column_count, sizeof *out->columns, err));
    Builder builder = {.layout = out, .arena = arena, .err = err};
    for (uint32_t i = 0; i < out->column_count; i++) {
        Part column = {.name = request->columns[i].name,
                       .type = request->columns[i].type,
                       .origin = request->origins ? request->origins[i] : NULL,
                       .id = options->field_ids ? &options->field_ids[i] : NULL};
        builder.has_bloom_filter = options->has_bloom_filter && options->has_bloom_filter[i];
        TRY(make_node(&builder, NULL, column, &out->columns[i]));
    }
    return true;
}
