#include "lake/delta/columns.h"

#include "lake/delta/schema.h"
#include "parquet/bytes.h"

enum { BARE_DECIMAL_DIGITS = 10, MAX_FIELDS = UINT16_MAX };

typedef struct ColumnReader {
    const Document *document;
    ColumnMapping mapping;
    const char *unsupported; // Why the whole column cannot be read, or NULL.
} ColumnReader;

typedef struct NamedType {
    const char *name;
    TypeId id;
} NamedType;

// No file stores a `void`, so it is NULL throughout.
static const NamedType plain_types[] = {
    {"string", TYPE_TEXT},
    {"long", TYPE_INT64},
    {"integer", TYPE_INT32},
    {"short", TYPE_INT16},
    {"byte", TYPE_INT8},
    {"float", TYPE_FLOAT32},
    {"double", TYPE_FLOAT64},
    {"boolean", TYPE_BOOL},
    {"binary", TYPE_BYTEA},
    {"date", TYPE_DATE},
    {"timestamp", TYPE_TIMESTAMPTZ},
    {"timestamp_ntz", TYPE_TIMESTAMP},
    {"void", TYPE_TEXT},
};

static const NamedType pivot_types[] = {{"UInt8", TYPE_UINT8},
                                        {"UInt16", TYPE_UINT16},
                                        {"UInt32", TYPE_UINT32},
                                        {"UInt64", TYPE_UINT64}};

// ---- Types without members

static bool take_word(TextCursor *text, const char *word) {
    size_t length = strlen(word);
    TRY(cursor_left(text) >= length && memcmp(text->at, word, length) == 0);
    text->at += length;
    return true;
}

static bool take_digits(TextCursor *text, char ending, Int128 *out) {
    cursor_skip_spaces(text);
    TRY(cursor_take_number(text, out) > 0);
    cursor_skip_spaces(text);
    return cursor_accept(text, ending);
}

static bool find_decimal(TextCursor digits, Type *out) {
    Int128 precision = BARE_DECIMAL_DIGITS, scale = 0;
    if (cursor_accept(&digits, '('))
        TRY(take_digits(&digits, ',', &precision) && take_digits(&digits, ')', &scale));
    TRY(cursor_done(&digits) && precision >= 1 && precision <= NUMERIC_MAX_DIGITS &&
        scale <= precision);
    *out = type_numeric((unsigned)precision, (unsigned)scale);
    return true;
}

static bool find_named(const NamedType *types, size_t count, const Node *name, Type *out) {
    for (size_t i = 0; i < count; i++) {
        if (!node_is_text(name, types[i].name)) continue;
        *out = type_of(types[i].id);
        return true;
    }
    return false;
}

static bool find_leaf(const Node *name, Type *out) {
    TRY(name && name->kind == JSON_STRING);
    if (find_named(plain_types, COUNT_OF(plain_types), name, out)) return true;
    TextCursor text = json_contents(name->text);
    if (take_word(&text, "decimal")) return find_decimal(text, out);
    *out = type_of(TYPE_TEXT);
    if (take_word(&text, "varchar(") || take_word(&text, "char(")) return true;
    *out = type_variant();
    return node_is_text(name, "variant");
}

// The rest of the table can still be read.
static bool refuse(ColumnReader *reader, const char *what, TextCursor detail) {
    const Document *document = reader->document;
    reader->unsupported = arena_format(document->arena, document->err, "%s %.*s is not supported",
                                       what, QUOTED(detail));
    return reader->unsupported != NULL;
}

// The preview allowed any decimal that holds an integer's digits, where the feature asks for ten.
static bool is_widening(Type from, Type to) {
    static const uint8_t digits[TYPE_COUNT] = {
        [TYPE_INT8] = 3, [TYPE_INT16] = 5, [TYPE_INT32] = 10, [TYPE_INT64] = 19};
    bool is_small_integer = from.id >= TYPE_INT8 && from.id <= TYPE_INT32;
    if (to.id == TYPE_NUMERIC) {
        if (type_is_integer(from)) from = type_numeric(digits[from.id], 0);
        return from.id == TYPE_NUMERIC && to.scale >= from.scale &&
               to.precision - to.scale >= from.precision - from.scale;
    }
    if (type_is_integer(to)) return type_is_integer(from) && from.id <= to.id;
    if (to.id == TYPE_FLOAT64) return is_small_integer || type_is_float(from);
    return from.id == TYPE_DATE && to.id == TYPE_TIMESTAMP;
}

static bool check_type_changes(ColumnReader *reader, const Node *metadata) {
    const Node *changes;
    TRY(document_array(reader->document, metadata, "delta.typeChanges", OPTIONAL, &changes));
    for (uint32_t i = 0; i < changes->count; i++) {
        const Node *change = &changes->items[i];
        Type from, to;
        if (!find_leaf(node_member(change, "fromType"), &from) ||
            !find_leaf(node_member(change, "toType"), &to) || !is_widening(from, to))
            return refuse(reader, "the change of type", change->text);
    }
    return true;
}

// ---- Nested types

static bool read_type(ColumnReader *reader, const Node *type, ListedColumn *out);

static bool read_field(ColumnReader *reader, const Node *field, const PhysicalPath *parent,
                       ListedColumn *out) {
    const Document *document = reader->document;
    const Node *metadata = node_member(field, "metadata");
    PhysicalPath *path = arena_alloc(document->arena, sizeof *path, document->err);
    *out = (ListedColumn){.field_id = NO_FIELD_ID, .ignores_case = true, .details = path};
    TRY(path && document_text(document, field, "name", REQUIRED, &out->name));
    *path = (PhysicalPath){parent, out->name};
    if (reader->mapping != MAPPING_NONE)
        TRY(document_text(document, metadata, "delta.columnMapping.physicalName", REQUIRED,
                          &path->name));
    if (reader->mapping == MAPPING_BY_ID)
        TRY(document_int(document, metadata, "delta.columnMapping.id", REQUIRED, &out->field_id));
    TRY(ARRAY_PUSH(document->arena, &out->stored_names, path->name, document->err));
    TRY(read_type(reader, node_member(field, "type"), out) && check_type_changes(reader, metadata));

    const Node *override = node_member(metadata, "pivot.logicalTypeOverride");
    if (!override) return true;
    return (type_is_integer(out->type) &&
            find_named(pivot_types, COUNT_OF(pivot_types), override, &out->type)) ||
           refuse(reader, "Pivot's type", override->text);
}

static bool read_struct(ColumnReader *reader, const Node *type, ListedColumn *out) {
    Arena *arena = reader->document->arena;
    Error *err = reader->document->err;
    const Node *list;
    TRY(document_array(reader->document, type, "fields", REQUIRED, &list));
    if (list->count == 0 || list->count > MAX_FIELDS)
        return refuse(reader, "a struct with",
                      cursor_over(list->count ? "so many fields" : "no fields"));
    ListedColumn *members = arena_array(arena, list->count, sizeof *members, err);
    Field *fields = arena_array(arena, list->count, sizeof *fields, err);
    TRY(members && fields);
    for (uint32_t i = 0; i < list->count; i++) {
        TRY(read_field(reader, &list->items[i], out->details, &members[i]));
        fields[i] = (Field){members[i].name, members[i].type};
    }
    out->members = members;
    return type_struct(fields, list->count, arena, &out->type, err);
}

static bool read_list_or_map(ColumnReader *reader, const Node *type, bool is_map,
                             ListedColumn *out) {
    Arena *arena = reader->document->arena;
    Error *err = reader->document->err;
    ListedColumn *members = arena_array(arena, 2, sizeof *members, err);
    TRY(out->members = members);
    members[0] = (ListedColumn){.name = is_map ? "key" : "element", .field_id = NO_FIELD_ID};
    TRY(read_type(reader, node_member(type, is_map ? "keyType" : "elementType"), &members[0]));
    if (!is_map) return type_list(members[0].type, arena, &out->type, err);
    members[1] = (ListedColumn){.name = "value", .field_id = NO_FIELD_ID};
    return read_type(reader, node_member(type, "valueType"), &members[1]) &&
           type_map(members[0].type, members[1].type, arena, &out->type, err);
}

static bool read_type(ColumnReader *reader, const Node *type, ListedColumn *out) {
    if (!type) return DAMAGED(reader->document->err, "\"%s\" has no type", out->name);
    if (find_leaf(type, &out->type)) return true;
    out->type = type_of(TYPE_TEXT);
    const Node *kind = node_member(type, "type");
    if (node_is_text(kind, "struct")) return read_struct(reader, type, out);
    if (node_is_text(kind, "array")) return read_list_or_map(reader, type, false, out);
    if (node_is_text(kind, "map")) return read_list_or_map(reader, type, true, out);
    // A type that a program has defined, such as a vector of Spark's, says how it is stored.
    if (node_is_text(kind, "udt")) return read_type(reader, node_member(type, "sqlType"), out);
    return refuse(reader, "Delta's type", (kind ? kind : type)->text);
}

bool delta_read_columns(const Document *document, const Node *schema, ColumnMapping mapping,
                        ListedColumns *out) {
    const Node *fields;
    *out = (ListedColumns){0};
    TRY(document_array(document, schema, "fields", REQUIRED, &fields));
    for (uint32_t i = 0; i < fields->count; i++) {
        ColumnReader reader = {document, mapping};
        ListedColumn column;
        if (!read_field(&reader, &fields->items[i], NULL, &column)) {
            if (column.name) error_context(document->err, "column \"%s\"", column.name);
            return false;
        }
        column.unsupported = reader.unsupported;
        TRY(ARRAY_PUSH(document->arena, out, column, document->err));
    }
    return true;
}
