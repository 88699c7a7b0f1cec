// The character encodings of text files: telling which one a file has, and converting it to UTF-8.
#pragma once

#include "base/buffer.h"

typedef enum TextEncoding {
    ENCODING_AUTO,
    ENCODING_UTF8,
    ENCODING_WINDOWS_1252,
    ENCODING_LATIN1,
    ENCODING_UTF16, // In the byte order that the file shows.
    ENCODING_UTF16_LE,
    ENCODING_UTF16_BE,
} TextEncoding;

// What a file's first bytes and the encoding that was asked for come to; never ENCODING_UTF16.
// `*mark_bytes` is the length of the byte order mark.
TextEncoding encoding_from_start(const char *start, size_t length, TextEncoding asked,
                                 size_t *mark_bytes);

// Evidence on a text's encoding. A late byte can decide it, so all the text has to be counted.
typedef struct EncodingCensus {
    uint64_t sequences;   // Well-formed UTF-8 of several bytes.
    uint64_t strays;      // Bytes that are not UTF-8.
    uint64_t foreign;     // Strays that Western text would hardly have.
    uint64_t first_stray; // Its offset, if there is one.
} EncodingCensus;

// `text` lies at `offset` and must not split a character: a run of whole lines will do.
void encoding_count(EncodingCensus *census, const char *text, size_t length, uint64_t offset);
void encoding_merge(EncodingCensus *into, const EncodingCensus *other);

// Gives `declared`, or for ENCODING_AUTO either UTF-8 or Windows-1252. Damaged UTF-8 and other
// encodings fail with 22021 and a hint; the caller adds the file and the place of `first_stray`.
MUST_USE bool encoding_decide(const EncodingCensus *census, TextEncoding declared,
                              TextEncoding *out, Error *err);

enum { ENCODING_MAX_GROWTH = 3 };

// Converts Windows-1252 or Latin-1. `out` has room for ENCODING_MAX_GROWTH times `length`. Returns
// how many bytes it wrote.
size_t encoding_widen(TextEncoding encoding, const char *text, size_t length, char *out);

static inline bool encoding_is_narrow(TextEncoding encoding) {
    return encoding == ENCODING_LATIN1 || encoding == ENCODING_WINDOWS_1252;
}

// The reverse, in place, for the text from `start` on. Fails with 22P05 at a character that the
// encoding lacks.
MUST_USE bool encoding_narrow(TextEncoding encoding, Buffer *text, size_t start, Error *err);

// Converts as many whole characters as fit `capacity`, and says how many bytes that took and made.
// Fails with 22021 at a surrogate that has no partner.
MUST_USE bool encoding_from_utf16(TextEncoding encoding, const char *text, size_t length, char *out,
                                  size_t capacity, size_t *taken, size_t *made, Error *err);
