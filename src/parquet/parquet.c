// Presents a file's row groups as the parts of a columnar source.
#include "parquet/parquet.h"

#include "parquet/bloom.h"
#include "parquet/chunk.h"
#include "parquet/chunk_reads.h"
#include "parquet/dictionary.h"
#include "parquet/fetch.h"
#include "parquet/nested/assemble.h"
#include "parquet/page_index.h"
#include "parquet/statistics.h"

typedef struct Source {
    ColumnarSource columnar;
    File *file;
    const Footer *footer;
    SchemaOptions options;
    uint32_t *groups; // The number of each part's row group. Those without rows are left out.
} Source;

typedef struct Reader {
    const Source *source;
    uint32_t part, column;
    ParquetChunkReader *flat; // A column of the null type has neither of these.
    NestedReader *nested;
    Arena *text_arena; // For the nested reader, if the scratch arena is not to be.
    Value null;
} Reader;

static const RowGroup *group_of(const Source *source, uint32_t part) {
    return &source->footer->groups[source->groups[part]];
}

static const ParquetColumn *column_of(const Source *source, uint32_t column) {
    return &source->footer->schema.columns[column];
}

static uint64_t part_rows(const void *source, uint32_t part) {
    return (uint64_t)group_of(source, part)->rows;
}

static void chunk_stats(const void *context, uint32_t part, uint32_t column, ChunkStats *out) {
    const Source *source = context;
    const ParquetColumn *stored = column_of(source, column);
    if (stored->unsupported)
        *out = (ChunkStats){.may_have_nulls = true, .may_have_values = true};
    else if (stored->shape != SHAPE_LEAF)
        *out = (ChunkStats){.may_have_nulls = stored->is_optional, .may_have_values = true};
    else if (stored->is_always_null)
        *out = (ChunkStats){.may_have_nulls = true};
    else
        *out = statistics_of_chunk(source->footer, group_of(source, part), stored);
}

static ChunkKey chunk_key(const void *context, uint32_t part, uint32_t column) {
    const Source *source = context;
    uint64_t place = (uint64_t)part << 32 | column;
    return parquet_cache_key(source->file, KEY_CHUNK, place, source->options);
}

static void chunk_outline(const void *context, uint32_t part, uint32_t column, ChunkOutline *out) {
    const Source *source = context;
    const ParquetColumn *stored = column_of(source, column);
    *out = (ChunkOutline){.file = file_path(source->file), .number = source->groups[part]};
    if (stored->unsupported) return;
    const RowGroup *group = group_of(source, part);
    const ParquetChunk *leaves = &group->chunks[stored->leaf];
    for (uint32_t i = 0; i < stored->leaf_count; i++)
        out->stored_bytes += (uint64_t)MAX(leaves[i].stored_bytes, 0);
    if (type_storage(stored->type) != STORAGE_STRING) return;
    for (uint32_t i = 0; i < stored->leaf_count; i++)
        out->text_bytes += (uint64_t)MAX(leaves[i].body_bytes, 0);
    if (stored->shape != SHAPE_LEAF || !dictionary_serves_whole(leaves))
        out->text_bytes += (uint64_t)group->rows * sizeof(String);
}

static void locate_error(const void *context, uint32_t part, uint32_t column, Error *err) {
    const Source *source = context;
    // Two steps, so that a long path cannot crowd out the rest.
    error_context(err, "row group %u, column \"%s\"", source->groups[part],
                  column_of(source, column)->name);
    error_context(err, "file \"%s\"", file_path(source->file));
}

static bool fail_in_chunk(const Reader *reader, Error *err) {
    locate_error(reader->source, reader->part, reader->column, err);
    return false;
}

static bool open_column(Reader *reader, Arena *arena, Error *err) {
    const Source *source = reader->source;
    const ParquetColumn *stored = column_of(source, reader->column);
    if (stored->unsupported)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "%s", stored->unsupported);
    if (stored->is_always_null) return true;
    const RowGroup *group = group_of(source, reader->part);
    if (stored->shape != SHAPE_LEAF)
        return nested_open(source->file, source->footer, group, stored, arena, &reader->nested,
                           err);
    return parquet_chunk_open(source->file, source->footer, group, stored, arena, &reader->flat,
                              err);
}

static bool open_chunk(const void *context, uint32_t part, uint32_t column, Arena *arena,
                       void **out, Error *err) {
    const Source *source = context;
    Reader *reader = arena_alloc(arena, sizeof *reader, err);
    TRY(reader);
    Type type = source->columnar.columns[column].type;
    *reader = (Reader){source, part, column, .null = value_null(type)};
    *out = reader;
    return open_column(reader, arena, err) || fail_in_chunk(reader, err);
}

static bool read_chunk(void *context, uint32_t rows, Arena *scratch, Vector *out, Error *err) {
    Reader *reader = context;
    if (reader->nested) {
        Arena *text = reader->text_arena ? reader->text_arena : scratch;
        return nested_read(reader->nested, rows, scratch, text, out, err) ||
               fail_in_chunk(reader, err);
    }
    if (!reader->flat) {
        *out = vector_constant(&reader->null);
        return true;
    }
    return parquet_chunk_read(reader->flat, rows, scratch, out, err) || fail_in_chunk(reader, err);
}

static bool skip_rows(void *context, uint64_t rows, uint64_t *out, Error *err) {
    Reader *reader = context;
    return !reader->flat || parquet_chunk_skip(reader->flat, rows, out, err) ||
           fail_in_chunk(reader, err);
}

static bool keep_text(void *context, Arena *arena) {
    Reader *reader = context;
    if (reader->flat) return parquet_chunk_keep_text(reader->flat, arena);
    if (reader->nested) reader->text_arena = arena;
    return reader->nested != NULL;
}

// The column, if its chunks' indexes describe its values. Otherwise NULL.
static const ParquetColumn *indexed_column(const Source *source, uint32_t column) {
    const ParquetColumn *stored = column_of(source, column);
    bool is_flat = !stored->unsupported && stored->shape == SHAPE_LEAF;
    return is_flat && !stored->is_always_null ? stored : NULL;
}

static bool fail_at(const Source *source, uint32_t part, uint32_t column, Error *err) {
    locate_error(source, part, column, err);
    return false;
}

static bool chunk_zones(const void *context, uint32_t part, uint32_t column, Arena *arena,
                        Zones *out, Error *err) {
    const Source *source = context;
    const ParquetColumn *stored = indexed_column(source, column);
    return !stored ||
           page_index_zones(source->file, source->footer, group_of(source, part), stored, arena,
                            out, err) ||
           fail_at(source, part, column, err);
}

static bool chunk_lacks(const void *context, uint32_t part, uint32_t column, const Value *values,
                        uint32_t count, Arena *scratch, bool *out, Error *err) {
    const Source *source = context;
    const ParquetColumn *stored = indexed_column(source, column);
    return !stored ||
           parquet_bloom_lacks(source->file, group_of(source, part), stored, values, count, scratch,
                               out, err) ||
           fail_at(source, part, column, err);
}

static bool chunk_dictionary(const void *context, uint32_t part, uint32_t column, Arena *arena,
                             Vector *out, Error *err) {
    const Source *source = context;
    const ParquetColumn *stored = indexed_column(source, column);
    return !stored ||
           parquet_chunk_dictionary(source->file, source->footer, group_of(source, part), stored,
                                    arena, out, err) ||
           fail_at(source, part, column, err);
}

// A nested column's reader skips no pages.
static uint64_t decoded_bytes(const void *context) {
    const Reader *reader = context;
    if (reader->flat) return parquet_chunk_decoded_bytes(reader->flat);
    ChunkOutline outline;
    chunk_outline(reader->source, reader->part, reader->column, &outline);
    return outline.stored_bytes;
}

static bool chunk_reads(const void *context, uint32_t part, uint32_t column, const ChunkNeed *need,
                        ReadList *out, Error *err) {
    const Source *source = context;
    return parquet_chunk_reads(source->file, source->footer, group_of(source, part),
                               column_of(source, column), need, out, err) ||
           fail_at(source, part, column, err);
}

static const ColumnarOps parquet_ops = {.part_rows = part_rows,
                                        .chunk_stats = chunk_stats,
                                        .chunk_key = chunk_key,
                                        .open_chunk = open_chunk,
                                        .read_chunk = read_chunk,
                                        .locate_error = locate_error,
                                        .chunk_outline = chunk_outline,
                                        .chunk_zones = chunk_zones,
                                        .chunk_lacks = chunk_lacks,
                                        .chunk_dictionary = chunk_dictionary,
                                        .skip_rows = skip_rows,
                                        .keep_text = keep_text,
                                        .decoded_bytes = decoded_bytes,
                                        .chunk_reads = chunk_reads};

static bool describe_file(Source *source, Arena *arena, FileSource *out, Error *err) {
    const Footer *footer = source->footer;
    ColumnarSource *columnar = &source->columnar;
    *columnar =
        (ColumnarSource){.ops = &parquet_ops,
                         .source = source,
                         .label = file_path(source->file),
                         .columns = footer->schema.table_columns,
                         .column_count = footer->schema.column_count + footer->schema.hidden_count};
    TRY(source->groups = arena_array(arena, footer->group_count, sizeof *source->groups, err));
    for (uint32_t i = 0; i < footer->group_count; i++)
        if (footer->groups[i].rows > 0) source->groups[columnar->part_count++] = i;
    *out = (FileSource){
        .columns = columnar->columns, .column_count = columnar->column_count, .columnar = columnar};
    return true;
}

static bool open_files(const ReadRequest *request, Arena *arena, FileSource *out, Error *err) {
    SchemaOptions options = {0};
    TRY(option_bool(request->options, "binary_as_string", &options.binary_as_string));
    TRY(option_bool(request->options, "wide_decimals_as_double", &options.wide_decimals_as_double));
    TRY(options_check_used(request->options, parquet_reader.function));
    FetchedFooter *footers;
    TRY(footers_fetch(request, options, arena, &footers, err));
    Source *sources = arena_array(arena, request->file_count, sizeof *sources, err);
    TRY(sources);
    for (uint32_t i = 0; i < request->file_count; i++) {
        static const Footer empty;
        const Footer *footer = footers[i].failure ? &empty : footers[i].footer;
        sources[i] = (Source){.file = request->files[i], .footer = footer, .options = options};
        TRY(describe_file(&sources[i], arena, &out[i], err));
        out[i].failure = footers[i].failure;
    }
    return true;
}

const ParquetColumn *parquet_column(const FileSource *file, uint32_t column) {
    return column_of(file->columnar->source, column);
}

int32_t parquet_field_id(const FileSource *file, uint32_t column) {
    return column_of(file->columnar->source, column)->field_id;
}

const FileReader parquet_reader = {
    .function = "read_parquet", .open = open_files, .plans_reads = true};
