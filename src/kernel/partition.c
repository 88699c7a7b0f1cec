#include "kernel/partition.h"

#include "kernel/specialize.h"

// The hardware cannot follow a thousand streams, so each write asks for its partition's next line.
// 100M 8-byte rows into 1,024 partitions, Zen 3: 0.60 s without, 0.34 s with. Write-combining
// buffers with streaming stores took 0.31 s, which does not pay for a second mechanism.
enum { PREFETCH_WORDS = CACHE_LINE_BYTES / sizeof(uint64_t) };

static inline ALWAYS_INLINE size_t scatter_loop(size_t head_words, size_t tail_words,
                                                const RowParts *rows, size_t row, size_t count,
                                                unsigned shift, PartitionCursor *cursors) {
    const uint64_t *heads = rows->head;
    const uint64_t *tails = rows->tail;
    size_t row_words = head_words + tail_words;
    for (; row < count; row++) {
        const uint64_t *head = heads + row * head_words;
        PartitionCursor *cursor = &cursors[head[0] >> shift];
        uint64_t *out = cursor->next;
        if (UNLIKELY(out == cursor->end)) break;
        copy_words(out, head, head_words);
        if (tail_words > 0) copy_words(out + head_words, tails + row * tail_words, tail_words);
        cursor->next = out + row_words;
        for (size_t word = 0; word < row_words; word += PREFETCH_WORDS)
            __builtin_prefetch(out + row_words + word + PREFETCH_WORDS - 1, 1);
    }
    return row;
}

static inline ALWAYS_INLINE void scatter_by_tail(size_t head_words, const RowParts *rows,
                                                 size_t *row, size_t count, unsigned shift,
                                                 PartitionCursor *cursors) {
    if (rows->tail_words == 0)
        *row = scatter_loop(head_words, 0, rows, *row, count, shift, cursors);
    else if (rows->tail_words == 1)
        *row = scatter_loop(head_words, 1, rows, *row, count, shift, cursors);
    else
        *row = scatter_loop(head_words, rows->tail_words, rows, *row, count, shift, cursors);
}

static size_t scatter(const RowParts *rows, size_t first, size_t count, unsigned shift,
                      PartitionCursor *cursors) {
    WITH_SMALL_COUNT(rows->head_words, scatter_by_tail, rows, &first, count, shift, cursors)
    return first;
}

const PartitionKernels PER_CPU(partition_kernels) = {.scatter = scatter};
