// Surveys the files, or finds their surveys in the cache, and settles the columns of them all.
#include "text/json/json_reader.h"

#include "base/utf8.h"
#include "table/surveys.h"
#include "text/json/carry.h"
#include "text/json/source.h"

enum { SURVEY_FORMAT = 0x4E4F534A }; // "JSON"

static bool survey_file(void *context, uint32_t index, const Workers *workers, Arena *arena,
                        const void **out, Error *err) {
    const JsonSource *source = (const JsonSource *)context + index;
    return json_survey(source->file, source->input, &source->table->options, workers, arena,
                       (const JsonSurvey **)out, err);
}

static bool find_surveys(const ReadRequest *request, JsonSource *sources, Arena *arena,
                         Error *err) {
    SurveyMethod method = {.format = SURVEY_FORMAT,
                           .options_hash = {sources->table->options.survey_hash},
                           .splits_files = true,
                           .run = survey_file,
                           .context = sources};
    const void **surveys;
    TRY(surveys_fetch(request, &method, arena, &surveys, err));
    for (uint32_t i = 0; i < request->file_count; i++)
        sources[i].survey = surveys[i];
    return true;
}

static bool take_given_columns(JsonTable *table, const Shape *records, Arena *arena, Error *err) {
    const JsonOptions *options = &table->options;
    table->columns = options->columns;
    table->column_count = options->column_count;
    table->has_records = options->records == RECORDS_YES ||
                         (options->records == RECORDS_AUTO &&
                          (table->column_count > 1 || (records->seen & SEEN_OBJECT)));
    if (!table->has_records && table->column_count > 1)
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "option \"columns\" must name one column when \"records\" is false");
    for (uint32_t i = 0; i < table->column_count; i++)
        TRY(keys_add(&table->keys, cursor_over(table->columns[i].name), ENCODING_UTF8, arena, err));
    return true;
}

static bool infer_columns(JsonTable *table, const Shape *records, const ShapeBuilder *builder) {
    const JsonOptions *options = &table->options;
    bool may_have_records = records->seen == SEEN_OBJECT || options->ignores_errors;
    table->has_records =
        records->members.count > 0 &&
        (options->records == RECORDS_YES ||
         (options->records == RECORDS_AUTO && may_have_records && options->max_depth > 0));
    if (options->records == RECORDS_YES && !table->has_records && records->seen != 0)
        return FAIL(builder->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "option \"records\" needs objects with 1 to %u distinct keys",
                    options->max_keys);

    uint32_t count = table->has_records ? records->members.count : 1;
    TRY(table->columns = arena_array(builder->arena, count, sizeof *table->columns, builder->err));
    if (!table->has_records) {
        table->columns[table->column_count++].name = "json";
        return shape_type(builder, records, 0, &table->columns[0].type);
    }
    for (uint32_t i = 0; i < count; i++) {
        const Key *key = &records->keys.list.items[i];
        if (!utf8_is_valid(key->text, key->length)) continue; // Its records are left out.
        TableColumn *column = &table->columns[table->column_count++];
        column->name =
            key->length > 0 ? key->text : arena_format(builder->arena, builder->err, "column%u", i);
        TRY(column->name && shape_type(builder, records->members.items[i], 1, &column->type));
        TRY(keys_add(&table->keys, key_text(key), ENCODING_UTF8, builder->arena, builder->err));
    }
    return true;
}

static bool settle_columns(JsonTable *table, const JsonSource *sources, uint32_t count,
                           Arena *arena, Error *err) {
    ShapeBuilder builder = {&table->options, arena, err};
    Shape records = {0};
    for (uint32_t i = 0; i < count; i++)
        TRY(shape_merge_files(&builder, &records, &sources[i].survey->shape));
    return table->options.columns ? take_given_columns(table, &records, arena, err)
                                  : infer_columns(table, &records, &builder);
}

// One of the SQL functions.
typedef struct Flavour {
    const FileReader *reader;
    JsonOptions defaults;
} Flavour;

// Gives one source for each file, which lacks only its survey.
static bool prepare_sources(const Flavour *flavour, const ReadRequest *request, Arena *arena,
                            JsonTable *table, JsonSource **out, Error *err) {
    *table = (JsonTable){.options = flavour->defaults, .zone = request->zone};
    TRY(json_options_read(request, flavour->reader->function, arena, &table->options, err));
    JsonSource *sources = *out = arena_array(arena, request->file_count, sizeof *sources, err);
    TRY(sources);
    for (uint32_t i = 0; i < request->file_count; i++) {
        sources[i] = (JsonSource){.table = table, .file = request->files[i]};
        TRY(sources[i].input = input_create(request->files[i], table->options.input,
                                            &request->workers, arena, err));
    }
    return true;
}

static bool describe(const JsonSource *source, Arena *arena, FileSource *out, Error *err) {
    const JsonSurvey *survey = source->survey;
    RowwiseSource rowwise = {.ops = &json_source_ops,
                             .source = source,
                             .part_count = survey->parts.count,
                             .row_count = survey->record_count,
                             .is_sequential = survey->is_stream};
    *out = (FileSource){.columns = source->table->columns,
                        .column_count = source->table->column_count,
                        .rowwise = arena_copy(arena, &rowwise, sizeof rowwise, err)};
    return out->rowwise != NULL;
}

static bool open_files(const Flavour *flavour, const ReadRequest *request, Arena *arena,
                       FileSource *out, Error *err) {
    JsonTable *table = arena_alloc(arena, sizeof *table, err);
    JsonSource *sources;
    TRY(table && prepare_sources(flavour, request, arena, table, &sources, err));
    TRY(find_surveys(request, sources, arena, err));
    TRY(settle_columns(table, sources, request->file_count, arena, err));
    for (uint32_t i = 0; i < request->file_count; i++)
        TRY(describe(&sources[i], arena, &out[i], err));
    return true;
}

// The options that tell the functions apart matter only to the survey, so any flavour will do.
static const Flavour json = {&json_reader, {.max_depth = -1}};

static bool carry_files(Crate *crate, const ReadRequest *request, FileSource *sources,
                        PartRange *parts) {
    JsonSource *read = NULL;
    JsonTable *table = NULL;
    if (crate_is_reading(crate))
        TRY(CRATE_ALLOCATE(crate, table, 1) &&
            prepare_sources(&json, request, crate->arena, table, &read, crate->err));
    for (uint32_t i = 0; i < request->file_count; i++) {
        JsonSource *source = read ? &read[i] : (JsonSource *)sources[i].rowwise->source;
        if (i == 0) TRY(json_carry_table(crate, (JsonTable *)source->table));
        TRY(json_carry_survey(crate, &source->survey, &parts[i]));
        if (read) TRY(describe(source, crate->arena, &sources[i], crate->err));
    }
    return true;
}

static bool open_json(const ReadRequest *request, Arena *arena, FileSource *out, Error *err) {
    return open_files(&json, request, arena, out, err);
}

static bool open_ndjson(const ReadRequest *request, Arena *arena, FileSource *out, Error *err) {
    static const Flavour flavour = {&ndjson_reader, {.layout = LAYOUT_SEQUENCE, .max_depth = -1}};
    return open_files(&flavour, request, arena, out, err);
}

static bool open_json_objects(const ReadRequest *request, Arena *arena, FileSource *out,
                              Error *err) {
    static const Flavour flavour = {&json_objects_reader, {.records = RECORDS_NO}};
    return open_files(&flavour, request, arena, out, err);
}

static bool open_ndjson_objects(const ReadRequest *request, Arena *arena, FileSource *out,
                                Error *err) {
    static const Flavour flavour = {&ndjson_objects_reader,
                                    {.layout = LAYOUT_SEQUENCE, .records = RECORDS_NO}};
    return open_files(&flavour, request, arena, out, err);
}

const FileReader json_reader = {"read_json", open_json, carry_files};
const FileReader ndjson_reader = {"read_ndjson", open_ndjson, carry_files};
const FileReader json_objects_reader = {"read_json_objects", open_json_objects, carry_files};
const FileReader ndjson_objects_reader = {"read_ndjson_objects", open_ndjson_objects, carry_files};
