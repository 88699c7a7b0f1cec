// Presents the parts of many columnar files as one source. A chunk that a file holds in the table's
// type passes through untouched; the others are widened or made up.
#include "table/files/columnar_files.h"

#include "base/hash.h"
#include "table/files/deleted_keys.h"
#include "table/files/widen.h"

// What a cache key names when no format has made it.
enum { KEY_MADE_UP = 0x46494C45 };

// One column of one part.
typedef struct Chunk {
    const FilePart *part;
    Type type;
    Feed feed;
    const ColumnarOps *ops; // Those of the file's own source.
    const void *source;
} Chunk;

static Chunk chunk_at(const FilesSource *source, uint32_t part_number, uint32_t column) {
    const FilePart *part = &source->parts.items[part_number];
    const ColumnarSource *own = part->file->source.columnar;
    return (Chunk){.part = part,
                   .type = source->set->columns.items[column].type,
                   .feed = file_set_feed(source->set, part->file, column),
                   .ops = own->ops,
                   .source = own->source};
}

// Whether the file's values are the table's, though perhaps under another type's name.
static bool is_unchanged(const Chunk *chunk) {
    if (chunk->feed.kind != FEED_WIDENED) return chunk->feed.kind == FEED_STORED;
    Type stored = chunk->part->file->source.columns[chunk->feed.position].type;
    return stored.id == TYPE_TEXT && chunk->type.id == TYPE_VARCHAR;
}

static uint64_t first_row_number(const Chunk *chunk) {
    return chunk->feed.constant.as.u64 + chunk->part->first_row;
}

static uint64_t part_rows(const void *context, uint32_t part) {
    const FilesSource *source = context;
    return source->parts.items[part].rows;
}

static void locate_error(const void *context, uint32_t part, uint32_t column, Error *err) {
    const FilesSource *source = context;
    Chunk chunk = chunk_at(source, part, column);
    if (feed_is_read(chunk.feed))
        chunk.ops->locate_error(chunk.source, chunk.part->number, chunk.feed.position, err);
    else
        file_set_locate_error(source->set, chunk.part->file, column, err);
}

static void chunk_outline(const void *context, uint32_t part, uint32_t column, ChunkOutline *out) {
    Chunk chunk = chunk_at(context, part, column);
    if (feed_is_read(chunk.feed) && chunk.ops->chunk_outline)
        chunk.ops->chunk_outline(chunk.source, chunk.part->number, chunk.feed.position, out);
}

// ---- Statistics

// Where widening keeps the order of values, a bound that converts is still a bound.
static bool widen_bound(Value *bound, Type to, Arena *scratch) {
    bool orders_otherwise =
        to.id == TYPE_CHAR || to.id == TYPE_INTERVAL || to.id == TYPE_OPAQUE || type_is_json(to);
    if (type_is_nested(to) || orders_otherwise || widens_to_text(bound->type, to)) return false;
    Vector vector = vector_constant(bound);
    Error ignored;
    TRY(widen_vector(&vector, to, scratch, &vector, &ignored));
    *bound = vector_get(&vector, 0);
    return true;
}

static void widen_stats(ChunkStats *stats, Type to, Arena *scratch) {
    if (stats->may_have_nans && !type_is_float(to)) { // They become ordinary text.
        stats->may_have_values = true;
        stats->may_have_nans = false;
    }
    stats->is_tight &= !type_is_float(to);
    stats->has_min = stats->has_min && widen_bound(&stats->min, to, scratch);
    stats->has_max = stats->has_max && widen_bound(&stats->max, to, scratch);
}

static ChunkStats stats_of_range(Value min, Value max) {
    if (min.is_null) return (ChunkStats){.may_have_nulls = true};
    // A float may be NaN, which no bound describes.
    if (type_is_float(min.type) || type_is_nested(min.type) || type_is_json(min.type) ||
        min.type.id == TYPE_CHAR)
        return (ChunkStats){.may_have_values = true, .may_have_nans = type_is_float(min.type)};
    return (ChunkStats){.may_have_values = true,
                        .has_min = true,
                        .has_max = true,
                        .is_tight = true,
                        .min = min,
                        .max = max};
}

static void chunk_stats(const void *context, uint32_t part, uint32_t column, ChunkStats *out) {
    const FilesSource *source = context;
    Chunk chunk = chunk_at(source, part, column);
    const FilePart *at = chunk.part;
    if (feed_is_read(chunk.feed))
        chunk.ops->chunk_stats(chunk.source, at->number, chunk.feed.position, out);
    switch (chunk.feed.kind) {
    case FEED_STORED: break;
    case FEED_WIDENED: {
        Arena scratch;
        arena_init(&scratch, source->set->account);
        widen_stats(out, chunk.type, &scratch);
        arena_release(&scratch);
        break;
    }
    case FEED_CONSTANT: *out = stats_of_range(chunk.feed.constant, chunk.feed.constant); break;
    case FEED_ROW_NUMBER:
        *out = stats_of_range(value_integer(chunk.type, first_row_number(&chunk)),
                              value_integer(chunk.type, first_row_number(&chunk) + at->rows - 1));
        break;
    case FEED_UNREADABLE:
        *out = (ChunkStats){.may_have_nulls = true,
                            .may_have_values = true,
                            .may_have_nans = type_is_float(chunk.type)};
    }
}

static bool chunk_zones(const void *context, uint32_t part, uint32_t column, Arena *arena,
                        Zones *out, Error *err) {
    Chunk chunk = chunk_at(context, part, column);
    if (!feed_is_read(chunk.feed) || !chunk.ops->chunk_zones) return true;
    TRY(chunk.ops->chunk_zones(chunk.source, chunk.part->number, chunk.feed.position, arena, out,
                               err));
    for (uint32_t i = 0; chunk.feed.kind == FEED_WIDENED && i < out->count; i++)
        widen_stats(&out->items[i].stats, chunk.type, arena);
    return true;
}

static bool suits_bloom_filter(const Chunk *chunk) {
    return is_unchanged(chunk) || (chunk->feed.kind == FEED_WIDENED && type_is_number(chunk->type));
}

static bool chunk_lacks(const void *context, uint32_t part, uint32_t column, const Value *values,
                        uint32_t count, Arena *scratch, bool *out, Error *err) {
    Chunk chunk = chunk_at(context, part, column);
    if (!suits_bloom_filter(&chunk) || !chunk.ops->chunk_lacks) return true;
    return chunk.ops->chunk_lacks(chunk.source, chunk.part->number, chunk.feed.position, values,
                                  count, scratch, out, err);
}

static bool chunk_dictionary(const void *context, uint32_t part, uint32_t column, Arena *arena,
                             Vector *out, Error *err) {
    Chunk chunk = chunk_at(context, part, column);
    if (!is_unchanged(&chunk) || !chunk.ops->chunk_dictionary) return true;
    TRY(chunk.ops->chunk_dictionary(chunk.source, chunk.part->number, chunk.feed.position, arena,
                                    out, err));
    if (out->values) out->type = chunk.type;
    return true;
}

static bool chunk_reads(const void *context, uint32_t part, uint32_t column, const ChunkNeed *need,
                        struct ReadList *out, Error *err) {
    Chunk chunk = chunk_at(context, part, column);
    if (!feed_is_read(chunk.feed) || !chunk.ops->chunk_reads) return true;
    if (need->kind == NEED_BLOOM && !suits_bloom_filter(&chunk)) return true;
    return chunk.ops->chunk_reads(chunk.source, chunk.part->number, chunk.feed.position, need, out,
                                  err);
}

// ---- Cache keys

static uint64_t hash_type(Type type, uint64_t seed) {
    uint64_t shape = (uint64_t)type.child_count << 32 | (uint64_t)type.id << 16 |
                     (uint64_t)type.precision << 8 | type.scale;
    uint64_t hash = hash_word(hash_word(seed) ^ shape);
    for (uint32_t i = 0; i < type.child_count; i++) {
        const Field *child = &type.children[i];
        if (type.id == TYPE_STRUCT) hash = hash_bytes(child->name, strlen(child->name), hash);
        hash = hash_type(child->type, hash);
    }
    return hash;
}

static uint64_t hash_value(const Value *value) {
    if (value->is_null) return 0;
    if (type_storage(value->type) == STORAGE_STRING)
        return hash_bytes(string_text(&value->as.string), value->as.string.length,
                          hash_process_seed);
    return hash_bytes(&value->as, type_width(value->type), hash_process_seed);
}

static uint64_t hash_members(Type type, const MemberSource *members, uint64_t hash) {
    for (uint32_t i = 0; members && i < type.child_count; i++) {
        hash = hash_word(hash_word(hash) ^ members[i].place);
        if (members[i].fill) hash = hash_word(hash ^ hash_value(members[i].fill));
        hash = hash_members(type.children[i].type, members[i].members, hash);
    }
    return hash;
}

static ChunkKey chunk_key(const void *context, uint32_t part, uint32_t column) {
    Chunk chunk = chunk_at(context, part, column);
    ChunkKey key;
    if (feed_is_read(chunk.feed)) {
        key = chunk.ops->chunk_key(chunk.source, chunk.part->number, chunk.feed.position);
        if (chunk.feed.kind == FEED_WIDENED)
            key.words[2] =
                hash_members(chunk.type, chunk.feed.members, hash_type(chunk.type, key.words[2]));
        return key;
    }
    // These follow from a value and a number of rows, so files share them.
    bool is_constant = chunk.feed.kind == FEED_CONSTANT;
    return (ChunkKey){{KEY_MADE_UP, chunk.feed.kind, hash_type(chunk.type, 0), chunk.part->rows,
                       is_constant ? hash_value(&chunk.feed.constant) : first_row_number(&chunk)}};
}

// ---- Reading

typedef struct Reader {
    const FilesSource *source;
    uint32_t part, column;
    Chunk chunk;
    void *own;         // The format's reader, if the file holds the chunk.
    uint64_t next_row; // Kept only for row numbers.
    Vector dictionary; // Widened once, into `arena`.
    Arena *arena;
} Reader;

static bool open_chunk(const void *context, uint32_t part, uint32_t column, Arena *arena,
                       void **out, Error *err) {
    const FilesSource *source = context;
    Chunk chunk = chunk_at(source, part, column);
    if (chunk.feed.kind == FEED_UNREADABLE)
        return file_set_fail_unreadable(source->set, chunk.part->file, column, err);
    Reader *reader = *out = arena_alloc(arena, sizeof *reader, err);
    TRY(reader);
    *reader =
        (Reader){source, part, column, chunk, .next_row = first_row_number(&chunk), .arena = arena};
    return !feed_is_read(chunk.feed) ||
           chunk.ops->open_chunk(chunk.source, chunk.part->number, chunk.feed.position, arena,
                                 &reader->own, err);
}

static bool widen_rows(Reader *reader, Arena *scratch, Vector *rows, Error *err) {
    Type type = reader->chunk.type;
    const MemberSource *members = reader->chunk.feed.members;
    if (rows->encoding != ENCODING_DICTIONARY)
        return widen_members(rows, type, members, scratch, rows, err);
    if (!reader->dictionary.dictionary_id) {
        TRY(widen_members(rows, type, members, reader->arena, &reader->dictionary, err));
        reader->dictionary.dictionary_id = vector_new_dictionary_id();
    }
    reader->dictionary.index = rows->index;
    *rows = reader->dictionary;
    return true;
}

static bool number_rows(Reader *reader, uint32_t rows, Arena *scratch, Vector *out, Error *err) {
    TRY(vector_alloc(reader->chunk.type, rows, scratch, out, err));
    uint64_t *numbers = out->values;
    for (uint32_t row = 0; row < rows; row++)
        numbers[row] = reader->next_row + row;
    reader->next_row += rows;
    return true;
}

static bool read_chunk(void *context, uint32_t rows, Arena *scratch, Vector *out, Error *err) {
    Reader *reader = context;
    const Chunk *chunk = &reader->chunk;
    if (chunk->feed.kind == FEED_ROW_NUMBER) return number_rows(reader, rows, scratch, out, err);
    if (chunk->feed.kind == FEED_CONSTANT) {
        *out = vector_constant(&chunk->feed.constant);
        return true;
    }
    TRY(chunk->ops->read_chunk(reader->own, rows, scratch, out, err));
    if (chunk->feed.kind == FEED_STORED || widen_rows(reader, scratch, out, err)) return true;
    locate_error(reader->source, reader->part, reader->column, err);
    return false;
}

static bool skip_rows(void *context, uint64_t rows, uint64_t *out, Error *err) {
    Reader *reader = context;
    const ColumnarOps *ops = reader->chunk.ops;
    if (feed_is_read(reader->chunk.feed))
        return !ops->skip_rows || ops->skip_rows(reader->own, rows, out, err);
    reader->next_row += rows;
    *out = rows;
    return true;
}

static bool keep_text(void *context, Arena *arena) {
    const Reader *reader = context;
    const Chunk *chunk = &reader->chunk;
    return is_unchanged(chunk) && chunk->ops->keep_text &&
           chunk->ops->keep_text(reader->own, arena);
}

static uint64_t decoded_bytes(const void *context) {
    const Reader *reader = context;
    const Chunk *chunk = &reader->chunk;
    bool can_tell = feed_is_read(chunk->feed) && chunk->ops->decoded_bytes;
    return can_tell ? chunk->ops->decoded_bytes(reader->own) : 0;
}

// ---- Deleted rows

static uint64_t count_deleted(const void *context, uint32_t number) {
    const FilesSource *source = context;
    const FilePart *part = &source->parts.items[number];
    const DeletedKeys *keys = part->file->deleted_keys;
    return keys && deleted_keys_may_match(keys, &source->columnar, number) ? ROWS_UNKNOWN
                                                                           : part->deleted_rows;
}

static bool mark_deleted(const void *context, uint32_t number, const ScanRequest *request,
                         Arena *scratch, uint64_t *bitmap, Error *err) {
    const FilesSource *source = context;
    const FilePart *part = &source->parts.items[number];
    const TableFile *file = part->file;
    if (part->deleted_rows > 0) bitmap_copy(file->deleted, part->first_row, part->rows, bitmap);
    return deleted_keys_mark(file->deleted_keys, &source->columnar, number, request, scratch,
                             bitmap, err);
}

static bool deletion_reads(const void *context, uint32_t number, ColumnCache *cache,
                           struct ReadList *out, Error *err) {
    const FilesSource *source = context;
    const DeletedKeys *keys = source->parts.items[number].file->deleted_keys;
    return deleted_keys_reads(keys, &source->columnar, number, cache, out, err);
}

// ---- The source

static const ColumnarOps files_ops = {.part_rows = part_rows,
                                      .chunk_stats = chunk_stats,
                                      .chunk_key = chunk_key,
                                      .open_chunk = open_chunk,
                                      .read_chunk = read_chunk,
                                      .locate_error = locate_error,
                                      .count_deleted = count_deleted,
                                      .mark_deleted = mark_deleted,
                                      .deletion_reads = deletion_reads,
                                      .chunk_outline = chunk_outline,
                                      .chunk_zones = chunk_zones,
                                      .chunk_lacks = chunk_lacks,
                                      .chunk_dictionary = chunk_dictionary,
                                      .skip_rows = skip_rows,
                                      .keep_text = keep_text,
                                      .decoded_bytes = decoded_bytes,
                                      .chunk_reads = chunk_reads};

// Leaves out those that have no rows.
static bool add_parts(FilesSource *source, const TableFile *file, Arena *arena, Error *err) {
    const ColumnarSource *own = file->source.columnar;
    for (FilePart part = {.file = file}; part.number < own->part_count; part.number++) {
        part.rows = own->ops->part_rows(own->source, part.number);
        if (file->deleted) {
            const uint64_t *words = file->deleted + part.first_row / 64;
            size_t before = part.first_row % 64;
            part.deleted_rows =
                bitmap_count(words, before + part.rows) - bitmap_count(words, before);
        }
        if (part.rows > 0) TRY(ARRAY_PUSH(arena, &source->parts, part, err));
        part.first_row += part.rows;
    }
    return true;
}

// A whole table has also read the footers of its files without rows.
static bool list_remote_files(FilesSource *source, Arena *arena, Error *err) {
    uint32_t count = source->part_ids ? source->parts.count : source->set->file_count;
    const TableFile *previous = NULL;
    for (uint32_t i = 0; i < count; i++) {
        const TableFile *file =
            source->part_ids ? source->parts.items[i].file : &source->set->files[i];
        if (file != previous && file_is_remote(file->file))
            TRY(ARRAY_PUSH(arena, &source->columnar.remote_files, file->file, err));
        previous = file;
    }
    return true;
}

bool files_source_table(FilesSource *source, Arena *arena, const Table **out, Error *err) {
    const FileSet *set = source->set;
    source->columnar = (ColumnarSource){.ops = &files_ops,
                                        .source = source,
                                        .label = set->label,
                                        .columns = set->columns.items,
                                        .column_count = set->columns.count,
                                        .part_count = source->parts.count,
                                        .part_ids = source->part_ids};
    TRY(list_remote_files(source, arena, err) &&
        columnar_table(&source->columnar, arena, out, err));
    ((Table *)*out)->travel = set->travel;
    return true;
}

bool file_set_columnar_table(const FileSet *set, Arena *arena, const Table **out, Error *err) {
    FilesSource *source = arena_alloc(arena, sizeof *source, err);
    TRY(source);
    source->set = set;
    for (uint32_t i = 0; i < set->file_count; i++)
        TRY(add_parts(source, &set->files[i], arena, err));
    return files_source_table(source, arena, out, err);
}
