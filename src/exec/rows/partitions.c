#include "exec/rows/partitions.h"

#include "base/machine.h"

enum { MAX_SIZE_CLASS = 4 }; // Chunks of 64 KiB.

// The chunks of one partition's rows or text.
typedef struct Stream {
    Chunk *newest;
    uint32_t size_class, chunks_in_class;
} Stream;

typedef struct TextStream {
    Stream stream;
    char *next;
    size_t room;
} TextStream;

struct Partitions {
    Arena *arena;
    unsigned shift;
    size_t count, row_words;
    PartitionCursor *cursors;
    Stream *streams;
    TextStream *texts;    // NULL until some text is long.
    SpilledRows *spilled; // NULL until some rows are spilled.
    size_t bytes;
};

// Partitions fill at the same pace and chunks are aligned, so if all had the same sizes, their
// cursors would compete for the same few cache sets. A partition's number therefore decides how
// much of its first chunk it uses, and whether it takes two or three chunks of each size. With
// aligned cursors, scattering 100M words into 1,024 partitions on Zen 3 took 0.59 s, not 0.34 s.
static size_t next_chunk_bytes(Stream *stream, size_t partition) {
    uint32_t class_length = 2 + ((partition >> stream->size_class) & 1);
    if (stream->size_class < MAX_SIZE_CLASS && stream->chunks_in_class++ == class_length) {
        stream->size_class++;
        stream->chunks_in_class = 1;
    }
    size_t unused_lines = stream->newest ? 0 : (partition >> MAX_SIZE_CLASS) % 64;
    return (POOL_PAGE_BYTES << stream->size_class) - unused_lines * CACHE_LINE_BYTES;
}

static Chunk *add_chunk(Partitions *partitions, Stream *stream, size_t partition, size_t min_bytes,
                        Error *err) {
    size_t bytes = next_chunk_bytes(stream, partition);
    bytes = MAX(bytes, sizeof(Chunk) + min_bytes);
    Chunk *chunk = account_take(partitions->arena->account, bytes, err);
    if (!chunk) return NULL;
    *chunk = (Chunk){.next = stream->newest, .bytes = bytes};
    stream->newest = chunk;
    partitions->bytes += bytes;
    return chunk;
}

static bool extend_rows(Partitions *partitions, size_t partition, Error *err) {
    size_t row_bytes = partitions->row_words * sizeof(uint64_t);
    (void)partitions_chunks(partitions, partition); // Settles the full chunk's count.
    Chunk *chunk =
        add_chunk(partitions, &partitions->streams[partition], partition, row_bytes, err);
    TRY(chunk);
    size_t capacity = (chunk->bytes - sizeof *chunk) / row_bytes * partitions->row_words;
    partitions->cursors[partition] =
        (PartitionCursor){.next = chunk->words, .end = chunk->words + capacity};
    return true;
}

bool partitions_add(Partitions *partitions, const RowParts *rows, size_t count, Error *err) {
    assert(rows->head_words + rows->tail_words == partitions->row_words);
    const PartitionKernels *kernels = partition_kernels();
    size_t row = kernels->scatter(rows, 0, count, partitions->shift, partitions->cursors);
    while (row < count) {
        TRY(extend_rows(partitions, rows->head[row * rows->head_words] >> partitions->shift, err));
        row = kernels->scatter(rows, row, count, partitions->shift, partitions->cursors);
    }
    return true;
}

static bool keep_string(Partitions *partitions, size_t partition, String *string, Error *err) {
    if (UNLIKELY(!partitions->texts))
        TRY(partitions->texts =
                arena_array(partitions->arena, partitions->count, sizeof(TextStream), err));
    TextStream *text = &partitions->texts[partition];
    size_t length = string->length;
    if (UNLIKELY(length > text->room)) {
        Chunk *chunk = add_chunk(partitions, &text->stream, partition, length, err);
        TRY(chunk);
        text->next = (char *)chunk->words;
        text->room = chunk->bytes - sizeof *chunk;
    }
    string->pointer = long_text_copy(text->next, string->pointer, length);
    text->next += length;
    text->room -= length;
    __builtin_prefetch(text->next + CACHE_LINE_BYTES, 1);
    if (length > CACHE_LINE_BYTES) __builtin_prefetch(text->next + 2 * CACHE_LINE_BYTES, 1);
    return true;
}

bool partitions_keep_text(Partitions *partitions, const uint64_t *hashes, size_t hash_stride,
                          KeyShape shape, uint64_t *rows, size_t stride, size_t count, Error *err) {
    for (size_t row = 0; shape.strings > 0 && row < count; row++) {
        String *strings = (String *)(rows + row * stride + shape.words);
        size_t partition = hashes[row * hash_stride] >> partitions->shift;
        for (size_t i = 0; i < shape.strings; i++)
            if (!string_is_inline(&strings[i]))
                TRY(keep_string(partitions, partition, &strings[i], err));
    }
    return true;
}

Chunk *partitions_chunks(Partitions *partitions, size_t partition) {
    Chunk *newest = partitions->streams[partition].newest;
    const uint64_t *next = partitions->cursors[partition].next;
    if (newest && next) newest->word_count = (size_t)(next - newest->words);
    return newest;
}

static void free_newest(const Partitions *partitions, Stream *stream) {
    Chunk *chunk = stream->newest;
    stream->newest = chunk->next;
    account_give(partitions->arena->account, chunk, chunk->bytes);
}

void partitions_free_newest(Partitions *partitions, size_t partition) {
    free_newest(partitions, &partitions->streams[partition]);
    partitions->cursors[partition] = (PartitionCursor){0};
}

void partitions_free(Partitions *partitions, size_t partition) {
    while (partitions->streams[partition].newest)
        partitions_free_newest(partitions, partition);
    while (partitions->texts && partitions->texts[partition].stream.newest)
        free_newest(partitions, &partitions->texts[partition].stream);
}

// ---- Spilling

size_t partitions_bytes(const Partitions *partitions) {
    return partitions->bytes;
}

static size_t stream_bytes(const Stream *stream) {
    size_t bytes = 0;
    for (const Chunk *chunk = stream->newest; chunk; chunk = chunk->next)
        bytes += chunk->bytes;
    return bytes;
}

static Chunk *reverse_chunks(Chunk *chunk) {
    Chunk *reversed = NULL;
    while (chunk) {
        Chunk *next = chunk->next;
        chunk->next = reversed;
        reversed = chunk;
        chunk = next;
    }
    return reversed;
}

bool partitions_spill(Partitions *partitions, size_t partition, RowWriter *writer, Error *err) {
    if (!partitions_chunks(partitions, partition)) return true;
    if (!partitions->spilled)
        TRY(partitions->spilled =
                arena_array(partitions->arena, partitions->count, sizeof(SpilledRows), err));
    Stream *stream = &partitions->streams[partition];
    partitions->cursors[partition] = (PartitionCursor){0};
    stream->newest = reverse_chunks(stream->newest);
    for (const Chunk *chunk = stream->newest; chunk; chunk = chunk->next)
        TRY(row_writer_add(writer, chunk->words, chunk->word_count / partitions->row_words,
                           &partitions->spilled[partition], err));
    partitions_clear(partitions, partition);
    return true;
}

void partitions_clear(Partitions *partitions, size_t partition) {
    Stream *stream = &partitions->streams[partition];
    partitions->bytes -= stream_bytes(stream);
    if (partitions->texts) partitions->bytes -= stream_bytes(&partitions->texts[partition].stream);
    partitions_free(partitions, partition);
    // Chunks start small again, or the first row for each partition would fill the memory.
    *stream = (Stream){0};
    if (partitions->texts) partitions->texts[partition] = (TextStream){0};
}

const SpilledRows *partitions_spilled(const Partitions *partitions, size_t partition) {
    const SpilledRows *spilled = partitions->spilled ? &partitions->spilled[partition] : NULL;
    return spilled && spilled->row_count > 0 ? spilled : NULL;
}

// ---- Making

static void free_all(void *context) {
    Partitions *partitions = context;
    for (size_t partition = 0; partition < partitions->count; partition++)
        partitions_free(partitions, partition);
}

bool partitions_new(unsigned bits, size_t row_words, Arena *arena, Partitions **out, Error *err) {
    Partitions *partitions = arena_alloc(arena, sizeof *partitions, err);
    TRY(partitions);
    size_t count = (size_t)1 << bits;
    *partitions =
        (Partitions){.arena = arena, .shift = 64 - bits, .count = count, .row_words = row_words};
    TRY(partitions->cursors = arena_array(arena, count, sizeof(PartitionCursor), err));
    TRY(partitions->streams = arena_array(arena, count, sizeof(Stream), err));
    *out = partitions;
    return arena_defer(arena, free_all, partitions, err);
}

unsigned partition_bits(double bytes, size_t writers, Pool *pool) {
    // Sizes are only estimates, so there are always enough to share among the workers.
    unsigned wanted = MAX(6, log2_up(writers * 2));
    // Each writer should fill a few pages of a partition, or many writers would leave mostly gaps.
    size_t partition_bytes = MAX(machine()->l2_bytes / 4, writers * 4 * POOL_PAGE_BYTES);
    while (wanted < 16 && (double)(partition_bytes << wanted) < bytes)
        wanted++;
    // Scattering 100M words on Zen 3, whose L1 has 512 lines: 0.30 s into 512 partitions, 0.34 s
    // into 1,024, 0.43 s into 2,048 and 0.57 s into 4,096.
    unsigned cache_limit = bit_width(machine()->l1_bytes / CACHE_LINE_BYTES);
    // A partly filled page for each partition should stay a small part of the budget.
    size_t pages = pool_budget(pool) / 16 / POOL_PAGE_BYTES / writers;
    unsigned budget_limit = MAX(bit_width(pages), 2) - 1;
    return MIN(wanted, MIN(cache_limit, budget_limit));
}
