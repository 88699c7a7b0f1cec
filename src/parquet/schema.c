// Follows "Nested Types" in the specification's LogicalTypes.md, with its rules for older files.
#include "parquet/schema.h"

#include "base/transient.h"
#include "parquet/element.h"

// Each list takes two elements, and levels must fit a byte.
enum { MAX_ELEMENT_DEPTH = 250 };

// Where an element lies in the tree.
typedef struct Place {
    const SchemaElement *element;
    uint32_t leaf;                  // The first below it.
    uint8_t definition, repetition; // The levels that its ancestors reach.
    unsigned depth;
    const SchemaElement *root;
    SchemaOptions options;
} Place;

static bool describe_field(Place place, Arena *arena, ParquetColumn *out, Error *err);

static bool is_repeated(const SchemaElement *element) {
    return element->repetition == REPETITION_REPEATED;
}

// Counts the element's own levels in.
static Place enter(Place place) {
    place.definition += place.element->repetition > REPETITION_REQUIRED;
    place.repetition += is_repeated(place.element);
    return place;
}

static Place first_child(Place place) {
    place.element = element_first_child(place.element);
    place.depth++;
    return place;
}

static Place next_sibling(Place place) {
    place.leaf += place.element->leaf_count;
    place.element = element_next_sibling(place.element);
    return place;
}

static bool begin_column(Place place, Arena *arena, ParquetColumn *out, Error *err) {
    const SchemaElement *element = place.element;
    *out = (ParquetColumn){.type = type_of(TYPE_TEXT),
                           .field_id = element->field_id,
                           .element = (uint32_t)(element - place.root),
                           .leaf = place.leaf,
                           .leaf_count = element->leaf_count,
                           .definition = place.definition,
                           .repetition = place.repetition,
                           .is_optional = element->repetition == REPETITION_OPTIONAL};
    out->name = arena_text(arena, (const char *)element->name.at, bytes_left(element->name), err);
    return out->name != NULL;
}

static bool refuse(ParquetColumn *column, const char *reason) {
    column->type = type_of(TYPE_TEXT);
    column->unsupported = reason;
    return true;
}

// A type that is beyond tarn's limits fails only the queries that read the column.
static bool refuse_type(ParquetColumn *column, const Error *err) {
    TRY(!error_is_transient(err));
    return refuse(column, "its type is too large or too deeply nested");
}

static bool describe_leaf(Place place, ParquetColumn *out, Error *err) {
    static const uint32_t raw_widths[PHYSICAL_COUNT] = {[PHYSICAL_BOOLEAN] = 1,
                                                        [PHYSICAL_INT32] = 4,
                                                        [PHYSICAL_INT64] = 8,
                                                        [PHYSICAL_INT96] = 12,
                                                        [PHYSICAL_FLOAT] = 4,
                                                        [PHYSICAL_DOUBLE] = 8,
                                                        [PHYSICAL_BYTE_ARRAY] = sizeof(String)};
    const SchemaElement *element = place.element;
    if ((uint32_t)element->physical >= PHYSICAL_COUNT)
        return refuse(out, "its Parquet physical type is not known");
    out->physical = (PhysicalType)element->physical;
    out->raw_width = out->physical == PHYSICAL_FIXED_BYTES ? (uint32_t)element->fixed_bytes
                                                           : raw_widths[out->physical];
    if (out->raw_width == 0 || out->raw_width > STRING_MAX_BYTES)
        return DAMAGED(err, "the schema of column \"%s\" is damaged", out->name);

    Annotation annotation = element_annotation(element);
    annotation_apply(annotation, out);
    if (place.options.wide_decimals_as_double && out->is_wide_decimal) {
        out->type = type_of(TYPE_FLOAT64);
        out->has_unknown_order = true;
    }
    if (place.options.binary_as_string && annotation.kind == ANNOTATION_NONE &&
        out->physical == PHYSICAL_BYTE_ARRAY) {
        out->type = type_of(TYPE_TEXT);
        out->form = STORED_AS_BYTES;
    }
    return true;
}

static bool describe_fields(Place place, uint32_t count, Arena *arena, ParquetColumn **out,
                            Error *err) {
    TRY(*out = arena_array(arena, count, sizeof **out, err));
    for (uint32_t i = 0; i < count; i++, place = next_sibling(place))
        TRY(describe_field(place, arena, &(*out)[i], err));
    return true;
}

static bool describe_struct(Place place, Arena *arena, ParquetColumn *out, Error *err) {
    uint32_t count = place.element->child_count;
    if (count == 0) return refuse(out, "a group without fields has no values");
    out->shape = SHAPE_STRUCT;
    out->child_count = count;
    TRY(describe_fields(first_child(place), count, arena, &out->children, err));
    Field *fields = arena_array(arena, count, sizeof *fields, err);
    TRY(fields);
    for (uint32_t i = 0; i < count; i++) {
        const ParquetColumn *child = &out->children[i];
        if (child->unsupported) return refuse(out, child->unsupported);
        fields[i] = (Field){child->name, child->type};
    }
    return type_struct(fields, count, arena, &out->type, err) || refuse_type(out, err);
}

// Its one child is the struct that the file stores.
static bool describe_variant(Place place, Arena *arena, ParquetColumn *out, Error *err) {
    place.options = (SchemaOptions){0};
    ParquetColumn *stored = arena_copy(arena, out, sizeof *out, err);
    TRY(stored && describe_struct(place, arena, stored, err));
    if (stored->unsupported) return refuse(out, stored->unsupported);
    out->shape = SHAPE_VARIANT;
    out->type = type_variant();
    out->children = stored;
    out->child_count = 1;
    return true;
}

static bool begin_list(Arena *arena, ParquetColumn *list, Error *err) {
    list->shape = SHAPE_LIST;
    list->child_count = 1;
    list->children = arena_alloc(arena, sizeof *list->children, err);
    return list->children != NULL;
}

static bool finish_list(Arena *arena, ParquetColumn *list, Error *err) {
    const ParquetColumn *element = list->children;
    if (element->unsupported) return refuse(list, element->unsupported);
    return type_list(element->type, arena, &list->type, err) || refuse_type(list, err);
}

static bool describe_value(Place place, Arena *arena, ParquetColumn *out, Error *err);

static bool name_is(Bytes name, const char *start, const char *end) {
    size_t length = strlen(start);
    return bytes_left(name) == length + strlen(end) && memcmp(name.at, start, length) == 0 &&
           memcmp(name.at + length, end, strlen(end)) == 0;
}

// Whether a list's repeated field is its element, as in older files, and not a group around it.
static bool is_element_itself(const SchemaElement *repeated, const char *list_name) {
    return repeated->child_count != 1 || is_repeated(element_first_child(repeated)) ||
           name_is(repeated->name, "array", "") || name_is(repeated->name, list_name, "_tuple");
}

static bool describe_list(Place repeated, Arena *arena, ParquetColumn *out, Error *err) {
    TRY(begin_list(arena, out, err));
    if (is_element_itself(repeated.element, out->name))
        TRY(describe_value(repeated, arena, out->children, err));
    else
        TRY(describe_field(first_child(repeated), arena, out->children, err));
    return finish_list(arena, out, err);
}

// A map that has only keys is a list of them.
static bool describe_map(Place repeated, Arena *arena, ParquetColumn *out, Error *err) {
    TRY(begin_list(arena, out, err));
    if (repeated.element->child_count == 1)
        return describe_field(first_child(repeated), arena, out->children, err) &&
               finish_list(arena, out, err);
    if (repeated.element->child_count != 2)
        return refuse(out, "its map's entries are not a key and a value");

    ParquetColumn *entry = out->children;
    TRY(begin_column(repeated, arena, entry, err) && describe_struct(repeated, arena, entry, err));
    if (entry->unsupported) return refuse(out, entry->unsupported);
    out->shape = SHAPE_MAP;
    if (!type_map(entry->children[0].type, entry->children[1].type, arena, &out->type, err))
        return refuse_type(out, err);
    entry->type = type_element(out->type);
    return true;
}

// One value of an element that has been entered, however often the element repeats.
static bool describe_value(Place place, Arena *arena, ParquetColumn *out, Error *err) {
    const SchemaElement *element = place.element;
    TRY(begin_column(place, arena, out, err));
    if (element->repetition < ELEMENT_ABSENT || element->repetition > REPETITION_REPEATED)
        return DAMAGED(err, "the schema of column \"%s\" is damaged", out->name);
    if (place.depth > MAX_ELEMENT_DEPTH) return refuse(out, "it is too deeply nested");
    if (element_is_leaf(element)) return describe_leaf(place, out, err);

    int32_t kind = element_annotation(element).kind;
    if (kind == ANNOTATION_VARIANT) return describe_variant(place, arena, out, err);
    bool holds_repeated = element->child_count == 1 && is_repeated(element_first_child(element));
    if (holds_repeated && kind == ANNOTATION_LIST)
        return describe_list(enter(first_child(place)), arena, out, err);
    if (holds_repeated && kind == ANNOTATION_MAP)
        return describe_map(enter(first_child(place)), arena, out, err);
    return describe_struct(place, arena, out, err);
}

// A repeated field outside a list or a map is a list by itself.
static bool describe_field(Place place, Arena *arena, ParquetColumn *out, Error *err) {
    if (!is_repeated(place.element)) return describe_value(enter(place), arena, out, err);
    return begin_column(place, arena, out, err) && begin_list(arena, out, err) &&
           describe_value(enter(place), arena, out->children, err) && finish_list(arena, out, err);
}

static bool describe_root(const SchemaElement *root, SchemaOptions options, Arena *arena,
                          ParquetSchema *out, Error *err) {
    out->column_count = root->child_count;
    out->leaf_count = root->leaf_count;
    Place place = {.element = root, .root = root, .options = options};
    return describe_fields(first_child(place), out->column_count, arena, &out->columns, err);
}

bool parquet_schema_read(Thrift *thrift, ThriftType type, SchemaOptions options, Arena *arena,
                         ParquetSchema *out, Error *err) {
    *out = (ParquetSchema){.elements = thrift->bytes};
    Arena scratch;
    arena_init(&scratch, arena->account);
    const SchemaElement *root;
    bool was_read = elements_read(thrift, type, &scratch, &root, err) &&
                    describe_root(root, options, arena, out, err);
    arena_release(&scratch);
    return was_read;
}
