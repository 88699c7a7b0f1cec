// Tells encodings apart, and converts them to UTF-8.
#include "text/input/encoding.h"

#include <utf8proc.h>

#include "base/code_point.h"
#include "base/utf8.h"
#include "kernel/utf8_check.h"

// Windows-1252 differs from Latin-1 in 0x80 to 0x9F. Five of those are unassigned, and stand for
// themselves.
static const uint16_t windows_1252[32] = {
    0x20AC, 0x0081, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
    0x2039, 0x0152, 0x008D, 0x017D, 0x008F, 0x0090, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
    0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0x009D, 0x017E, 0x0178,
};

// Windows-1252 forms UTF-8 by chance only in pairs such as "É»", so more than this is no chance.
enum { STRAYS_FOR_EACH_SEQUENCE = 20 };

static uint32_t from_windows_1252(uint8_t byte) {
    return byte >= 0x80 && byte < 0xA0 ? windows_1252[byte - 0x80] : byte;
}

static bool starts_with(const char *text, size_t length, const char *mark) {
    return length >= strlen(mark) && memcmp(text, mark, strlen(mark)) == 0;
}

// Delimiters and digits are ASCII in any language, so UTF-16 has many zeros, nearly all on one
// side.
static TextEncoding guess_byte_order(const char *start, size_t length) {
    size_t zeros[2] = {0};
    for (size_t i = 0; i < length; i++)
        zeros[i % 2] += start[i] == 0;
    size_t most = MAX(zeros[0], zeros[1]), fewest = MIN(zeros[0], zeros[1]);
    if (most < 2 || most * 16 < length || fewest * 4 > most) return ENCODING_AUTO;
    return zeros[1] == most ? ENCODING_UTF16_LE : ENCODING_UTF16_BE;
}

TextEncoding encoding_from_start(const char *start, size_t length, TextEncoding asked,
                                 size_t *mark_bytes) {
    *mark_bytes = 0;
    if (starts_with(start, length, "\xEF\xBB\xBF")) {
        *mark_bytes = 3;
        return encoding_is_narrow(asked) ? asked : ENCODING_UTF8;
    }
    if (asked != ENCODING_AUTO && asked < ENCODING_UTF16) return asked;

    bool is_little = starts_with(start, length, "\xFF\xFE");
    if (is_little || starts_with(start, length, "\xFE\xFF")) {
        *mark_bytes = 2;
        return is_little ? ENCODING_UTF16_LE : ENCODING_UTF16_BE;
    }
    if (asked > ENCODING_UTF16) return asked;
    TextEncoding guess = guess_byte_order(start, length);
    return guess == ENCODING_AUTO && asked == ENCODING_UTF16 ? ENCODING_UTF16_LE : guess;
}

static size_t ascii_prefix(const char *text, size_t length) {
    const uint64_t high_bits = 0x8080808080808080;
    size_t at = 0;
    for (; at + 32 <= length; at += 32) {
        uint64_t bits = 0;
        for (size_t word = 0; word < 4; word++)
            bits |= load_u64(text + at + 8 * word);
        if (bits & high_bits) break;
    }
    while (at < length && (uint8_t)text[at] < 0x80)
        at++;
    return at;
}

// Western words have a few accented letters. Cyrillic, Greek and Asian ones have nothing else.
static bool looks_foreign(const char *text, size_t at) {
    uint8_t byte = (uint8_t)text[at];
    bool is_unassigned = byte < 0xA0 && from_windows_1252(byte) == byte;
    return is_unassigned || (at >= 2 && (text[at - 1] & text[at - 2] & 0x80));
}

void encoding_count(EncodingCensus *census, const char *text, size_t length, uint64_t offset) {
    uint64_t sequences;
    if (utf8_kernels()->check(text, length, &sequences)) {
        census->sequences += sequences;
        return;
    }
    for (size_t at = 0; at < length;) {
        size_t valid = utf8_valid_prefix(text + at, length - at);
        uint64_t leads = 0;
        for (size_t i = at; i < at + valid; i++)
            leads += (uint8_t)text[i] >= 0xC0;
        census->sequences += leads;
        at += valid;
        if (at == length) break;

        if (census->strays++ == 0 || offset + at < census->first_stray)
            census->first_stray = offset + at;
        census->foreign += looks_foreign(text, at);
        at++;
    }
}

void encoding_merge(EncodingCensus *into, const EncodingCensus *other) {
    if (other->strays > 0 && (into->strays == 0 || other->first_stray < into->first_stray))
        into->first_stray = other->first_stray;
    into->sequences += other->sequences;
    into->strays += other->strays;
    into->foreign += other->foreign;
}

bool encoding_decide(const EncodingCensus *census, TextEncoding declared, TextEncoding *out,
                     Error *err) {
    *out = declared == ENCODING_AUTO ? ENCODING_UTF8 : declared;
    if (*out != ENCODING_UTF8 || census->strays == 0) return true;

    bool is_western = census->strays > census->sequences * STRAYS_FOR_EACH_SEQUENCE &&
                      census->foreign * 4 <= census->strays;
    if (declared == ENCODING_AUTO && is_western) {
        *out = ENCODING_WINDOWS_1252;
        return true;
    }
    error_set(err, 0, SQLSTATE_CHARACTER_NOT_IN_REPERTOIRE,
              "invalid byte sequence for encoding \"UTF8\"");
    error_hint(err, "The file is damaged or has another encoding. Set encoding = 'windows-1252' if "
                    "it is that, or convert it to UTF-8.");
    return false;
}

size_t encoding_widen(TextEncoding encoding, const char *text, size_t length, char *out) {
    size_t made = 0;
    for (size_t at = 0; at < length;) {
        size_t plain = ascii_prefix(text + at, length - at);
        memcpy(out + made, text + at, plain);
        made += plain;
        at += plain;
        if (at == length) break;
        uint8_t byte = (uint8_t)text[at++];
        made += code_point_write(encoding == ENCODING_LATIN1 ? byte : from_windows_1252(byte),
                                 out + made);
    }
    return made;
}

// The byte that stands for a character beyond ASCII, or 0.
static uint8_t narrow_character(TextEncoding encoding, uint32_t code) {
    enum { FIRST_HIGH = 0x80, FIRST_SHARED = 0xA0 };
    if (code <= UINT8_MAX && (encoding == ENCODING_LATIN1 || code >= FIRST_SHARED))
        return (uint8_t)code;
    for (uint8_t byte = FIRST_HIGH; encoding != ENCODING_LATIN1 && byte < FIRST_SHARED; byte++)
        if (from_windows_1252(byte) == code) return byte;
    return 0;
}

bool encoding_narrow(TextEncoding encoding, Buffer *text, size_t start, Error *err) {
    TRY(buffer_check(text, err));
    size_t made = start;
    for (size_t at = start; at < text->length;) {
        int32_t code;
        const char *character = text->data + at;
        ssize_t bytes =
            utf8proc_iterate((const uint8_t *)character, (ssize_t)(text->length - at), &code);
        uint8_t byte = bytes == 1 ? (uint8_t)code : narrow_character(encoding, (uint32_t)code);
        if (bytes != 1 && byte == 0)
            return FAIL(err, SQLSTATE_UNTRANSLATABLE_CHARACTER,
                        "character \"%.*s\" has no equivalent in encoding \"%s\"",
                        (int)MAX(bytes, 0), character,
                        encoding == ENCODING_LATIN1 ? "LATIN1" : "WIN1252");
        text->data[made++] = (char)byte;
        at += (size_t)bytes;
    }
    text->length = made;
    return true;
}

static uint32_t load_unit(TextEncoding encoding, const char *text) {
    uint16_t unit;
    memcpy(&unit, text, sizeof unit);
    return encoding == ENCODING_UTF16_BE ? __builtin_bswap16(unit) : unit;
}

bool encoding_from_utf16(TextEncoding encoding, const char *text, size_t length, char *out,
                         size_t capacity, size_t *taken, size_t *made, Error *err) {
    size_t at = 0, written = 0;
    while (at + 2 <= length && written + CODE_POINT_MAX_BYTES <= capacity) {
        uint32_t unit = load_unit(encoding, text + at);
        if (unit < 0x80) {
            out[written++] = (char)unit;
            at += 2;
            continue;
        }
        if (is_surrogate(unit)) {
            if (is_high_surrogate(unit) && at + 4 > length) break;
            uint32_t low = is_high_surrogate(unit) ? load_unit(encoding, text + at + 2) : 0;
            if (!is_low_surrogate(low))
                return FAIL(err, SQLSTATE_CHARACTER_NOT_IN_REPERTOIRE,
                            "invalid UTF-16: surrogate 0x%04X has no partner", unit);
            unit = code_point_of_pair(unit, low);
            at += 2;
        }
        written += code_point_write(unit, out + written);
        at += 2;
    }
    *taken = at;
    *made = written;
    return true;
}
