// Stores a query's rows in a Hive folder, with one file for each partition. The executor's pieces
// are large here. A worker splits one by partition, and has the format encode each part. Only the
// file that is being appended to is open or has a buffer, so there may be any number of them.
#include <strings.h>

#include "base/c_string.h"
#include "base/cancel.h"
#include "io/paths.h"
#include "table/write/partition_split.h"
#include "table/write/row_target.h"
#include "vector/text/text_format.h"

// The more rows are split at once, the larger each partition's row groups.
#define SPLIT_BYTES (128 * MIB)
#define NULL_VALUE "__HIVE_DEFAULT_PARTITION__"

typedef ARRAY(uint32_t) Positions;

typedef struct PartitionFile {
    Output *output;
    void *file;
} PartitionFile;

typedef struct PartitionedTarget {
    const FileWriter *format;
    const void *writer;
    PieceSize file_piece_size;
    const Field *columns;
    Positions keys, stored;
    const TimeZone *zone;
    const atomic_bool *cancelled;
    const char *file_name;
    bool is_shared, is_first_writer;

    Arena *arena; // With the rest, for whoever appends.
    OutputFolder *folder;
    KeyNumbers paths;
    ARRAY(PartitionFile) files; // By their paths' numbers.
    uint64_t rows;
} PartitionedTarget;

// The format's pieces, for one of the executor's.
typedef struct Part {
    const char *path;
    void *piece;
} Part;

typedef ARRAY(Part) Parts;

// ---- Paths

static bool is_unreserved(char character) {
    char letter = (char)(character | ('a' - 'A'));
    return (letter >= 'a' && letter <= 'z') || ascii_is_digit(character) ||
           (character && strchr("-_.~", character));
}

// Percent-encodes, so no slash is left. `hides_first` encodes the first byte whatever it is.
static void append_escaped(const char *text, size_t length, bool hides_first, Buffer *out) {
    for (size_t i = 0; i < length; i++) {
        if (is_unreserved(text[i]) && !(i == 0 && hides_first))
            buffer_append_char(out, text[i]);
        else
            buffer_format(out, "%%%02X", (uint8_t)text[i]);
    }
}

static bool append_value(const Value *value, const TimeZone *zone, Buffer *out, Error *err) {
    if (value->is_null || value->type.id == TYPE_BOOL) {
        const char *word = value->as.boolean ? "true" : "false";
        buffer_append_text(out, value->is_null ? NULL_VALUE : word);
        return true;
    }
    Buffer text = buffer_new(out->arena);
    text_format(value->type, &value->as, TEXT_STYLE_IN(zone), &text);
    TRY(buffer_text(&text, err));
    bool looks_null = strcasecmp(text.data, "NULL") == 0 || strcmp(text.data, NULL_VALUE) == 0;
    append_escaped(text.data, text.length, looks_null, out);
    return true;
}

static const char *path_of_row(const PartitionedTarget *target, const Batch *batch, uint32_t row,
                               Arena *scratch, Arena *arena, Error *err) {
    Buffer path = buffer_new(scratch);
    for (uint32_t i = 0; i < target->keys.count; i++) {
        uint32_t column = target->keys.items[i];
        const char *name = target->columns[column].name;
        append_escaped(name, strlen(name), name[0] == '.', &path);
        buffer_append_char(&path, '=');
        Value value = vector_get(&batch->columns[column], row);
        if (!append_value(&value, target->zone, &path, err)) return NULL;
        buffer_append_char(&path, '/');
    }
    buffer_append_text(&path, target->file_name);
    return buffer_check(&path, err) ? arena_text(arena, path.data, path.length, err) : NULL;
}

// ---- Rows

static bool check_cancelled(const PartitionedTarget *target, Error *err) {
    return cancel_check(target->cancelled, err);
}

// Encodes one of the format's pieces from the split's rows, and moves `*first` past them.
static bool encode_part(const PartitionedTarget *target, const PartitionSplit *split,
                        uint32_t *first, uint32_t end, Arena *scratch, Arena *arena, Part *out,
                        Error *err) {
    RowPlace place = split->rows[*first];
    TRY(out->path =
            path_of_row(target, &split->batches[place.batch], place.row, scratch, arena, err));
    end = *first + (uint32_t)MIN(end - *first, target->file_piece_size.rows);
    ARRAY(Batch) batches = {0};
    for (size_t bytes = 0; *first < end && bytes < target->file_piece_size.bytes;) {
        Batch batch;
        TRY(partition_gather(split, *first, MIN(end - *first, BATCH_MAX_ROWS), target->stored.items,
                             target->stored.count, scratch, &batch, err));
        TRY(ARRAY_PUSH(scratch, &batches, batch, err));
        bytes += batch_bytes(&batch);
        *first += batch.row_count;
    }
    return target->format->encode(target->writer, batches.items, batches.count, scratch, arena,
                                  &out->piece, err);
}

static bool encode(void *context, const Batch *batches, uint32_t count, Arena *scratch,
                   Arena *arena, void **piece, Error *err) {
    const PartitionedTarget *target = context;
    Parts *parts = *piece = arena_alloc(arena, sizeof *parts, err);
    Arena *part_scratch = arena_child(scratch, NULL, err);
    PartitionSplit split;
    TRY(parts && part_scratch);
    if (target->keys.count == 0) {
        Part whole = {target->file_name};
        return target->format->encode(target->writer, batches, count, scratch, arena, &whole.piece,
                                      err) &&
               ARRAY_PUSH(arena, parts, whole, err);
    }
    TRY(partition_split(batches, count, target->keys.items, target->keys.count, scratch, &split,
                        err));
    for (uint32_t i = 0; i < split.part_count; i++) {
        for (uint32_t first = split.starts[i]; first < split.starts[i + 1];) {
            Part part;
            arena_reset(part_scratch);
            TRY(check_cancelled(target, err));
            TRY(encode_part(target, &split, &first, split.starts[i + 1], part_scratch, arena, &part,
                            err));
            TRY(ARRAY_PUSH(arena, parts, part, err));
        }
    }
    return true;
}

static bool find_file(PartitionedTarget *target, const char *path, PartitionFile *out, Error *err) {
    uint32_t number;
    TRY(key_number(&target->paths, string_make(path, strlen(path)), target->arena, &number, err));
    if (number < target->files.count) {
        *out = target->files.items[number];
        return true;
    }
    TRY(output_folder_add(target->folder, path, &out->output, err));
    TRY(target->format->begin_file(target->writer, out->output, target->arena, &out->file, err));
    return ARRAY_PUSH(target->arena, &target->files, *out, err);
}

static bool append(void *context, const void *piece, uint64_t rows, Error *err) {
    PartitionedTarget *target = context;
    const Parts *parts = piece;
    target->rows += rows;
    for (uint32_t i = 0; i < parts->count; i++) {
        PartitionFile file;
        TRY(check_cancelled(target, err) && find_file(target, parts->items[i].path, &file, err));
        TRY(target->format->append(file.file, parts->items[i].piece, err));
        TRY(target->keys.count == 0 || output_pause(file.output, err));
    }
    return true;
}

static bool publish(void *context, uint64_t *rows, Error *err) {
    PartitionedTarget *target = context;
    *rows = target->rows;
    PartitionFile empty; // Even without rows, it tells a reader the columns.
    if (target->keys.count == 0 && target->is_first_writer)
        TRY(find_file(target, target->file_name, &empty, err));
    for (uint32_t i = 0; i < target->files.count; i++) {
        PartitionFile file = target->files.items[i];
        TRY(check_cancelled(target, err));
        TRY(target->format->end_file(file.file, err) && output_finish(file.output, err));
    }
    return target->is_shared || output_folder_publish(target->folder, err);
}

// ---- Options

static bool has_position(Positions positions, uint32_t position) {
    for (uint32_t i = 0; i < positions.count; i++)
        if (positions.items[i] == position) return true;
    return false;
}

static bool choose_columns(PartitionedTarget *target, const WriteRequest *request, TextList names,
                           Arena *arena, Error *err) {
    for (uint32_t i = 0; i < names.count; i++) {
        uint32_t column;
        TRY(write_request_find_column(request, "partition_by", names.items[i], &column, err));
        if (has_position(target->keys, column))
            return FAIL(err, SQLSTATE_DUPLICATE_COLUMN,
                        "option \"partition_by\" names column \"%s\" twice", names.items[i]);
        TRY(ARRAY_PUSH(arena, &target->keys, column, err));
    }
    bool stores_keys = false;
    TRY(option_bool(request->options, "write_partition_columns", &stores_keys));
    for (uint32_t column = 0; column < request->column_count; column++)
        if (stores_keys || !has_position(target->keys, column))
            TRY(ARRAY_PUSH(arena, &target->stored, column, err));
    if (target->stored.count > 0) return true;
    error_set(err, 0, SQLSTATE_INVALID_PARAMETER_VALUE,
              "option \"partition_by\" leaves no column to write");
    error_hint(err, "Add a column, or use the option WRITE_PARTITION_COLUMNS.");
    return false;
}

static bool prepare_format(PartitionedTarget *target, WriteRequest request, Arena *arena,
                           Error *err) {
    Field *stored = arena_array(arena, target->stored.count, sizeof *stored, err);
    const struct Origin **origins =
        (const struct Origin **)arena_array(arena, target->stored.count, sizeof(void *), err);
    TRY(stored && origins);
    for (uint32_t i = 0; i < target->stored.count; i++) {
        stored[i] = target->columns[target->stored.items[i]];
        if (request.origins) origins[i] = request.origins[target->stored.items[i]];
    }
    request.origins = origins;
    request.columns = stored;
    request.column_count = target->stored.count;
    return target->format->prepare(&request, arena, &target->writer, &target->file_piece_size, err);
}

// Numbers have one length, so that the files' names are in the order of their rows.
static int digits_of_writers(const Partitioning *partitioning) {
    int digits = 1;
    for (uint32_t last = MAX(partitioning->writer_count, 1) - 1; last >= 10; last /= 10)
        digits++;
    return digits;
}

static bool choose_file_name(PartitionedTarget *target, FileOptions *options,
                             const Partitioning *partitioning, Arena *arena, Error *err) {
    const char *pattern = partitioning->mode == FOLDER_ADD_FILES ? "data_{uuid}" : "data_{i}";
    const char *extension = NULL;
    const char *unique = path_unique_name("", arena, err);
    TRY(unique && option_text(options, "filename_pattern", &pattern));
    TRY(option_text(options, "file_extension", &extension));
    Buffer name = buffer_new(arena);
    if (!strstr(pattern, "{i}") && !strstr(pattern, "{uuid}"))
        TRY(pattern = arena_format(arena, err, "%s{i}", pattern));
    while (*pattern) {
        if (text_take_prefix(&pattern, "{uuid}"))
            buffer_append_text(&name, unique);
        else if (text_take_prefix(&pattern, "{i}"))
            buffer_format(&name, "%0*u", digits_of_writers(partitioning), partitioning->writer);
        else
            buffer_append_char(&name, *pattern++);
    }
    const FileWriter *format = target->format;
    if (extension)
        buffer_format(&name, ".%s", extension + (*extension == '.'));
    else
        buffer_format(&name, "%s%s", format->extension,
                      format->compression_ending ? format->compression_ending(target->writer) : "");
    TRY(target->file_name = buffer_text(&name, err));
    return !strchr(target->file_name, '/') ||
           FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                "the name of a partition's file cannot hold a slash");
}

bool partitioned_target_new(const FileWriter *format, const WriteRequest *request,
                            const Partitioning *partitioning, Arena *arena, RowTarget *out,
                            Error *err) {
    PartitionedTarget *target = arena_alloc(arena, sizeof *target, err);
    TRY(target);
    *target = (PartitionedTarget){.format = format,
                                  .columns = request->columns,
                                  .zone = request->style.zone,
                                  .cancelled = partitioning->cancelled,
                                  .is_shared = partitioning->shared != NULL,
                                  .is_first_writer = partitioning->writer == 0,
                                  .folder = partitioning->shared};
    *out = (RowTarget){.context = target,
                       .size = {UINT32_MAX, SPLIT_BYTES},
                       .encode = encode,
                       .append = append,
                       .publish = publish};
    TRY(choose_columns(target, request, partitioning->columns, arena, err));
    TRY(prepare_format(target, *request, arena, err));
    if (target->keys.count == 0) {
        out->size = target->file_piece_size;
        out->takes_dictionaries = format->takes_dictionaries;
    }
    TRY(choose_file_name(target, request->options, partitioning, arena, err));
    TRY(options_check_used(request->options, "COPY"));
    TRY(target->arena = arena_child(arena, NULL, err));
    return target->is_shared ||
           output_folder_create(partitioning->io, partitioning->folder, partitioning->mode,
                                target->arena, &target->folder, err);
}
