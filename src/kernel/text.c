#include "kernel/text.h"

#include "base/utf8.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#define LOW_BITS 0x0101010101010101ULL
#define HIGH_BITS 0x8080808080808080ULL

enum { WORD_BYTES = 8, VECTOR_BYTES = 32 };

// ---- Finding a needle

// The first, middle and last byte of a needle. Few places that lack the needle have all three.
typedef struct Probe {
    uint8_t first, middle, last;
    size_t middle_at, last_at;
} Probe;

static inline Probe probe_for(const char *needle, size_t length) {
    size_t middle_at = length / 2;
    size_t last_at = length - 1;
    return (Probe){(uint8_t)needle[0], (uint8_t)needle[middle_at], (uint8_t)needle[last_at],
                   middle_at, last_at};
}

// A sweep reads the gaps between strings too, and ignores what it finds there.
#define READS_GAPS __attribute__((no_sanitize("address", "thread")))

typedef uint64_t UnalignedWord __attribute__((aligned(1)));

static inline ALWAYS_INLINE READS_GAPS uint64_t word_differences(const char *at, uint8_t byte) {
    return *(const UnalignedWord *)at ^ (byte * LOW_BITS);
}

// The top bit of a byte for each of eight places where the probe fits.
static inline ALWAYS_INLINE READS_GAPS uint64_t probe_word(const char *at, Probe probe) {
    uint64_t differences = word_differences(at, probe.first) |
                           word_differences(at + probe.middle_at, probe.middle) |
                           word_differences(at + probe.last_at, probe.last);
    return ~(((differences & ~HIGH_BITS) + ~HIGH_BITS) | differences) & HIGH_BITS;
}

#ifdef __AVX2__
static inline ALWAYS_INLINE READS_GAPS __m256i vector_equals(const char *at, uint8_t byte) {
    return _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i_u *)at),
                             _mm256_set1_epi8((char)byte));
}

// A bit for each of 32 places where the probe fits.
static inline ALWAYS_INLINE READS_GAPS uint32_t probe_vector(const char *at, Probe probe) {
    __m256i ends = _mm256_and_si256(vector_equals(at, probe.first),
                                    vector_equals(at + probe.last_at, probe.last));
    __m256i middle = vector_equals(at + probe.middle_at, probe.middle);
    return (uint32_t)_mm256_movemask_epi8(_mm256_and_si256(ends, middle));
}
#endif

// The first place from `at` on where the probe fits, or `places`, which is how many the text has.
// The last block overlaps the one before it, so nothing past the text is read.
static READS_GAPS size_t next_fit(const char *text, size_t at, size_t places, const Probe *wanted) {
    Probe probe = *wanted;
    if (at >= places) return places;
#ifdef __AVX2__
    if (places >= VECTOR_BYTES) {
        size_t last = places - VECTOR_BYTES;
        for (; at < last; at += VECTOR_BYTES) {
            uint32_t fits = probe_vector(text + at, probe);
            if (fits) return at + (size_t)__builtin_ctz(fits);
        }
        uint32_t fits = probe_vector(text + last, probe) >> (at - last);
        return fits ? at + (size_t)__builtin_ctz(fits) : places;
    }
#endif
    if (places >= WORD_BYTES) {
        size_t last = places - WORD_BYTES;
        for (; at < last; at += WORD_BYTES) {
            uint64_t fits = probe_word(text + at, probe);
            if (fits) return at + (size_t)__builtin_ctzll(fits) / 8;
        }
        uint64_t fits = probe_word(text + last, probe) >> (at - last) * 8;
        return fits ? at + (size_t)__builtin_ctzll(fits) / 8 : places;
    }
    for (; at < places; at++)
        if ((uint8_t)text[at] == probe.first && (uint8_t)text[at + probe.last_at] == probe.last)
            break;
    return at;
}

// Every place may fit the probe, so a longer needle could cost its length at each.
enum { MAX_PROBED_NEEDLE_BYTES = 64 };

static const char *find(const char *text, size_t length, const char *needle, size_t needle_length) {
    if (needle_length == 0) return text;
    if (needle_length > length) return NULL;
    if (needle_length > MAX_PROBED_NEEDLE_BYTES) return memmem(text, length, needle, needle_length);
    Probe probe = probe_for(needle, needle_length);
    size_t places = length - needle_length + 1;
    for (size_t at = 0; (at = next_fit(text, at, places, &probe)) < places; at++)
        if (memcmp(text + at, needle, needle_length) == 0) return text + at;
    return NULL;
}

// ---- Matching one string. The leftmost place for a piece is always as good as any other, so
// nothing backtracks.

// Where the piece ends if the text starts with it, or NULL.
static inline const char *skip_piece(const PatternPiece *piece, const char *at, const char *end) {
    if ((size_t)(end - at) < piece->length) return NULL;
    if (piece->length == 0) return at;
    if (memcmp(at, piece->text, piece->literal_length) != 0) return NULL;
    at += piece->literal_length;
    for (size_t i = piece->literal_length; i < piece->length; i++) {
        bool is_any = piece->text[i] == PATTERN_ANY_CHARACTER;
        if (at == end || (!is_any && *at != piece->text[i])) return NULL;
        at++;
        while (is_any && at < end && utf8_is_continuation(*at))
            at++;
    }
    return at;
}

// Where the piece starts if the text ends with it, or NULL.
static inline const char *drop_piece(const PatternPiece *piece, const char *start, const char *at) {
    for (size_t i = piece->length; i-- > 0;) {
        bool is_any = piece->text[i] == PATTERN_ANY_CHARACTER;
        if (at == start || (!is_any && at[-1] != piece->text[i])) return NULL;
        at--;
        while (is_any && at > start && utf8_is_continuation(*at))
            at--;
    }
    return at;
}

// Where the first occurrence of the piece ends, or NULL.
static inline const char *find_piece(const PatternPiece *piece, const char *at, const char *end) {
    for (; (at = find(at, (size_t)(end - at), piece->text, piece->literal_length)); at++) {
        if (piece->literal_length == piece->length) return at + piece->length;
        const char *after = skip_piece(piece, at, end);
        if (after) return after;
    }
    return NULL;
}

static bool matches(const Pattern *pattern, const String *string) {
    const PatternPiece *last = &pattern->pieces[pattern->piece_count - 1];
    const char *at = string_text(string);
    const char *end = at + string->length;
    at = skip_piece(pattern->pieces, at, end);
    if (!at || pattern->piece_count == 1) return at == end;
    end = drop_piece(last, at, end);
    if (!end) return false;
    for (const PatternPiece *piece = pattern->pieces + 1; at && piece < last; piece++)
        at = find_piece(piece, at, end);
    return at != NULL;
}

// ---- Matching a batch

// Strings from a page or an arena lie one after another, apart from lengths and short strings. A
// gap below the size of a memory page is mapped because both of its ends are.
enum { MAX_GAP_BYTES = 32 };

// Neighbouring rows whose long strings follow each other in memory.
typedef struct Stretch {
    const char *text;
    size_t length;
    size_t first_row, end_row;
} Stretch;

// The string at `row` is long.
static inline Stretch stretch_from(const String *strings, size_t row, size_t count) {
    Stretch stretch = {.text = strings[row].pointer, .first_row = row};
    uintptr_t end = (uintptr_t)stretch.text;
    for (; row < count; row++) {
        if (string_is_inline(&strings[row])) continue;
        if ((uintptr_t)strings[row].pointer - end > MAX_GAP_BYTES) break;
        end = (uintptr_t)strings[row].pointer + strings[row].length;
    }
    stretch.length = end - (uintptr_t)stretch.text;
    stretch.end_row = row;
    return stretch;
}

// Searches the stretch as one text, so that the varying lengths of its strings cost no mispredicted
// branches, and matches only the rows in which the probe fits.
static void sweep(const Pattern *pattern, const Probe *probe, const String *strings,
                  Stretch stretch, uint8_t *out) {
    if (stretch.length <= probe->last_at) return;
    size_t places = stretch.length - probe->last_at;
    size_t row = stretch.first_row;
    for (size_t at = 0; (at = next_fit(stretch.text, at, places, probe)) < places; row++) {
        while (string_is_inline(&strings[row]) ||
               strings[row].pointer + strings[row].length <= stretch.text + at)
            row++;
        out[row] = matches(pattern, &strings[row]);
        at = (size_t)(strings[row].pointer + strings[row].length - stretch.text);
    }
}

static void match_by_sweeps(const Pattern *pattern, const String *strings, size_t count,
                            uint8_t *out) {
    const PatternPiece *longest = &pattern->pieces[1];
    for (uint32_t i = 2; i + 1 < pattern->piece_count; i++)
        if (pattern->pieces[i].literal_length > longest->literal_length)
            longest = &pattern->pieces[i];
    Probe probe = probe_for(longest->text, longest->literal_length);
    for (size_t row = 0; row < count; row++)
        out[row] = string_is_inline(&strings[row]) && strings[row].length >= pattern->min_length &&
                   matches(pattern, &strings[row]);
    for (size_t row = 0; row < count;) {
        if (string_is_inline(&strings[row])) {
            row++;
            continue;
        }
        Stretch stretch = stretch_from(strings, row, count);
        sweep(pattern, &probe, strings, stretch, out);
        row = stretch.end_row;
    }
}

// Rules rows out by their length and inline prefix, without a look at their text.
static void match_by_prefix(const Pattern *pattern, const String *restrict strings, size_t count,
                            uint8_t *restrict out) {
    const PatternPiece *head = pattern->pieces;
    uint32_t known_bytes = MIN(head->literal_length, STRING_PREFIX_BYTES);
    uint32_t mask = (uint32_t)((1ULL << known_bytes * 8) - 1);
    uint32_t prefix = 0;
    memcpy(&prefix, head->text, known_bytes);
    bool is_equality = pattern->piece_count == 1 && head->literal_length == head->length;
    uint32_t min_length = pattern->min_length;
    uint32_t max_length = is_equality ? min_length : UINT32_MAX;
    for (size_t row = 0; row < count; row++)
        out[row] = (strings[row].length >= min_length) & (strings[row].length <= max_length) &
                   ((load_u32(strings[row].prefix) & mask) == prefix);
    if (known_bytes == min_length) return;
    for (size_t row = 0; row < count; row++)
        if (out[row]) out[row] = matches(pattern, &strings[row]);
}

static void match(const Pattern *pattern, const String *strings, size_t count, uint8_t *out) {
    if (pattern->piece_count > 2 && pattern->pieces[0].literal_length == 0)
        match_by_sweeps(pattern, strings, count, out);
    else
        match_by_prefix(pattern, strings, count, out);
}

// ---- Characters

static inline uint32_t continuations_in_word(uint64_t word) {
    uint64_t marks = (word & ~(word << 1) & HIGH_BITS) >> 7;
    return (uint32_t)(marks * LOW_BITS >> 56);
}

#ifdef __AVX2__
static inline uint32_t continuation_bits(const char *at) {
    __m256i bytes = _mm256_loadu_si256((const __m256i_u *)at);
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpgt_epi8(_mm256_set1_epi8((char)0xC0), bytes));
}
#endif

// The text is at least a word long.
static inline uint32_t count_continuations(const char *text, size_t length) {
    uint32_t count = 0;
    size_t at = 0;
#ifdef __AVX2__
    if (length >= VECTOR_BYTES) {
        size_t last = length - VECTOR_BYTES;
        for (; at < last; at += VECTOR_BYTES)
            count += (uint32_t)__builtin_popcount(continuation_bits(text + at));
        return count + (uint32_t)__builtin_popcount(continuation_bits(text + last) >> (at - last));
    }
#endif
    size_t last = length - WORD_BYTES;
    for (; at < last; at += WORD_BYTES)
        count += continuations_in_word(load_u64(text + at));
    return count + continuations_in_word(load_u64(text + last) >> (at - last) * 8);
}

static void count_characters(const String *strings, size_t count, int32_t *out) {
    for (size_t row = 0; row < count; row++) {
        const String *string = &strings[row];
        uint32_t continuations = string_is_inline(string)
                                     ? count_continuations(string->inline_text, STRING_INLINE_BYTES)
                                     : count_continuations(string->pointer, string->length);
        out[row] = (int32_t)(string->length - continuations);
    }
}

static bool change_case(char *text, size_t length, bool to_upper) {
    uint8_t first_letter = to_upper ? 'a' : 'A';
    uint8_t all_bits = 0;
    for (size_t i = 0; i < length; i++) {
        uint8_t byte = (uint8_t)text[i];
        bool is_letter = (uint8_t)(byte - first_letter) <= 'z' - 'a';
        text[i] = (char)(byte ^ (is_letter ? 'a' - 'A' : 0));
        all_bits |= byte;
    }
    return all_bits < 0x80;
}

const TextKernels PER_CPU(text_kernels) = {
    .find = find, .match = match, .count_characters = count_characters, .change_case = change_case};
