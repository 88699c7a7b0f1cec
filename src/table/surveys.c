#include "table/surveys.h"

#include "table/cache.h"

typedef struct Fetch {
    const ReadRequest *request;
    const SurveyMethod *method;
    const void **surveys;
    Arena **holders; // One for each worker.
} Fetch;

typedef struct Job {
    const SurveyMethod *method;
    uint32_t index;
    const Workers *workers;
} Job;

static bool load(void *context, Arena *arena, const void **contents, Error *err) {
    const Job *job = context;
    return job->method->run(job->method->context, job->index, job->workers, arena, contents, err);
}

static bool fetch_one(const Fetch *fetch, Job job, Arena *holder, Error *err) {
    ColumnCache *cache = fetch->request->cache;
    if (!cache) return load(&job, holder, &fetch->surveys[job.index], err);

    // A worker may wait for another query's survey, but never for one that needs the workers.
    uint64_t needs_workers = job.workers->scheduler != NULL;
    const uint64_t *hash = job.method->options_hash;
    ChunkKey key = {{needs_workers << 32 | job.method->format, hash[0], hash[1]}};
    FileIdentity identity = file_identity(fetch->request->files[job.index]);
    memcpy(&key.words[3], &identity, sizeof identity);
    CacheEntry *entry;
    TRY(cache_pin(cache, &key, load, &job, job.workers->cancelled, &entry, err));
    fetch->surveys[job.index] = cache_entry_contents(entry);
    return cache_unpin_with(holder, entry, err);
}

// The workers take one file together if one of them alone would keep the others waiting.
static bool fetch_large_files(const Fetch *fetch, Arena *arena, Error *err) {
    const ReadRequest *request = fetch->request;
    uint64_t total_bytes = 0;
    for (uint32_t i = 0; i < request->file_count; i++)
        total_bytes += file_size(request->files[i]);
    uint64_t large_bytes = MAX(MIB, total_bytes / request->workers.count / 2);
    uint64_t done_bytes = 0;
    for (uint32_t i = 0; i < request->file_count; i++) {
        uint64_t bytes = file_size(request->files[i]);
        if (request->file_count > 1 && bytes <= large_bytes) continue;
        Workers workers =
            workers_for_part(&request->workers, done_bytes, done_bytes + bytes, total_bytes);
        TRY(fetch_one(fetch, (Job){fetch->method, i, &workers}, arena, err));
        done_bytes += bytes;
    }
    return true;
}

static bool fetch_if_left(void *context, uint32_t member, uint64_t index, Error *err) {
    const Fetch *fetch = context;
    Workers alone = {.count = 1, .cancelled = fetch->request->workers.cancelled};
    Job job = {fetch->method, (uint32_t)index, &alone};
    return fetch->surveys[index] || fetch_one(fetch, job, fetch->holders[member], err);
}

bool surveys_fetch(const ReadRequest *request, const SurveyMethod *method, Arena *arena,
                   const void ***out, Error *err) {
    const Workers *workers = &request->workers;
    Fetch fetch = {.request = request, .method = method};
    TRY(*out = fetch.surveys = arena_array(arena, request->file_count, sizeof **out, err));
    if (method->splits_files) TRY(fetch_large_files(&fetch, arena, err));

    TRY(fetch.holders = arena_array(arena, workers->count, sizeof(Arena *), err));
    for (uint32_t i = 0; i < workers->count; i++)
        TRY(fetch.holders[i] = arena_child(arena, NULL, err));
    Workers watched = workers_for_part(workers, 0, 1, 1);
    return parallel_for(&watched, request->file_count, fetch_if_left, &fetch, arena, err);
}

bool surveys_note_totals(const ReadRequest *request, uint32_t index, const char *remedy,
                         Error *err) {
    Error notice;
    error_set(&notice, 0, SQLSTATE_SUCCESSFUL_COMPLETION,
              "file \"%s\": the last row looks like totals, and is read like any other",
              file_path(request->files[index]));
    error_hint(&notice, "Leave it out with %s.", remedy);
    return notifier_send(request->notifier, &notice, err);
}
