#include "text/write/text_writer.h"

#include <libdeflate.h>
#include <strings.h>

#include "io/codec_memory.h"

// Enough for compression to lose next to nothing at the seams, and little enough to stay in cache.
#define PIECE_BYTES (1 * MIB)
enum { GZIP_DEFAULT_LEVEL = 6, GZIP_MAX_LEVEL = 12, ZSTD_DEFAULT_LEVEL = 3, ZSTD_MAX_LEVEL = 22 };

typedef struct TextFile {
    const TextWriter *writer;
    Output *output;
    bool has_pieces;
} TextFile;

// ---- Compression

static size_t compress_gzip(const Buffer *text, int level, char *out, size_t room, Arena *scratch,
                            Error *err) {
    struct libdeflate_compressor *compressor = deflate_compressor_new(level, scratch, err);
    return compressor ? libdeflate_gzip_compress(compressor, text->data, text->length, out, room)
                      : 0;
}

static size_t compress_zstd(const Buffer *text, int level, char *out, size_t room, Arena *scratch,
                            Error *err) {
    ZSTD_CCtx *context = zstd_compressor_new(level, scratch, err);
    if (!context) return 0;
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t bytes = ZSTD_compress2(context, out, room, text->data, text->length);
    return ZSTD_isError(bytes) ? 0 : bytes;
}

// Replaces the text with its compressed form, in `arena`.
static bool compress(const TextWriter *writer, Buffer *text, Arena *scratch, Arena *arena,
                     Error *err) {
    TRY(buffer_text(text, err));
    if (writer->codec == TEXT_PLAIN) return true;
    bool is_gzip = writer->codec == TEXT_GZIP;
    size_t room = is_gzip ? libdeflate_gzip_compress_bound(NULL, text->length)
                          : ZSTD_compressBound(text->length);
    char *compressed = arena_bytes(scratch, room, err);
    Arena *library = arena_child(scratch, NULL, err);
    TRY(compressed && library);
    size_t bytes = (is_gzip ? compress_gzip : compress_zstd)(text, (int)writer->level, compressed,
                                                             room, library, err);
    arena_release(library);
    if (bytes == 0) return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "out of memory for compression");
    *text = (Buffer){.data = arena_copy(arena, compressed, bytes, err), .length = bytes};
    return text->data != NULL;
}

static bool read_codec(TextWriter *writer, const WriteRequest *request) {
    static const char *const names[] = {"none", "gzip", "zstd", "uncompressed", "auto", NULL};
    enum { UNCOMPRESSED = TEXT_ZSTD + 1, AUTO };
    int choice = AUTO;
    TRY(option_choice(request->options, "compression", names, &choice));
    const char *ending = strrchr(request->path, '.');
    if (choice == AUTO && ending && strcasecmp(ending, ".gz") == 0) choice = TEXT_GZIP;
    if (choice == AUTO && ending && strcasecmp(ending, ".zst") == 0) choice = TEXT_ZSTD;
    writer->codec = choice >= UNCOMPRESSED ? TEXT_PLAIN : (TextCodec)choice;
    bool is_gzip = writer->codec == TEXT_GZIP;
    writer->level = is_gzip ? GZIP_DEFAULT_LEVEL : ZSTD_DEFAULT_LEVEL;
    return option_integer(request->options, "compression_level", 1,
                          is_gzip ? GZIP_MAX_LEVEL : ZSTD_MAX_LEVEL, &writer->level);
}

const char *text_writer_ending(const void *writer) {
    static const char *const endings[] = {"", ".gz", ".zst"};
    return endings[((const TextWriter *)writer)->codec];
}

// ---- Date formats

static bool read_time_format(FileOptions *options, const char *names, Arena *arena,
                             TimeFormat *out) {
    const char *text = NULL;
    TRY(option_text(options, names, &text));
    return !text || time_format_from_specifiers(cursor_over(text), arena, out, options->err);
}

static TimeFields fields_of(Type type, int64_t value, const TimeZone *session_zone) {
    bool has_zone = type.id == TYPE_TIMESTAMPTZ;
    if (type.id != TYPE_DATE)
        return time_fields_of(value, has_zone, has_zone ? session_zone : NULL);
    int32_t days = (int32_t)value; // It may lie beyond the last timestamp.
    return (TimeFields){
        .date = calendar_from_days(days), .days = days, .state = time_zone_state(NULL, 0)};
}

// Turns a column of dates or timestamps into text.
static bool format_column(const TimeFormat *format, const TimeZone *zone, Arena *scratch,
                          Vector *column, Error *err) {
    Type type = column->type;
    String *texts = arena_array(scratch, column->value_count, sizeof *texts, err);
    char *room = arena_buffer(scratch, column->value_count, format->max_bytes, err);
    TRY(texts && room);
    for (uint32_t i = 0; i < column->value_count; i++) {
        if (!validity_get(column->validity, i)) continue;
        int64_t value = (int64_t)storage_load_integer(type_storage(type), column->values, i);
        if (type.id == TYPE_DATE ? date_is_finite((int32_t)value) : timestamp_is_finite(value)) {
            TimeFields fields = fields_of(type, value, zone);
            char *end = time_format_write(format, &fields, room);
            texts[i] = string_make(room, (size_t)(end - room));
            room = end;
        } else {
            const char *word = value < 0 ? "-infinity" : "infinity";
            texts[i] = string_make(word, strlen(word));
        }
    }
    column->type = type_of(TYPE_TEXT);
    column->values = texts;
    return true;
}

static bool format_times(const TextWriter *writer, const Batch *batch, Arena *scratch, Batch *out,
                         Error *err) {
    TRY(batch_alloc(batch->column_count, batch->row_count, scratch, out, err));
    for (uint32_t i = 0; i < batch->column_count; i++) {
        Vector *column = &out->columns[i];
        *column = batch->columns[i];
        bool is_date = column->type.id == TYPE_DATE;
        const TimeFormat *format = is_date ? &writer->date_format : &writer->timestamp_format;
        if (format->count > 0 && (is_date || type_is_timestamp(column->type)))
            TRY(format_column(format, writer->zone, scratch, column, err));
    }
    return true;
}

// ---- Pieces and files

bool text_writer_prepare(TextWriter *writer, const WriteRequest *request, Arena *arena,
                         PieceSize *size, Error *err) {
    FileOptions *options = request->options;
    *size = (PieceSize){.rows = UINT64_MAX, .bytes = PIECE_BYTES};
    writer->zone = request->style.zone;
    TRY(read_codec(writer, request));
    TRY(read_time_format(options, "dateformat date_format", arena, &writer->date_format));
    TRY(read_time_format(options, "timestampformat timestamp_format", arena,
                         &writer->timestamp_format));
    Buffer *texts[] = {&writer->opening, &writer->between_pieces, &writer->closing};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        TRY(buffer_check(texts[i], err));
        if (texts[i]->length > 0) TRY(compress(writer, texts[i], arena, arena, err));
    }
    writer->nothing = buffer_new(arena);
    return compress(writer, &writer->nothing, arena, arena, err);
}

bool text_writer_is_plain(const FileWriter *format, const void *writer) {
    return format->encode == text_writer_encode &&
           ((const TextWriter *)writer)->codec == TEXT_PLAIN;
}

bool text_writer_write(const TextWriter *writer, const Batch *batch, bool is_first, Arena *scratch,
                       TextRows out, Error *err) {
    Batch formatted;
    return format_times(writer, batch, scratch, &formatted, err) &&
           writer->write_rows(writer, &formatted, is_first, scratch, out, err);
}

bool text_writer_encode(const void *context, const Batch *batches, uint32_t count, Arena *scratch,
                        Arena *arena, void **piece, Error *err) {
    const TextWriter *writer = context;
    Buffer *text = *piece = arena_alloc(arena, sizeof *text, err);
    Arena *batch_scratch = arena_child(scratch, NULL, err);
    TRY(text && batch_scratch);
    *text = buffer_new(writer->codec == TEXT_PLAIN ? arena : scratch);
    // A buffer that has to double holds three times its text, so the guess is generous.
    enum { EXTRA_CELL_BYTES = 6 };
    size_t guess = 0;
    for (const Batch *batch = batches; batch < batches + count; batch++)
        guess +=
            batch_bytes(batch) + (size_t)batch->row_count * batch->column_count * EXTRA_CELL_BYTES;
    (void)buffer_room(text, guess);

    for (uint32_t i = 0; i < count; i++) {
        arena_reset(batch_scratch);
        TRY(text_writer_write(writer, &batches[i], i == 0, batch_scratch, (TextRows){.text = text},
                              err));
    }
    return compress(writer, text, scratch, arena, err);
}

static bool write_text(const TextFile *file, const Buffer *text, Error *err) {
    return output_write(file->output, text->data, text->length, err);
}

bool text_writer_begin(const void *writer, Output *output, Arena *arena, void **out, Error *err) {
    TextFile *file = *out = arena_alloc(arena, sizeof *file, err);
    TRY(file);
    *file = (TextFile){.writer = writer, .output = output};
    return write_text(file, &file->writer->opening, err);
}

bool text_writer_append(void *context, const void *piece, Error *err) {
    TextFile *file = context;
    if (file->has_pieces) TRY(write_text(file, &file->writer->between_pieces, err));
    file->has_pieces = true;
    return write_text(file, piece, err);
}

bool text_writer_end(void *context, Error *err) {
    const TextFile *file = context;
    TRY(write_text(file, &file->writer->closing, err));
    return output_size(file->output) > 0 || write_text(file, &file->writer->nothing, err);
}
