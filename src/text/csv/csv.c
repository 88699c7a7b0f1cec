#include "text/csv/csv.h"

#include "table/cache.h"
#include "text/csv/scan.h"
#include "text/csv/schema.h"
#include "text/csv/survey.h"

enum { KEY_SURVEY = 0x43535653 };

// The workers share a file of this size. Smaller ones are surveyed side by side.
#define LARGE_FILE_BYTES (8 * MIB)

typedef struct Opening {
    const ReadRequest *request;
    CsvFile *files;
    Arena **holders; // For each worker.
} Opening;

typedef struct SurveyJob {
    const CsvFile *file;
    const Workers *workers;
} SurveyJob;

static bool load_survey(void *context, Arena *arena, const void **contents, Error *err) {
    const SurveyJob *job = context;
    return csv_survey(job->file, job->workers, arena, (const CsvSurvey **)contents, err);
}

static bool fetch_survey(CsvFile *file, ColumnCache *cache, const Workers *workers, Arena *holder,
                         Error *err) {
    FileIdentity identity = file_identity(file->file);
    // A worker may wait for another's survey, but not for one that needs the workers.
    ChunkKey key = {{KEY_SURVEY + (workers->scheduler != NULL), file->options->fingerprint[0],
                     file->options->fingerprint[1]}};
    memcpy(&key.words[3], identity.words, sizeof identity.words);
    SurveyJob job = {file, workers};
    return cache_fetch(cache, &key, load_survey, &job, holder, (const void **)&file->survey, err);
}

static bool survey_if_left(void *context, uint32_t member, uint64_t index, Error *err) {
    const Opening *opening = context;
    CsvFile *file = &opening->files[index];
    Workers alone = {.count = 1, .cancelled = opening->request->workers.cancelled};
    return file->survey ||
           fetch_survey(file, opening->request->cache, &alone, opening->holders[member], err);
}

static bool survey_files(const ReadRequest *request, CsvFile *files, Arena *arena, Error *err) {
    const Workers *workers = &request->workers;
    for (uint32_t i = 0; i < request->file_count; i++)
        if (request->file_count == 1 || file_size(files[i].file) >= LARGE_FILE_BYTES)
            TRY(fetch_survey(&files[i], request->cache, workers, arena, err));

    Opening opening = {request, files, arena_array(arena, workers->count, sizeof(Arena *), err)};
    TRY(opening.holders);
    for (uint32_t i = 0; i < workers->count; i++)
        TRY(opening.holders[i] = arena_child(arena, NULL, err));
    return parallel_for(workers, request->file_count, survey_if_left, &opening, arena, err);
}

static bool describe(const CsvFile *file, Arena *arena, FileSource *out, Error *err) {
    const CsvSurvey *survey = file->survey;
    TableColumn *columns = arena_array(arena, file->column_count, sizeof *columns, err);
    RowwiseSource *source = arena_alloc(arena, sizeof *source, err);
    TRY(columns && source);
    for (uint32_t i = 0; i < file->column_count; i++)
        columns[i] = (TableColumn){.name = survey->names[i], .type = file->columns[i].format.type};
    *source = (RowwiseSource){&csv_scan_ops, file, survey->parts.count, survey->row_count};
    *out = (FileSource){.columns = columns, .column_count = file->column_count, .rowwise = source};
    return true;
}

static bool open_files(const ReadRequest *request, Arena *arena, FileSource *out, Error *err) {
    CsvOptions *options = arena_alloc(arena, sizeof *options, err);
    TRY(options && csv_options_read(request, arena, options, err));
    CsvFile *files = arena_array(arena, request->file_count, sizeof *files, err);
    TRY(files);
    for (uint32_t i = 0; i < request->file_count; i++) {
        files[i] = (CsvFile){.file = request->files[i], .options = options};
        TRY(files[i].input =
                input_create(files[i].file, options->input, &request->workers, arena, err));
    }
    TRY(survey_files(request, files, arena, err));
    TRY(csv_settle_columns(files, request->file_count, request->zone, arena, err));
    for (uint32_t i = 0; i < request->file_count; i++)
        TRY(describe(&files[i], arena, &out[i], err));
    return true;
}

const FileReader csv_reader = {.function = "read_csv", .open = open_files};
