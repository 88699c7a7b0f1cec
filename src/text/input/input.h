// The text of a file, read by offset in bounded memory. Offsets count the bytes that are left once
// gzip or zstd is undone, UTF-16 has become UTF-8 and a byte order mark is dropped. Whether those
// bytes are UTF-8 or a single-byte encoding does not move a delimiter, so that is left to the
// parser, with text/input/encoding.h.
//
// A compressed or UTF-16 file is a stream: one decoder runs through it, and its last few megabytes
// are kept. So workers that take pieces in order, each with one call, still parse side by side.
// Reading further back is right but slow, because the decoder starts again.
// Ownership: the arena given to input_create. Threads: any.
#pragma once

#include "io/file.h"
#include "sched/parallel.h"
#include "table/file_options.h"
#include "text/input/decompress.h"
#include "text/input/encoding.h"

// Pieces of up to this size suit a stream.
#define INPUT_PIECE_BYTES (2 * MIB)

typedef struct Input Input;

// Zeroed options work everything out from the file's first bytes.
typedef struct InputOptions {
    Compression compression;
    TextEncoding encoding;
} InputOptions;

// Asks for `compression` and `encoding`.
MUST_USE bool input_options(FileOptions *options, InputOptions *out);
MUST_USE bool input_option_encoding(FileOptions *options, TextEncoding *out);

// Reads nothing yet. `workers` says how many will read at once, and when to give up.
MUST_USE Input *input_create(File *file, InputOptions options, const Workers *workers, Arena *arena,
                             Error *err);

// Keeps the input open until `holder` is released. The calls below need an open input.
MUST_USE bool input_open(Input *input, Arena *holder, Error *err);

// Gives fewer than `bytes` only at the end of the text, and none beyond it. A stream that is
// damaged or cut short is an error, which names the file.
MUST_USE bool input_read(Input *input, uint64_t offset, size_t bytes, char *out, size_t *length,
                         Error *err);

bool input_is_stream(const Input *input);

// The length of the text. For a stream it is a guess until a read has reached the end.
uint64_t input_size(Input *input);

// What the bytes from input_read are: UTF-8, Windows-1252, Latin-1, or ENCODING_AUTO if neither the
// options nor the file say.
TextEncoding input_encoding(const Input *input);

// The line and the character in it, both from 1, of the byte at `offset`. It reads all that comes
// before, so it is for messages.
MUST_USE bool input_locate(Input *input, uint64_t offset, Arena *scratch, uint64_t *line,
                           uint64_t *column, Error *err);

// Puts the file, that line and that character before the error's message. Returns false.
bool input_fail_at(Input *input, uint64_t offset, Arena *scratch, Error *err);

// Frees a stream's decoder and what it has kept; the input need not be open. That happens by itself
// when a stream that has been read to its end is closed.
void input_rewind(Input *input);
