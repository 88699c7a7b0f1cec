#include "lake/avro/schema.h"

#include "base/array.h"
#include "parquet/bytes.h"

typedef struct NamedType {
    const char *name;
    AvroType type;
} NamedType;

typedef struct Parser {
    Document document;
    ARRAY(NamedType) named;
} Parser;

static const char *without_namespace(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

static bool find_type(const Parser *parser, const char *name, AvroType *out) {
    static const NamedType primitives[] = {{"null", {AVRO_NULL}},   {"boolean", {AVRO_BOOLEAN}},
                                           {"int", {AVRO_LONG}},    {"long", {AVRO_LONG}},
                                           {"float", {AVRO_FLOAT}}, {"double", {AVRO_DOUBLE}},
                                           {"bytes", {AVRO_BYTES}}, {"string", {AVRO_BYTES}}};
    for (size_t i = 0; i < COUNT_OF(primitives); i++) {
        *out = primitives[i].type;
        if (strcmp(name, primitives[i].name) == 0) return true;
    }
    for (uint32_t i = 0; i < parser->named.count; i++) {
        *out = parser->named.items[i].type;
        if (strcmp(without_namespace(name), parser->named.items[i].name) == 0) return true;
    }
    return DAMAGED(parser->document.err, "its Avro schema has an unknown type \"%s\"", name);
}

static bool parse_type(Parser *parser, const Node *node, AvroType *out);

// `key` is the member of each node that holds its type, or NULL if the node is the type.
static bool parse_children(Parser *parser, AvroKind kind, const Node *nodes, uint32_t count,
                           const char *key, AvroType *out) {
    const Document *document = &parser->document;
    AvroType *children = arena_array(document->arena, count, sizeof *children, document->err);
    TRY(children);
    *out = (AvroType){.kind = kind, .child_count = count, .children = children};
    for (uint32_t i = 0; i < count; i++) {
        TRY(parse_type(parser, key ? node_member(&nodes[i], key) : &nodes[i], &children[i]));
        children[i].field_id = AVRO_NO_FIELD_ID;
        TRY(document_int(document, &nodes[i], "field-id", OPTIONAL, &children[i].field_id));
    }
    return true;
}

static bool parse_named(Parser *parser, const Node *node, AvroKind kind, AvroType *out) {
    const Document *document = &parser->document;
    const char *name;
    int32_t size = 0;
    TRY(document_text(document, node, "name", REQUIRED, &name));
    TRY(document_int(document, node, "size", kind == AVRO_FIXED ? REQUIRED : OPTIONAL, &size));
    *out = (AvroType){.kind = kind, .fixed_bytes = (uint32_t)size};
    NamedType named = {without_namespace(name), *out};
    return ARRAY_PUSH(document->arena, &parser->named, named, document->err);
}

static bool parse_type(Parser *parser, const Node *node, AvroType *out) {
    const Document *document = &parser->document;
    const char *name;
    if (!node) return DAMAGED(document->err, "its Avro schema lacks a type");
    if (node->kind == JSON_STRING)
        return document_unquote(document, node->text, &name) && find_type(parser, name, out);
    if (node->kind == JSON_ARRAY)
        return parse_children(parser, AVRO_UNION, node->items, node->count, NULL, out);

    const Node *kind = node_member(node, "type");
    if (node_is_text(kind, "fixed")) return parse_named(parser, node, AVRO_FIXED, out);
    if (node_is_text(kind, "enum")) return parse_named(parser, node, AVRO_LONG, out);
    if (node_is_text(kind, "array"))
        return parse_children(parser, AVRO_ARRAY, node, 1, "items", out);
    if (node_is_text(kind, "map")) return parse_children(parser, AVRO_MAP, node, 1, "values", out);
    if (!node_is_text(kind, "record")) return parse_type(parser, kind, out);
    const Node *fields;
    return document_array(document, node, "fields", REQUIRED, &fields) &&
           parse_children(parser, AVRO_RECORD, fields->items, fields->count, "type", out);
}

bool avro_schema_parse(const char *text, size_t length, Arena *arena, AvroType *out, Error *err) {
    Node root;
    Parser parser = {.document = {arena, err}};
    return document_parse(text, length, arena, &root, err) && parse_type(&parser, &root, out);
}
