// Deletion vectors. A Puffin file has those of a whole commit, so it is read once and whole. Its
// footer is not needed, since the manifests say where each vector lies.
#include <inttypes.h>

#include "base/stable_sort.h"
#include "lake/iceberg/deletes/deletes.h"
#include "lake/iceberg/deletes/index.h"
#include "lake/metadata_file.h"
#include "lake/roaring.h"

typedef struct Wanted {
    const DataFile *vector;
    FileDeletes *target;
    uint32_t puffin; // Its place among the requests.
} Wanted;

typedef struct Decoding {
    ARRAY(Wanted) wanted;
    const void **puffins; // Bytes.
} Decoding;

static int compare_wanted(const void *a, const void *b) {
    return strcmp(((const Wanted *)a)->vector->path, ((const Wanted *)b)->vector->path);
}

static bool read_vector(const Wanted *wanted, Bytes puffin, Error *err) {
    const DeleteDetails *details = wanted->vector->deletes;
    Bytes before, framed;
    if (!bytes_take(&puffin, details->offset, &before) ||
        !bytes_take(&puffin, details->bytes, &framed))
        return DAMAGED(err, "it lies beyond the end of the file");
    RowBits bits = {wanted->target->bitmap, wanted->target->rows};
    TRY(deletion_vector_read_framed(framed, &bits, err));
    return bits.count == wanted->vector->rows ||
           DAMAGED(err, "it has %" PRIu64 " rows, but its manifest says %" PRIu64, bits.count,
                   wanted->vector->rows);
}

static bool decode(void *context, uint32_t member, uint64_t index, Error *err) {
    UNUSED(member);
    const Decoding *decoding = context;
    const Wanted *wanted = &decoding->wanted.items[index];
    if (read_vector(wanted, *(const Bytes *)decoding->puffins[wanted->puffin], err)) return true;
    error_context(err, "deletion vector in \"%s\"", wanted->vector->path);
    return false;
}

bool deletes_read_vectors(const DeleteSearch *search) {
    Arena *scratch = search->scratch;
    Error *err = search->err;
    Decoding decoding = {0};
    for (FileDeletes *target = search->files; target < search->files + search->count; target++) {
        const LakeFile *file = lake_file_of(target->file);
        Wanted wanted = {delete_index_vector(file->deletes, file->data), target};
        if (wanted.vector) TRY(ARRAY_PUSH(scratch, &decoding.wanted, wanted, err));
    }
    uint32_t count = decoding.wanted.count;
    if (count == 0) return true;
    Wanted *wanted = decoding.wanted.items;
    stable_sort(wanted, count, sizeof *wanted, compare_wanted);
    ARRAY(MetadataRequest) requests = {0};
    for (uint32_t i = 0; i < count; i++) {
        MetadataRequest request = {wanted[i].vector->path, "Puffin file", metadata_keep_contents,
                                   .is_named_once = true};
        if (i == 0 || compare_wanted(&wanted[i - 1], &wanted[i]) != 0)
            TRY(ARRAY_PUSH(scratch, &requests, request, err));
        wanted[i].puffin = requests.count - 1;
    }
    TRY(metadata_files_load(&search->lake->place, requests.items, requests.count, search->workers,
                            scratch, &decoding.puffins, err));
    return parallel_for(&search->workers, count, decode, &decoding, scratch, err);
}
