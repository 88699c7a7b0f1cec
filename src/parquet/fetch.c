#include "parquet/fetch.h"

#include "io/ahead/read_ahead.h"
#include "table/cache.h"

typedef struct Fetch {
    const ReadRequest *request;
    SchemaOptions options;
    Arena **arenas; // One for each worker.
    FetchedFooter *footers;
} Fetch;

typedef struct Load {
    File *file;
    SchemaOptions options;
} Load;

ChunkKey parquet_cache_key(const File *file, ParquetKeyKind kind, uint64_t place,
                           SchemaOptions options) {
    FileIdentity identity = file_identity(file);
    ChunkKey key = {{kind, place, options.binary_as_string | options.wide_decimals_as_double << 1}};
    _Static_assert(sizeof identity + 3 * sizeof(uint64_t) == sizeof key, "the key is full");
    memcpy(&key.words[3], &identity, sizeof identity);
    return key;
}

static bool load_footer(void *context, Arena *arena, const void **contents, Error *err) {
    const Load *load = context;
    const Footer *footer;
    if (!footer_read(load->file, load->options, arena, &footer, err)) {
        error_context(err, "file \"%s\"", file_path(load->file));
        return false;
    }
    *contents = footer;
    return true;
}

static bool fetch_footer(void *context, uint32_t member, uint64_t index, Error *err) {
    const Fetch *fetch = context;
    Load load = {fetch->request->files[index], fetch->options};
    ChunkKey key = parquet_cache_key(load.file, KEY_FOOTER, 0, load.options);
    const void *footer;
    Arena *arena = fetch->arenas[member];
    FetchedFooter *out = &fetch->footers[index];
    if (cache_fetch(fetch->request->cache, &key, load_footer, &load, arena, &footer, err)) {
        out->footer = footer;
        return true;
    }
    TRY(error_is(err, SQLSTATE_DATA_CORRUPTED) || error_is(err, SQLSTATE_FEATURE_NOT_SUPPORTED));
    out->failure = arena_copy(arena, err, sizeof *err, err);
    return out->failure != NULL;
}

static bool list_reads(void *context, uint32_t index, uint32_t stage, ReadList *out, Error *err) {
    const Fetch *fetch = context;
    const File *file = fetch->request->files[index];
    ChunkKey key = parquet_cache_key(file, KEY_FOOTER, 0, fetch->options);
    ColumnCache *cache = fetch->request->cache;
    return (cache && cache_contains(cache, &key)) || footer_reads(file, stage, out, err);
}

bool footers_fetch(const ReadRequest *request, SchemaOptions options, Arena *arena,
                   FetchedFooter **out, Error *err) {
    Fetch fetch = {request, options};
    fetch.arenas = (Arena **)arena_array(arena, request->workers.count, sizeof(void *), err);
    fetch.footers = arena_array(arena, request->file_count, sizeof *fetch.footers, err);
    TRY(fetch.arenas && fetch.footers);
    for (uint32_t i = 0; i < request->workers.count; i++)
        TRY(fetch.arenas[i] = arena_child(arena, NULL, err));
    *out = fetch.footers;
    ReadPlan plan = {.item_count = request->file_count, .list = list_reads};
    for (uint32_t i = 0; i < request->file_count; i++)
        if (file_is_remote(request->files[i])) plan.stage_count = FOOTER_READ_STAGES;
    return read_ahead_for(plan, &request->workers, fetch_footer, &fetch, arena, err);
}
