// Reads a metadata file whole, parses it, and keeps the result in the cache.
#pragma once

#include "io/store/batch.h"
#include "lake/iceberg/data_file.h"
#include "parquet/bytes.h"
#include "sched/parallel.h"

// Each of tarn's metadata files records under this key where the datastore was when it was written.
// Its full paths are read relative to that, so they still hold after a move.
#define ROOT_KEY "tarn.root"

// The result lies in `arena`. `contents` and `scratch` last only for the call.
typedef bool MetadataParser(const void *context, Bytes contents, Arena *scratch, Arena *arena,
                            const void **out, Error *err);

// Gives the contents as they are, as Bytes.
MetadataParser metadata_keep_contents;

#define KIND_TABLE_METADATA "table metadata"
#define KIND_MANIFEST_LIST "manifest list"

typedef struct MetadataRequest {
    const char *path;
    const char *kind; // For messages: "manifest".
    MetadataParser *parse;
    const void *context;
    uint64_t context_hash; // Of whatever in the context the result depends on.
    uint64_t bytes;        // If other metadata has told them, which spares a request. Otherwise 0.
    bool is_named_once; // No other file will have its name, so a bucket need not be asked about it.
} MetadataRequest;

// The result lasts as long as `arena`. An error names the file.
MUST_USE bool metadata_file_load(const LakePlace *place, MetadataRequest request, Arena *arena,
                                 const void **out, Error *err);

// The same for many, which are fetched and parsed side by side. Gives a result for each.
MUST_USE bool metadata_files_load(const LakePlace *place, const MetadataRequest *requests,
                                  uint32_t count, Workers workers, Arena *arena, const void ***out,
                                  Error *err);

// Caches a file that has just been written to a bucket, to spare its first reader a request.
void metadata_file_offer(ColumnCache *cache, const StoredFile *file);

// Takes the result out of the cache.
void metadata_file_forget(const LakePlace *place, MetadataRequest request, Arena *scratch);
