#include "text/csv/csv.h"

#include "table/surveys.h"
#include "text/csv/carry.h"
#include "text/csv/scan.h"
#include "text/csv/schema.h"
#include "text/csv/survey.h"

enum { SURVEY_FORMAT = 0x53565343 }; // "CSVS"

static bool survey_file(void *context, uint32_t index, const Workers *workers, Arena *arena,
                        const void **out, Error *err) {
    const CsvFile *files = context;
    return csv_survey(&files[index], workers, arena, (const CsvSurvey **)out, err);
}

static bool survey_files(const ReadRequest *request, CsvFile *files, Arena *arena, Error *err) {
    const uint64_t *fingerprint = files->options->fingerprint;
    SurveyMethod method = {.format = SURVEY_FORMAT,
                           .options_hash = {fingerprint[0], fingerprint[1]},
                           .splits_files = true,
                           .run = survey_file,
                           .context = files};
    const void **surveys;
    TRY(surveys_fetch(request, &method, arena, &surveys, err));
    for (uint32_t i = 0; i < request->file_count; i++)
        files[i].survey = surveys[i];
    return true;
}

// Once is enough: the other files are likely alike.
static bool note_totals(const ReadRequest *request, const CsvFile *files, Error *err) {
    for (uint32_t i = 0; i < request->file_count; i++)
        if (files[i].survey->ends_with_totals && files[i].column_count > 1)
            return surveys_note_totals(request, i, "a WHERE clause on its label", err);
    return true;
}

static bool describe(const CsvFile *file, Arena *arena, FileSource *out, Error *err) {
    const CsvSurvey *survey = file->survey;
    TableColumn *columns = arena_array(arena, file->column_count, sizeof *columns, err);
    RowwiseSource *source = arena_alloc(arena, sizeof *source, err);
    TRY(columns && source);
    for (uint32_t i = 0; i < file->column_count; i++)
        columns[i] = (TableColumn){.name = survey->names[i], .type = file->columns[i].format.type};
    *source = (RowwiseSource){&csv_scan_ops, file, survey->parts.count, survey->row_count,
                              survey->is_stream};
    *out = (FileSource){.columns = columns, .column_count = file->column_count, .rowwise = source};
    return true;
}

static bool prepare_files(const ReadRequest *request, Arena *arena, CsvFile **out, Error *err) {
    CsvOptions *options = arena_alloc(arena, sizeof *options, err);
    TRY(options && csv_options_read(request, arena, options, err));
    CsvFile *files = *out = arena_array(arena, request->file_count, sizeof *files, err);
    TRY(files);
    for (uint32_t i = 0; i < request->file_count; i++) {
        files[i] = (CsvFile){.file = request->files[i], .options = options};
        TRY(files[i].input =
                input_create(files[i].file, options->input, &request->workers, arena, err));
    }
    return true;
}

static bool open_files(const ReadRequest *request, Arena *arena, FileSource *out, Error *err) {
    CsvFile *files;
    TRY(prepare_files(request, arena, &files, err) && survey_files(request, files, arena, err));
    TRY(csv_settle_columns(files, request->file_count, request->zone, arena, err));
    for (uint32_t i = 0; i < request->file_count; i++)
        TRY(describe(&files[i], arena, &out[i], err));
    return note_totals(request, files, err);
}

static bool carry_files(Crate *crate, const ReadRequest *request, FileSource *sources,
                        PartRange *parts) {
    CsvFile *read = NULL;
    if (crate_is_reading(crate)) TRY(prepare_files(request, crate->arena, &read, crate->err));
    for (uint32_t i = 0; i < request->file_count; i++) {
        CsvFile *file = read ? &read[i] : (CsvFile *)sources[i].rowwise->source;
        TRY(csv_carry_file(crate, file, request->zone, &parts[i]));
        if (read) TRY(describe(file, crate->arena, &sources[i], crate->err));
    }
    return true;
}

const FileReader csv_reader = {.function = "read_csv", .open = open_files, .carry = carry_files};
