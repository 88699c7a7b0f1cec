#include "ipc/body.h"

#include "io/codec_memory.h"

// No array of any use is longer, and products of a length and a width then fit 64 bits.
#define MAX_LENGTH ((int64_t)UINT32_MAX)
#define ALL_OF_IT (-1)
enum { MAX_COMPRESSION_RATIO = 1 << 16 }; // Zstd's best is a block of 128 KiB in 4 bytes.

static bool too_few(const IpcBody *body) {
    return ipc_damaged(body->err, "a batch has fewer arrays or buffers than its schema needs");
}

static bool too_short(const IpcBody *body) {
    return ipc_damaged(body->err, "an array or a buffer is shorter than its rows need");
}

bool ipc_body_open(const File *file, const IpcMetadata *metadata, Arena *arena, IpcBody *out,
                   Error *err) {
    FlatTable records = metadata->records, compression = flat_table(records, RECORDS_COMPRESSION);
    int64_t codec = flat_integer(compression, COMPRESSION_CODEC, 1, IPC_LZ4);
    if ((codec != IPC_LZ4 && codec != IPC_ZSTD) ||
        flat_integer(compression, COMPRESSION_METHOD, 1, 0) != 0)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "its compression is not supported");
    *out = (IpcBody){.file = file,
                     .metadata = metadata,
                     .codec = compression.at ? (IpcCodec)codec : IPC_NO_CODEC,
                     .nodes = flat_vector(records, RECORDS_NODES, sizeof(IpcNode)),
                     .ranges = flat_vector(records, RECORDS_BUFFERS, sizeof(IpcRange)),
                     .view_counts = flat_vector(records, RECORDS_VIEW_BUFFERS, sizeof(int64_t)),
                     .arena = arena,
                     .err = err};
    return !records.buffer->is_damaged || ipc_damaged(err, "a message's metadata is damaged");
}

// ---- Buffers

static bool read_range(const IpcBody *body, IpcRange range, Arena *arena, char **out) {
    TRY(*out = arena_buffer(arena, (size_t)range.bytes, 1, body->err));
    uint64_t offset = body->metadata->message.body_offset + (uint64_t)range.offset;
    return file_read(body->file, offset, (size_t)range.bytes, *out, body->err);
}

// `*range` is then that of the plain bytes, from 0.
static bool read_compressed(const IpcBody *body, IpcRange *range, char **out) {
    int64_t size;
    if (range->bytes < (int64_t)sizeof size) return too_short(body);
    TRY(file_read(body->file, body->metadata->message.body_offset + (uint64_t)range->offset,
                  sizeof size, &size, body->err));
    IpcRange rest = {range->offset + (int64_t)sizeof size, range->bytes - (int64_t)sizeof size};
    *range = (IpcRange){0, size == IPC_NOT_COMPRESSED ? rest.bytes : size};
    if (size == IPC_NOT_COMPRESSED) return read_range(body, rest, body->arena, out);
    if (size < 0 || size / MAX_COMPRESSION_RATIO > rest.bytes)
        return ipc_damaged(body->err, "a compressed buffer claims more than it can hold");

    TRY(*out = arena_buffer(body->arena, (size_t)size, 1, body->err));
    if (size == 0) return true;
    char *in;
    Arena *scratch = arena_child(body->arena, NULL, body->err);
    TRY(scratch && read_range(body, rest, scratch, &in));
    LibraryMemory memory = {.account = scratch->account};
    bool is_whole =
        body->codec == IPC_LZ4
            ? lz4_decompress_frame(&memory, *out, (size_t)size, in, (size_t)rest.bytes)
            : zstd_decompress(&memory, *out, (size_t)size, in, (size_t)rest.bytes) == (size_t)size;
    arena_release(scratch);
    if (memory.was_refused)
        return FAIL(body->err, SQLSTATE_OUT_OF_MEMORY,
                    "out of memory while decompressing a buffer");
    return is_whole || ipc_damaged(body->err, "a compressed buffer is damaged");
}

// Gives a part of the next buffer, or sets `part->bytes` if that is ALL_OF_IT.
static bool take_buffer(IpcBody *body, IpcRange *part, const void **out) {
    if (body->next_range >= body->ranges.count) return too_few(body);
    size_t word = 2 * body->next_range++;
    IpcRange range = {flat_word(body->ranges, word), flat_word(body->ranges, word + 1)};
    int64_t body_bytes = (int64_t)body->metadata->message.body_bytes;
    if (range.offset < 0 || range.bytes < 0 || range.bytes > body_bytes - range.offset)
        return ipc_damaged(body->err, "a buffer lies outside its message");

    char *bytes = NULL;
    if (body->codec != IPC_NO_CODEC && range.bytes > 0) TRY(read_compressed(body, &range, &bytes));
    if (part->bytes == ALL_OF_IT) part->bytes = range.bytes;
    if (part->offset > range.bytes || part->bytes > range.bytes - part->offset)
        return too_short(body);
    if (bytes)
        bytes += part->offset;
    else
        TRY(read_range(body, (IpcRange){range.offset + part->offset, part->bytes}, body->arena,
                       &bytes));
    *out = bytes;
    return true;
}

static bool take_items(IpcBody *body, int64_t first, int64_t count, int64_t width,
                       const void **out) {
    return take_buffer(body, &(IpcRange){first * width, count * width}, out);
}

static bool take_bits(IpcBody *body, int64_t first, int64_t count, const void **out) {
    return take_items(body, first / 8, (count + 7) / 8, 1, out);
}

// ---- Arrays

static bool count_view_buffers(IpcBody *body, size_t *out) {
    if (body->next_view_count >= body->view_counts.count) return too_few(body);
    *out = (size_t)flat_word(body->view_counts, body->next_view_count++);
    return *out <= body->ranges.count || too_few(body);
}

// As many as a message has for the array itself.
static bool count_buffers(IpcBody *body, const ArrowField *field, size_t *out) {
    static const uint8_t counts[] = {
        [LAYOUT_BITS] = 2,       [LAYOUT_FIXED] = 2,  [LAYOUT_BYTES] = 3,
        [LAYOUT_VIEWS] = 2,      [LAYOUT_LIST] = 2,   [LAYOUT_LIST_VIEW] = 3,
        [LAYOUT_FIXED_LIST] = 1, [LAYOUT_STRUCT] = 1, [LAYOUT_UNION] = 1};
    ArrowLayout layout = arrow_layout(field);
    *out = 0;
    if (layout == LAYOUT_VIEWS) TRY(count_view_buffers(body, out));
    // Unions had a validity bitmap in version 4.
    if (layout == LAYOUT_UNION)
        *out = (size_t)field->is_dense + (body->metadata->version == IPC_VERSION_4);
    *out += counts[layout];
    return true;
}

bool ipc_body_skip(IpcBody *body, const ArrowField *field) {
    size_t buffer_count;
    TRY(count_buffers(body, field, &buffer_count));
    body->next_node++;
    body->next_range += buffer_count;
    for (uint32_t i = 0; i < field->child_count && field->code_width == 0; i++)
        TRY(ipc_body_skip(body, &field->children[i]));
    return true;
}

static bool load_children(IpcBody *body, const ArrowField *field, int64_t first, int64_t count,
                          ArrowArray *out) {
    out->n_children = field->child_count;
    TRY(out->children = (ArrowArray **)arena_array(body->arena, field->child_count,
                                                   sizeof(ArrowArray *), body->err));
    for (uint32_t i = 0; i < field->child_count; i++) {
        TRY(out->children[i] = arena_alloc(body->arena, sizeof(ArrowArray), body->err));
        int64_t length = count;
        if (count == ALL_OF_IT && body->next_node < body->nodes.count)
            length = flat_word(body->nodes, 2 * body->next_node);
        TRY(ipc_body_load(body, &field->children[i], first, length, out->children[i]));
    }
    return true;
}

// Makes them count from the first, and gives the range that they covered. One that lies outside it
// stays outside.
static bool load_offsets(IpcBody *body, uint32_t width, int64_t first, int64_t count,
                         ArrowArray *out, IpcRange *covered) {
    *covered = (IpcRange){0};
    if (count == 0) return take_items(body, 0, 0, width, &out->buffers[1]); // It may have none.
    TRY(take_items(body, first, count + 1, width, &out->buffers[1]));
    void *offsets = (void *)out->buffers[1];
    int64_t start = arrow_load_integer(offsets, width, 0),
            end = arrow_load_integer(offsets, width, count);
    if (start < 0 || end < start) return ipc_damaged(body->err, "an offset is out of bounds");
    *covered = (IpcRange){start, end - start};
    for (int64_t i = 0; start > 0 && i <= count; i++) {
        if (width == sizeof(uint32_t))
            ((uint32_t *)offsets)[i] -= (uint32_t)start;
        else
            ((uint64_t *)offsets)[i] -= (uint64_t)start;
    }
    return true;
}

static bool load_views(IpcBody *body, int64_t first, int64_t count, ArrowArray *out) {
    TRY(take_items(body, first, count, ARROW_VIEW_BYTES, &out->buffers[1]));
    int64_t *sizes = arena_array(body->arena, (size_t)out->n_buffers, sizeof *sizes, body->err);
    TRY(sizes);
    for (int64_t i = 2; i < out->n_buffers; i++) {
        IpcRange whole = {0, ALL_OF_IT};
        TRY(take_buffer(body, &whole, &out->buffers[i]));
        sizes[i - 2] = whole.bytes;
    }
    out->buffers[out->n_buffers++] = sizes;
    return true;
}

static bool load_values(IpcBody *body, const ArrowField *field, int64_t first, int64_t count,
                        ArrowArray *out) {
    int64_t width = field->code_width > 0 ? field->code_width : field->width;
    IpcRange covered;
    switch (arrow_layout(field)) {
    case LAYOUT_BITS: return take_bits(body, first, count, &out->buffers[1]);
    case LAYOUT_FIXED: return take_items(body, first, count, width, &out->buffers[1]);
    case LAYOUT_VIEWS: return load_views(body, first, count, out);
    case LAYOUT_BYTES:
        return load_offsets(body, field->width, first, count, out, &covered) &&
               take_buffer(body, &covered, &out->buffers[2]);
    case LAYOUT_LIST:
        return load_offsets(body, field->width, first, count, out, &covered) &&
               load_children(body, field, covered.offset, covered.bytes, out);
    case LAYOUT_LIST_VIEW:
        TRY(take_items(body, first, count, width, &out->buffers[1]) &&
            take_items(body, first, count, width, &out->buffers[2]));
        return load_children(body, field, 0, ALL_OF_IT, out);
    case LAYOUT_FIXED_LIST: return load_children(body, field, first * width, count * width, out);
    case LAYOUT_STRUCT: return load_children(body, field, first, count, out);
    case LAYOUT_RUN_END: out->offset += first; return load_children(body, field, 0, ALL_OF_IT, out);
    default: return true;
    }
}

bool ipc_body_load(IpcBody *body, const ArrowField *field, int64_t first, int64_t count,
                   ArrowArray *out) {
    if (body->next_node >= body->nodes.count) return too_few(body);
    size_t word = 2 * body->next_node++;
    IpcNode node = {flat_word(body->nodes, word), flat_word(body->nodes, word + 1)};
    if (node.length < 0 || node.length > MAX_LENGTH || node.null_count < 0 ||
        node.null_count > node.length)
        return ipc_damaged(body->err, "an array's length or its count of NULLs is out of bounds");
    if (count < 0 || first > node.length || count > node.length - first) return too_short(body);

    size_t buffer_count;
    TRY(count_buffers(body, field, &buffer_count));
    // Reading starts at a whole word of the bitmaps. How many NULLs that part has is not known.
    *out = (ArrowArray){.length = count,
                        .null_count = node.null_count > 0 ? -1 : 0,
                        .offset = first % 64,
                        .n_buffers = (int64_t)buffer_count};
    TRY(out->buffers =
            (const void **)arena_array(body->arena, buffer_count + 1, sizeof(void *), body->err));
    first -= out->offset;
    count += out->offset;
    if (buffer_count > 0 && node.null_count > 0)
        TRY(take_bits(body, first, count, &out->buffers[0]));
    else if (buffer_count > 0)
        body->next_range++;
    return load_values(body, field, first, count, out);
}
