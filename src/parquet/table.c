// Presents the row groups of one or more files as the parts of a columnar source.
#include "parquet/parquet.h"

#include "parquet/chunk.h"
#include "parquet/match.h"
#include "parquet/statistics.h"
#include "table/cache.h"

// What a cache key names, so that a footer and a chunk of one file never share one.
enum { KEY_FOOTER = 0x50515446, KEY_CHUNK = 0x50515443 };

typedef struct TableFile {
    File *file;
    const Footer *footer;
    const ParquetColumn **columns; // For each of the table's columns; NULL if the file lacks it.
} TableFile;

typedef struct Part {
    const TableFile *file;
    uint32_t group;
} Part;

typedef struct Source {
    TableColumn *columns;
    Part *parts;
} Source;

typedef struct Reader {
    const Source *source;
    uint32_t part, column;
    ParquetChunkReader *chunk; // NULL for a column of the null type.
    Value null;
} Reader;

static const RowGroup *group_of(const Part *part) {
    return &part->file->footer->groups[part->group];
}

static uint64_t part_rows(const void *context, uint32_t part) {
    const Source *source = context;
    return (uint64_t)group_of(&source->parts[part])->rows;
}

// A file that disagrees with the table about a column fails only the queries that read it.
static bool check_column(const ParquetColumn *stored, Type type, Error *err) {
    if (!stored)
        return FAIL(err, SQLSTATE_UNDEFINED_COLUMN,
                    "this file lacks the column, which the table's first file has");
    if (stored->unsupported)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "%s", stored->unsupported);
    if (!stored->is_always_null && !type_equal(stored->type, type))
        return FAIL(err, SQLSTATE_DATATYPE_MISMATCH,
                    "its type is %s here, but %s in an earlier file", type_name(stored->type).text,
                    type_name(type).text);
    return true;
}

static void chunk_stats(const void *context, uint32_t part_number, uint32_t column,
                        ChunkStats *out) {
    const Source *source = context;
    const Part *part = &source->parts[part_number];
    const ParquetColumn *stored = part->file->columns[column];
    Type type = source->columns[column].type;
    Error ignored;
    if (!check_column(stored, type, &ignored))
        *out = (ChunkStats){
            .may_have_nulls = true, .may_have_values = true, .may_have_nans = type_is_float(type)};
    else if (stored->is_always_null)
        *out = (ChunkStats){.may_have_nulls = true};
    else
        *out = statistics_of_chunk(part->file->footer, group_of(part), stored);
}

static ChunkKey key_in_file(const File *file, uint64_t kind, uint64_t place, uint64_t meaning) {
    FileIdentity identity = file_identity(file);
    ChunkKey key = {{kind, place, meaning}};
    _Static_assert(sizeof identity + 3 * sizeof(uint64_t) == sizeof key, "the key is full");
    memcpy(&key.words[3], &identity, sizeof identity);
    return key;
}

static ChunkKey chunk_key(const void *context, uint32_t part_number, uint32_t column) {
    const Source *source = context;
    const Part *part = &source->parts[part_number];
    const ParquetColumn *stored = part->file->columns[column];
    uint32_t position =
        stored ? (uint32_t)(stored - part->file->footer->schema.columns) : UINT32_MAX;
    Type type = source->columns[column].type;
    return key_in_file(part->file->file, KEY_CHUNK, (uint64_t)part->group << 32 | position,
                       (uint64_t)type.id << 16 | (uint64_t)type.precision << 8 | type.scale);
}

static void locate_error(const void *context, uint32_t part_number, uint32_t column, Error *err) {
    const Source *source = context;
    const Part *part = &source->parts[part_number];
    // Two steps, so that a long path cannot crowd out the rest.
    error_context(err, "row group %u, column \"%s\"", part->group, source->columns[column].name);
    error_context(err, "file \"%s\"", file_path(part->file->file));
}

static bool fail_in_chunk(const Reader *reader, Error *err) {
    locate_error(reader->source, reader->part, reader->column, err);
    return false;
}

static bool open_chunk(const void *context, uint32_t part_number, uint32_t column, Arena *arena,
                       void **out, Error *err) {
    const Source *source = context;
    const Part *part = &source->parts[part_number];
    const ParquetColumn *stored = part->file->columns[column];
    Type type = source->columns[column].type;
    Reader *reader = arena_alloc(arena, sizeof *reader, err);
    TRY(reader);
    *reader = (Reader){source, part_number, column, .null = value_null(type)};
    *out = reader;
    if (!check_column(stored, type, err)) return fail_in_chunk(reader, err);
    if (stored->is_always_null) return true;
    return parquet_chunk_open(part->file->file, part->file->footer, group_of(part), stored, arena,
                              &reader->chunk, err) ||
           fail_in_chunk(reader, err);
}

static bool read_chunk(void *context, uint32_t rows, Arena *scratch, Vector *out, Error *err) {
    Reader *reader = context;
    if (!reader->chunk) {
        *out = vector_constant(&reader->null);
        return true;
    }
    return parquet_chunk_read(reader->chunk, rows, scratch, out, err) || fail_in_chunk(reader, err);
}

static const ColumnarOps parquet_ops = {.part_rows = part_rows,
                                        .chunk_stats = chunk_stats,
                                        .chunk_key = chunk_key,
                                        .open_chunk = open_chunk,
                                        .read_chunk = read_chunk,
                                        .locate_error = locate_error};

static bool load_footer(void *file, Arena *arena, const void **contents, Error *err) {
    const Footer *footer;
    if (!footer_read(file, (SchemaOptions){0}, arena, &footer, err)) {
        error_context(err, "file \"%s\"", file_path(file));
        return false;
    }
    *contents = footer;
    return true;
}

static bool find_file(const char *path, ColumnCache *cache, Arena *arena, TableFile *out,
                      Error *err) {
    TRY(file_find(path, arena, &out->file, err));
    ChunkKey key = key_in_file(out->file, KEY_FOOTER, 0, 0);
    const void *footer;
    TRY(cache_fetch(cache, &key, load_footer, out->file, arena, &footer, err));
    out->footer = footer;
    return true;
}

// A column of the null type takes its type from the first file that has a real one.
static TableColumn describe_column(const TableFile *files, uint32_t file_count, uint32_t column) {
    const ParquetColumn *first = files[0].columns[column];
    const ParquetColumn *typed = first;
    for (uint32_t i = 1; i < file_count && typed->is_always_null; i++)
        if (files[i].columns[column]) typed = files[i].columns[column];
    return (TableColumn){
        .name = first->name, .type = typed->type, .unsupported = typed->unsupported};
}

// Leaves out row groups that have no rows.
static bool list_parts(const TableFile *files, uint32_t file_count, Arena *arena, Source *source,
                       uint32_t *part_count, Error *err) {
    uint64_t group_count = 0;
    for (uint32_t i = 0; i < file_count; i++)
        group_count += files[i].footer->group_count;
    if (group_count > UINT32_MAX)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "the files have too many row groups");
    TRY(source->parts = arena_array(arena, group_count, sizeof *source->parts, err));
    *part_count = 0;
    for (const TableFile *file = files; file < files + file_count; file++)
        for (uint32_t group = 0; group < file->footer->group_count; group++)
            if (file->footer->groups[group].rows > 0)
                source->parts[(*part_count)++] = (Part){file, group};
    return true;
}

bool parquet_table(const char *label, const char *const *paths, uint32_t path_count,
                   ColumnCache *cache, Arena *arena, const Table **out, Error *err) {
    if (path_count == 0)
        return FAIL(err, SQLSTATE_UNDEFINED_FILE, "\"%s\" has no Parquet files", label);
    TableFile *files = arena_array(arena, path_count, sizeof *files, err);
    TRY(files);
    for (uint32_t i = 0; i < path_count; i++) {
        TRY(find_file(paths[i], cache, arena, &files[i], err));
        TRY(parquet_match_columns(&files[0].footer->schema, &files[i].footer->schema, arena,
                                  &files[i].columns, err));
    }

    Source *source = arena_alloc(arena, sizeof *source, err);
    TRY(source);
    ColumnarSource *columnar = arena_alloc(arena, sizeof *columnar, err);
    TRY(columnar);
    uint32_t column_count = files[0].footer->schema.column_count;
    TRY(source->columns = arena_array(arena, column_count, sizeof *source->columns, err));
    for (uint32_t i = 0; i < column_count; i++)
        source->columns[i] = describe_column(files, path_count, i);
    *columnar = (ColumnarSource){.ops = &parquet_ops,
                                 .source = source,
                                 .label = label,
                                 .columns = source->columns,
                                 .column_count = column_count};
    TRY(list_parts(files, path_count, arena, source, &columnar->part_count, err));
    return columnar_table(columnar, arena, out, err);
}
