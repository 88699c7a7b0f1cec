#include "table/files/file_table.h"

#include "base/utf8.h"
#include "table/files/buffered_files.h"
#include "table/files/hive.h"
#include "table/files/travel.h"

// The columns that options add to the files' own.
typedef struct Extras {
    const char *filename; // The column's name, or NULL for none.
    bool has_row_number;
    HiveOptions hive;
} Extras;

static bool read_extras(const ReadRequest *request, Extras *out) {
    FileOptions *options = request->options;
    const FileOption *filename;
    TRY(option_find(options, "filename", &filename));
    if (filename && type_is_text(filename->value.type)) {
        TRY(option_text(options, "filename", &out->filename));
    } else {
        bool is_wanted = false;
        TRY(option_bool(options, "filename", &is_wanted));
        if (is_wanted) out->filename = "filename";
    }
    return option_bool(options, "file_row_number", &out->has_row_number) &&
           hive_read_options(request, &out->hive);
}

static bool add_extra(FileSet *set, TableColumn column, ColumnSupply supply, Arena *arena,
                      Error *err) {
    if (file_set_find_column(set, column.name) == NO_MATCH)
        return file_set_add_column(set, column, supply, arena, err);
    error_set(err, 0, SQLSTATE_DUPLICATE_COLUMN,
              "cannot add column \"%s\": the files have one of that name", column.name);
    if (supply.role == ROLE_PATH) error_hint(err, "Give it another name: filename = 'source'.");
    return false;
}

static bool add_row_number(FileSet *set, Arena *arena, Error *err) {
    if (!set->files[0].source.columnar)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "file_row_number is not supported for this format");
    TableColumn column = {.name = "file_row_number", .type = type_of(TYPE_INT64)};
    return add_extra(set, column, (ColumnSupply){.role = ROLE_ROW_NUMBER}, arena, err);
}

static bool add_filename(FileSet *set, const char *name, Arena *arena, Error *err) {
    TableColumn column = {.name = name, .type = type_of(TYPE_TEXT)};
    Value *paths = arena_array(arena, set->file_count, sizeof *paths, err);
    TRY(paths);
    for (uint32_t i = 0; i < set->file_count; i++) {
        const char *path = file_path(set->files[i].file);
        if (!utf8_is_valid(path, strlen(path)))
            return FAIL(err, SQLSTATE_CHARACTER_NOT_IN_REPERTOIRE,
                        "the name of file \"%s\" is not valid UTF-8 text", path);
        paths[i] = value_string(column.type, path, strlen(path));
    }
    return add_extra(set, column, (ColumnSupply){.role = ROLE_PATH, .values = paths}, arena, err);
}

static bool is_empty(const FileSource *source) {
    const ColumnarSource *columnar = source->columnar;
    if (!columnar) return source->rowwise->part_count == 0;
    for (uint32_t part = 0; part < columnar->part_count; part++)
        if (columnar->ops->part_rows(columnar->source, part) > 0) return false;
    return true;
}

// Writers give a file without rows whatever columns and types come to hand. So it has no say,
// unless all files are like that, or every file's columns were asked for. A damaged file is taken
// to be like the first sound one.
static bool list_files(const ReadRequest *request, const FileSource *sources, Arena *arena,
                       FileSet *set, Error *err) {
    const FileSource *model = NULL; // The first file that has a say.
    for (const FileSource *source = sources; source < sources + request->file_count; source++) {
        if (source->failure) continue;
        if (!model || (!request->by_name && is_empty(model) && !is_empty(source))) model = source;
    }
    if (!model) {
        *err = *sources[0].failure;
        return false;
    }
    bool keeps_empty = request->by_name || is_empty(model);
    TRY(set->files = arena_array(arena, request->file_count, sizeof *set->files, err));
    for (uint32_t i = 0; i < request->file_count; i++) {
        FileSource source = sources[i];
        if (source.failure) {
            source.columns = model->columns;
            source.column_count = model->column_count;
        }
        if (keeps_empty || source.failure || !is_empty(&source))
            set->files[set->file_count++] = (TableFile){request->files[i], source};
    }
    return true;
}

bool file_table_open(const FileReader *reader, const ReadRequest *given, const char *label,
                     size_t root_length, Arena *arena, const Table **out, Error *err) {
    ReadRequest *request = arena_copy(arena, given, sizeof *given, err);
    FileRecipe *recipe;
    TRY(request && file_recipe_new(reader, request, arena, &recipe, err));
    TRY(option_bool(request->options, "union_by_name", &request->by_name));
    Extras extras = {0};
    if (!reader->describes_files) TRY(read_extras(request, &extras));
    BufferedFiles *buffered = NULL;
    if (reader_wants_buffering(reader)) TRY(buffered_files_new(request, arena, &buffered, err));
    FileSource *sources = arena_array(arena, request->file_count, sizeof *sources, err);
    TRY(sources && reader->open(request, arena, sources, err));

    FileSet *set = arena_alloc(arena, sizeof *set, err);
    TRY(set);
    *set = (FileSet){.label = label,
                     .by_name = request->by_name,
                     .account = arena->account,
                     .buffered = buffered};
    TRY(list_files(request, sources, arena, set, err) && file_set_unite_columns(set, arena, err));
    if (extras.has_row_number) TRY(add_row_number(set, arena, err));
    if (extras.filename) TRY(add_filename(set, extras.filename, arena, err));
    TRY(hive_add_columns(set, &extras.hive, root_length, request->zone, arena, err));
    file_recipe_attach(recipe, set);
    TRY(sources[0].columnar ? file_set_columnar_table(set, arena, out, err)
                            : file_set_rowwise_table(set, arena, out, err));
    return file_set_guard_damaged(set, arena, out, err);
}
