#include "base/library_memory.h"

enum { HEADER_BYTES = CACHE_LINE_BYTES }; // Holds the size.

void *library_alloc(void *memory, size_t bytes) {
    LibraryMemory *library = memory;
    Error ignored;
    size_t piece_bytes = HEADER_BYTES + MIN(bytes, SIZE_MAX / 2);
    size_t *piece = account_take(library->account, piece_bytes, &ignored);
    library->was_refused |= !piece;
    if (!piece) return NULL;
    *piece = piece_bytes;
    return (char *)piece + HEADER_BYTES;
}

void library_free(void *memory, void *data) {
    if (!data) return;
    size_t *piece = (void *)((char *)data - HEADER_BYTES);
    account_give(((LibraryMemory *)memory)->account, piece, *piece);
}
