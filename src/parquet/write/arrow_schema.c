#include "parquet/write/arrow_schema.h"

#include <openssl/evp.h>

#include "base/transient.h"
#include "ipc/format.h"
#include "ipc/metadata_write.h"
#include "ipc/schema.h"
#include "table/origin.h"

// What comes before a message's metadata: a mark, which old writers leave out, and the size.
enum { PREFIX_BYTES = 2 * sizeof(uint32_t) };

typedef struct Describer {
    const WrittenFile *file;
    const char *source_text; // The schema that was read last.
    IpcSchema source;
    uint32_t dictionary_count;
    Arena *arena;
    Error *err;
} Describer;

// A schema that cannot be read has no fields. The Parquet schema suffices without it.
static bool read_source(Describer *describer, const char *text) {
    if (text == describer->source_text) return true;
    describer->source_text = text;
    describer->source = (IpcSchema){0};
    size_t length = strlen(text);
    uint8_t *bytes = arena_buffer(describer->arena, length, 1, describer->err);
    TRY(bytes);
    int size = length > INT32_MAX ? 0 : EVP_DecodeBlock(bytes, (const uint8_t *)text, (int)length);
    if (size < PREFIX_BYTES) return true;
    size_t skipped = load_u32(bytes) == IPC_MARK ? PREFIX_BYTES : sizeof(uint32_t);
    FlatBuffer message = {.bytes = bytes + skipped, .size = (size_t)size - skipped};
    if (ipc_schema_read(flat_table(flat_root(&message), MESSAGE_HEADER), describer->arena,
                        &describer->source, describer->err))
        return true;
    describer->source = (IpcSchema){0};
    return !error_is_transient(describer->err);
}

// The type that Arrow gives a leaf when it has only the Parquet schema.
static bool describe_leaf(const Describer *describer, const LayoutNode *leaf, ArrowField *out) {
    TRY(arrow_field_of(&(Field){leaf->name, leaf->type}, describer->arena, out, describer->err));
    bool is_int96 = leaf->physical == PHYSICAL_INT96;
    if (is_int96 || leaf->unit != PARQUET_NO_UNIT) {
        out->kind = leaf->logical == ANNOTATION_TIME ? ARROW_TIME : ARROW_TIMESTAMP;
        out->unit = is_int96 ? ARROW_NANOSECOND : (ArrowUnit)leaf->unit;
        out->width = leaf->physical == PHYSICAL_INT32 ? sizeof(int32_t) : sizeof(int64_t);
        out->zone = leaf->is_utc ? "UTC" : NULL;
    } else if (leaf->logical == ANNOTATION_NULL) {
        out->kind = ARROW_NULL;
    } else if (leaf->physical == PHYSICAL_FIXED_BYTES && leaf->logical != ANNOTATION_DECIMAL) {
        out->kind = leaf->logical == ANNOTATION_FLOAT16 ? ARROW_FLOAT : ARROW_FIXED_BINARY;
        out->width = leaf->fixed_bytes;
    }
    return true;
}

// The nodes that are an Arrow field's children. Arrow has no field for a list's middle level.
static const LayoutNode *holder_of_children(const LayoutNode *node) {
    return node->logical == ANNOTATION_LIST ? node->children : node;
}

static bool is_list(ArrowKind kind) {
    return kind == ARROW_LIST || kind == ARROW_LARGE_LIST || kind == ARROW_FIXED_LIST ||
           kind == ARROW_LIST_VIEW || kind == ARROW_LARGE_LIST_VIEW;
}

static bool is_binary(ArrowKind kind) {
    return kind == ARROW_BINARY || kind == ARROW_LARGE_BINARY || kind == ARROW_BINARY_VIEW;
}

// Reading may have changed the column's shape or scale, or taken bytes for text.
static bool still_describes(const ArrowField *source, const LayoutNode *node) {
    if (!source || source->child_count != holder_of_children(node)->child_count) return false;
    if (source->kind == ARROW_DECIMAL)
        return node->type.id == TYPE_NUMERIC && node->type.scale == source->scale;
    if (node->role == ROLE_LEAF)
        return node->logical != ANNOTATION_STRING || !is_binary(source->kind);
    if (node->logical == ANNOTATION_LIST) return is_list(source->kind);
    return source->kind == (node->logical == ANNOTATION_MAP ? ARROW_MAP : ARROW_STRUCT);
}

// A row group here may hold the categories of several of the source's.
static void widen_codes(const WrittenFile *file, const LayoutNode *leaf, ArrowField *field) {
    for (uint32_t i = 0; i < file->groups.count; i++) {
        unsigned bits = log2_up(file->groups.items[i].chunks[leaf->leaf].most_distinct);
        if (bits + field->code_is_signed > 8 * field->code_width)
            field->code_width = sizeof(int32_t);
    }
}

static bool describe(Describer *describer, const LayoutNode *node, const ArrowField *source,
                     ArrowField *out) {
    if (!still_describes(source, node)) source = NULL;
    if (source)
        *out = *source;
    else if (node->role == ROLE_LEAF)
        TRY(describe_leaf(describer, node, out));
    else if (node->role == ROLE_WRAPPER)
        out->kind = node->logical == ANNOTATION_MAP ? ARROW_MAP : ARROW_LIST;
    else
        out->kind = ARROW_STRUCT;
    out->name = node->name;
    out->is_nullable = node->occurrence == REPETITION_OPTIONAL;
    if (out->code_width > 0) out->dictionary = describer->dictionary_count++;
    if (out->code_width > 0 && node->role == ROLE_LEAF) widen_codes(describer->file, node, out);

    const LayoutNode *holder = holder_of_children(node);
    out->child_count = holder->child_count;
    TRY(out->children =
            arena_array(describer->arena, out->child_count, sizeof *out, describer->err));
    for (uint32_t i = 0; i < out->child_count; i++)
        TRY(describe(describer, &holder->children[i], source ? &source->children[i] : NULL,
                     &out->children[i]));
    return true;
}

static bool encode_message(const ArrowField *fields, uint32_t count, Arena *arena, const char **out,
                           Error *err) {
    Buffer metadata = buffer_new(arena);
    ipc_describe_schema(fields, count, &metadata);
    flat_align(&metadata);
    TRY(buffer_check(&metadata, err));
    if (metadata.length > STRING_MAX_BYTES / 2) return true;

    Buffer message = buffer_new(arena);
    buffer_append(&message, (uint32_t[]){IPC_MARK, (uint32_t)metadata.length}, PREFIX_BYTES);
    buffer_append(&message, metadata.data, metadata.length);
    char *text = arena_bytes(arena, divide_up(message.length, 3) * 4 + 1, err);
    TRY(text && buffer_check(&message, err));
    EVP_EncodeBlock((uint8_t *)text, (const uint8_t *)message.data, (int)message.length);
    *out = text;
    return true;
}

bool arrow_schema_for(const WrittenFile *file, const char **out, Error *err) {
    const FileLayout *layout = file->layout;
    const Origin *const *origins = layout->origins;
    Arena *arena = file->arena;
    *out = NULL;
    if (!origins) return true;
    Describer describer = {.file = file, .arena = arena, .err = err};
    ArrowField *fields = arena_array(arena, layout->column_count, sizeof *fields, err);
    TRY(fields);
    bool has_source = false;
    for (uint32_t i = 0; i < layout->column_count; i++) {
        const ArrowField *source = NULL;
        if (origins[i] && origins[i]->arrow_schema) {
            TRY(read_source(&describer, origins[i]->arrow_schema));
            if (origins[i]->arrow_field < describer.source.field_count)
                source = &describer.source.fields[origins[i]->arrow_field];
        }
        has_source |= source != NULL;
        TRY(describe(&describer, &layout->columns[i], source, &fields[i]));
    }
    return !has_source || encode_message(fields, layout->column_count, arena, out, err);
}
