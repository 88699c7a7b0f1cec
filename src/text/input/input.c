// Works out how a text file is stored, and reads it directly or through a stream.
#include "text/input/input.h"

#include <inttypes.h>
#include <pthread.h>

#include "base/cancel.h"
#include "base/utf8.h"
#include "table/table.h"
#include "text/input/stream.h"

enum { START_BYTES = 1024, USUAL_COMPRESSION_RATIO = 5 };

struct Input {
    File *file;
    InputOptions options;
    Workers workers;
    Arena *arena; // Its own, because any thread may be the first to open it.

    pthread_mutex_t lock;
    size_t holders;
    bool has_format;
    StreamFormat format;
    Stream *stream; // NULL for a plain file.
};

bool input_option_encoding(FileOptions *options, TextEncoding *out) {
    static const char *const encodings[] = {
        "auto",   "utf-8",      "utf8",   "windows-1252", "cp1252",   "win1252",  "latin-1",
        "latin1", "iso-8859-1", "utf-16", "utf16",        "utf-16le", "utf-16be", NULL};
    static const TextEncoding encoding_of[] = {
        ENCODING_AUTO,         ENCODING_UTF8,         ENCODING_UTF8,   ENCODING_WINDOWS_1252,
        ENCODING_WINDOWS_1252, ENCODING_WINDOWS_1252, ENCODING_LATIN1, ENCODING_LATIN1,
        ENCODING_LATIN1,       ENCODING_UTF16,        ENCODING_UTF16,  ENCODING_UTF16_LE,
        ENCODING_UTF16_BE};
    int encoding = 0;
    TRY(option_choice(options, "encoding", encodings, &encoding));
    *out = encoding_of[encoding];
    return true;
}

bool input_options(FileOptions *options, InputOptions *out) {
    static const char *const compressions[] = {"auto",         "none",        "gzip", "zstd",
                                               "uncompressed", "auto_detect", NULL};
    static const Compression compression_of[] = {COMPRESSION_AUTO, COMPRESSION_NONE,
                                                 COMPRESSION_GZIP, COMPRESSION_ZSTD,
                                                 COMPRESSION_NONE, COMPRESSION_AUTO};
    int compression = 0;
    TRY(option_choice(options, "compression", compressions, &compression));
    out->compression = compression_of[compression];
    return input_option_encoding(options, &out->encoding);
}

Input *input_create(File *file, InputOptions options, const Workers *workers, Arena *arena,
                    Error *err) {
    Input *input = arena_alloc(arena, sizeof *input, err);
    if (!input) return NULL;
    *input = (Input){.file = file,
                     .options = options,
                     .workers = *workers,
                     .arena = arena_child(arena, NULL, err),
                     .lock = PTHREAD_MUTEX_INITIALIZER};
    return input->arena ? input : NULL;
}

static bool decompress_start(Input *input, char start[START_BYTES], size_t *length, Error *err) {
    Decompressor *decompressor =
        decompressor_create(input->file, input->format.compression, input->arena, err);
    bool is_read = decompressor && decompressor_read(decompressor, start, START_BYTES, length, err);
    arena_release(input->arena);
    return is_read;
}

static bool find_format(Input *input, Error *err) {
    StreamFormat *format = &input->format;
    char start[START_BYTES];
    size_t length = MIN(sizeof start, file_size(input->file));
    TRY(file_read(input->file, 0, length, start, err));
    format->compression = input->options.compression;
    if (format->compression == COMPRESSION_AUTO &&
        !compression_detect(start, length, &format->compression, err)) {
        error_context(err, "file \"%s\"", file_path(input->file));
        return false;
    }
    if (format->compression != COMPRESSION_NONE) TRY(decompress_start(input, start, &length, err));
    format->encoding =
        encoding_from_start(start, length, input->options.encoding, &format->mark_bytes);

    if (format->compression != COMPRESSION_NONE || format->encoding > ENCODING_UTF16) {
        size_t window_bytes = 2 * INPUT_PIECE_BYTES * input->workers.count + INPUT_PIECE_BYTES;
        TRY(input->stream = stream_create(input->file, *format, window_bytes,
                                          input->workers.cancelled, input->arena, err));
    }
    input->has_format = true;
    return true;
}

static void drop_holder(void *context) {
    Input *input = context;
    pthread_mutex_lock(&input->lock);
    if (--input->holders == 0 && input->stream && stream_is_spent(input->stream))
        stream_rewind(input->stream);
    pthread_mutex_unlock(&input->lock);
}

bool input_open(Input *input, Arena *holder, Error *err) {
    TRY(file_open(input->file, holder, err));
    pthread_mutex_lock(&input->lock);
    bool is_open = input->has_format || find_format(input, err);
    input->holders += is_open;
    pthread_mutex_unlock(&input->lock);
    return is_open && arena_defer(holder, drop_holder, input, err);
}

bool input_read(Input *input, uint64_t offset, size_t bytes, char *out, size_t *length,
                Error *err) {
    if (!input->stream) {
        uint64_t size = input_size(input);
        *length = offset < size ? MIN(bytes, size - offset) : 0;
        return *length == 0 ||
               file_read(input->file, offset + input->format.mark_bytes, *length, out, err);
    }
    pthread_mutex_lock(&input->lock);
    bool is_read = stream_read(input->stream, offset, bytes, out, length, err);
    pthread_mutex_unlock(&input->lock);
    return is_read;
}

bool input_is_stream(const Input *input) {
    return input->stream != NULL;
}

uint64_t input_size(Input *input) {
    uint64_t stored = file_size(input->file), size;
    if (!input->stream) return stored - input->format.mark_bytes;
    pthread_mutex_lock(&input->lock);
    bool is_known = stream_size(input->stream, &size);
    pthread_mutex_unlock(&input->lock);
    if (is_known) return size;
    return input->format.compression == COMPRESSION_NONE ? stored / 2
                                                         : stored * USUAL_COMPRESSION_RATIO;
}

TextEncoding input_encoding(const Input *input) {
    return input->format.encoding > ENCODING_UTF16 ? ENCODING_UTF8 : input->format.encoding;
}

bool input_locate(Input *input, uint64_t offset, Arena *scratch, uint64_t *line, uint64_t *column,
                  Error *err) {
    const size_t piece_bytes = 64 * KIB;
    char *text = arena_bytes(scratch, piece_bytes, err);
    TRY(text);
    *line = *column = 1;
    char previous = 0;
    size_t length = 1;
    for (uint64_t at = 0; at < offset && length > 0; at += length) {
        TRY(cancel_check(input->workers.cancelled, err));
        TRY(input_read(input, at, MIN(piece_bytes, offset - at), text, &length, err));
        for (size_t i = 0; i < length; previous = text[i++]) {
            bool is_break = text[i] == '\n' || text[i] == '\r';
            *line += is_break && !(text[i] == '\n' && previous == '\r');
            *column = is_break ? 1 : *column + !utf8_is_continuation(text[i]);
        }
    }
    return true;
}

bool input_fail_at(Input *input, uint64_t offset, Arena *scratch, Error *err) {
    uint64_t line, column;
    TRY(input_locate(input, offset, scratch, &line, &column, err));
    error_context(err, "file \"%s\", line %" PRIu64 ", column %" PRIu64, file_path(input->file),
                  line, column);
    return false;
}

void input_rewind(Input *input) {
    pthread_mutex_lock(&input->lock);
    if (input->stream) stream_rewind(input->stream);
    pthread_mutex_unlock(&input->lock);
}
