// A window of decoded blocks over a decompressor.
#include "text/input/stream.h"

#include "base/cancel.h"
#include "table/table.h"

// With the arena's header, just under a power of two: the pool serves those without waste.
#define BLOCK_BYTES (252 * KIB)
#define UTF16_READ_BYTES (64 * KIB)

typedef struct Block {
    char *text;
    uint64_t offset;
    size_t length;
    size_t served_bytes;
} Block;

// All that a rewind forgets.
typedef struct Decoding {
    Decompressor *decompressor;
    char *utf16; // Read, and converted as far as `utf16_taken`.
    size_t utf16_bytes, utf16_taken;
    Block *blocks; // In the order of their offsets.
    size_t block_count;
    uint64_t next_offset;
    bool has_ended;
} Decoding;

struct Stream {
    const File *file;
    StreamFormat format;
    size_t max_blocks;
    const atomic_bool *cancelled;
    bool has_size;
    uint64_t size;
    Arena *arena;
    Decoding decoding;
};

Stream *stream_create(const File *file, StreamFormat format, size_t window_bytes,
                      const atomic_bool *cancelled, Arena *arena, Error *err) {
    Stream *stream = arena_alloc(arena, sizeof *stream, err);
    if (!stream) return NULL;
    *stream = (Stream){.file = file,
                       .format = format,
                       .max_blocks = MAX(divide_up(window_bytes, BLOCK_BYTES), 2),
                       .cancelled = cancelled,
                       .arena = arena_child(arena, NULL, err)};
    return stream->arena ? stream : NULL;
}

void stream_rewind(Stream *stream) {
    arena_release(stream->arena);
    stream->decoding = (Decoding){0};
}

static bool start_decoding(Stream *stream, Error *err) {
    Decoding *decoding = &stream->decoding;
    stream_rewind(stream);
    TRY(decoding->blocks = arena_array(stream->arena, stream->max_blocks, sizeof(Block), err));
    if (stream->format.encoding > ENCODING_UTF16)
        TRY(decoding->utf16 = arena_bytes(stream->arena, UTF16_READ_BYTES, err));
    TRY(decoding->decompressor =
            decompressor_create(stream->file, stream->format.compression, stream->arena, err));
    char mark[4];
    size_t length;
    return decompressor_read(decoding->decompressor, mark, stream->format.mark_bytes, &length, err);
}

static bool convert_utf16(Stream *stream, Block *block, Error *err) {
    Decoding *decoding = &stream->decoding;
    size_t left = decoding->utf16_bytes - decoding->utf16_taken, added;
    memmove(decoding->utf16, decoding->utf16 + decoding->utf16_taken, left);
    TRY(decompressor_read(decoding->decompressor, decoding->utf16 + left, UTF16_READ_BYTES - left,
                          &added, err));
    decoding->utf16_bytes = left + added;
    decoding->has_ended = decoding->utf16_bytes == 0;

    size_t made;
    bool is_valid =
        encoding_from_utf16(stream->format.encoding, decoding->utf16, decoding->utf16_bytes,
                            block->text + block->length, BLOCK_BYTES - block->length,
                            &decoding->utf16_taken, &made, err);
    if (is_valid && made == 0 && !decoding->has_ended)
        is_valid = FAIL(err, SQLSTATE_CHARACTER_NOT_IN_REPERTOIRE,
                        "invalid UTF-16: the file ends within a character");
    if (!is_valid) {
        error_context(err, "file \"%s\"", file_path(stream->file));
        return false;
    }
    block->length += made;
    return true;
}

static bool fill_block(Stream *stream, Block *block, Error *err) {
    Decoding *decoding = &stream->decoding;
    if (decoding->utf16) {
        while (!decoding->has_ended && block->length + UTF16_READ_BYTES <= BLOCK_BYTES)
            TRY(convert_utf16(stream, block, err));
        return true;
    }
    TRY(decompressor_read(decoding->decompressor, block->text, BLOCK_BYTES, &block->length, err));
    decoding->has_ended = block->length < BLOCK_BYTES;
    return true;
}

static bool is_served(const Block *block) {
    return block->served_bytes >= block->length;
}

// A block that has not been read belongs to a worker that is late, and whose piece may reach into
// the blocks on either side. So the oldest block that is clear of those goes first.
static size_t choose_victim(const Decoding *decoding) {
    const Block *blocks = decoding->blocks;
    for (size_t i = 0; i + 1 < decoding->block_count * 3 / 4; i++)
        if (is_served(&blocks[i]) && is_served(&blocks[i + 1]) &&
            (i == 0 || is_served(&blocks[i - 1])))
            return i;
    return 0;
}

static bool decode_block(Stream *stream, Error *err) {
    TRY(cancel_check(stream->cancelled, err));
    Decoding *decoding = &stream->decoding;
    Block block = {.offset = decoding->next_offset};
    if (decoding->block_count < stream->max_blocks) {
        TRY(block.text = arena_bytes(stream->arena, BLOCK_BYTES, err));
    } else {
        size_t victim = choose_victim(decoding);
        block.text = decoding->blocks[victim].text;
        decoding->block_count--;
        memmove(&decoding->blocks[victim], &decoding->blocks[victim + 1],
                (decoding->block_count - victim) * sizeof(Block));
    }
    TRY(fill_block(stream, &block, err));
    decoding->blocks[decoding->block_count++] = block;
    decoding->next_offset += block.length;
    if (decoding->has_ended) {
        stream->has_size = true;
        stream->size = decoding->next_offset;
    }
    return true;
}

static Block *find_kept(const Decoding *decoding, uint64_t offset) {
    for (size_t i = decoding->block_count; i-- > 0;) {
        Block *block = &decoding->blocks[i];
        if (offset >= block->offset) return offset - block->offset < block->length ? block : NULL;
    }
    return NULL;
}

// `*out` is NULL beyond the end.
static bool find_block(Stream *stream, uint64_t offset, Block **out, Error *err) {
    Decoding *decoding = &stream->decoding;
    *out = find_kept(decoding, offset);
    if (*out || (stream->has_size && offset >= stream->size)) return true;
    if (!decoding->decompressor || offset < decoding->next_offset) TRY(start_decoding(stream, err));
    while (offset >= decoding->next_offset && !decoding->has_ended)
        TRY(decode_block(stream, err));
    *out = find_kept(decoding, offset);
    return true;
}

bool stream_read(Stream *stream, uint64_t offset, size_t bytes, char *out, size_t *length,
                 Error *err) {
    for (*length = 0; *length < bytes;) {
        Block *block;
        if (!find_block(stream, offset + *length, &block, err)) {
            stream_rewind(stream);
            return false;
        }
        if (!block) break;
        size_t skipped = offset + *length - block->offset;
        size_t count = MIN(bytes - *length, block->length - skipped);
        memcpy(out + *length, block->text + skipped, count);
        // What lies before the first piece, such as a header, is not going to be read.
        if (block->offset == 0 && block->served_bytes == 0) block->served_bytes = skipped;
        block->served_bytes += count;
        *length += count;
    }
    return true;
}

bool stream_size(const Stream *stream, uint64_t *out) {
    *out = stream->size;
    return stream->has_size;
}

bool stream_is_spent(const Stream *stream) {
    for (size_t i = 0; i < stream->decoding.block_count; i++)
        if (!is_served(&stream->decoding.blocks[i])) return false;
    return stream->has_size && stream->decoding.next_offset == stream->size;
}
