#include "kernel/text.h"

#include "base/utf8.h"
#include "kernel/bit_words.h"

#if defined(__AVX2__) || defined(__ARM_NEON)
#define HAS_VECTORS
#endif

#define LOW_BITS 0x0101010101010101ULL
#define HIGH_BITS 0x8080808080808080ULL

enum { WORD_BYTES = 8, VECTOR_BYTES = 32 };

// ---- Finding a needle

// Passes over the first byte of a character of several, which its whole script shares.
static inline uint8_t telling_place(const char *needle, size_t length, size_t place) {
    return (uint8_t)(place + ((uint8_t)needle[place] >= 0xC0 && place + 1 < length));
}

// The first, middle and last byte, for a search too short to pay for a better choice.
static inline TextProbe quick_probe(const char *needle, size_t length) {
    TextProbe probe = {.length = (uint32_t)length,
                       .places = {telling_place(needle, length, 0),
                                  telling_place(needle, length, length / 2),
                                  (uint8_t)(length - 1)}};
    for (size_t i = 0; i < PROBE_BYTES; i++)
        probe.bytes[i] = (uint8_t)needle[probe.places[i]];
    return probe;
}

// A sweep reads the gaps between strings too, and ignores what it finds there.
#define READS_GAPS __attribute__((no_sanitize("address", "thread")))

typedef uint64_t UnalignedWord __attribute__((aligned(1)));

// The top bit of a byte for each of eight places where the probe fits.
static inline ALWAYS_INLINE READS_GAPS uint64_t probe_word(const char *at, const TextProbe *probe) {
    uint64_t differences = 0;
    for (size_t i = 0; i < PROBE_BYTES; i++) {
        uint64_t word = *(const UnalignedWord *)(at + probe->places[i]);
        differences |= (word | probe->ignored[i] * LOW_BITS) ^ probe->bytes[i] * LOW_BITS;
    }
    return ~(((differences & ~HIGH_BITS) + ~HIGH_BITS) | differences) & HIGH_BITS;
}

#ifdef HAS_VECTORS
// A bit for each of 32 places where the probe fits.
static inline ALWAYS_INLINE READS_GAPS uint32_t probe_vector(const char *at,
                                                             const TextProbe *probe) {
#ifdef __AVX2__
    __m256i fits = _mm256_set1_epi8(-1);
    for (size_t i = 0; i < PROBE_BYTES; i++) {
        __m256i bytes = _mm256_loadu_si256((const __m256i_u *)(at + probe->places[i]));
        bytes = _mm256_or_si256(bytes, _mm256_set1_epi8((char)probe->ignored[i]));
        fits = _mm256_and_si256(fits,
                                _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8((char)probe->bytes[i])));
    }
    return (uint32_t)_mm256_movemask_epi8(fits);
#else
    typedef uint8_t Bytes __attribute__((vector_size(16), aligned(1)));
    uint8x16_t low = vdupq_n_u8(UINT8_MAX), high = low;
    for (size_t i = 0; i < PROBE_BYTES; i++) {
        const Bytes *bytes = (const Bytes *)(at + probe->places[i]);
        low &= (uint8x16_t)((bytes[0] | probe->ignored[i]) == probe->bytes[i]);
        high &= (uint8x16_t)((bytes[1] | probe->ignored[i]) == probe->bytes[i]);
    }
    return neon_pack_32(low, high);
#endif
}
#endif

static inline ALWAYS_INLINE READS_GAPS bool probe_fits(const char *at, const TextProbe *probe) {
    bool fits = true;
    for (size_t i = 0; i < PROBE_BYTES; i++)
        fits &= ((uint8_t)at[probe->places[i]] | probe->ignored[i]) == probe->bytes[i];
    return fits;
}

enum { SWEEP_PREFETCH_BYTES = 2048 };

// The first place from `at` on where the probe fits, or `places`, which is how many the text has.
// The last block overlaps the one before it, so nothing past the text is read.
static READS_GAPS size_t next_fit(const char *text, size_t at, size_t places,
                                  const TextProbe *probe) {
    if (at >= places) return places;
#ifdef HAS_VECTORS
    if (places >= VECTOR_BYTES) {
        size_t last = places - VECTOR_BYTES;
        for (; last > SWEEP_PREFETCH_BYTES && at + VECTOR_BYTES < last; at += CACHE_LINE_BYTES) {
            __builtin_prefetch(text + at + SWEEP_PREFETCH_BYTES);
            if (probe_vector(text + at, probe) | probe_vector(text + at + VECTOR_BYTES, probe))
                break;
        }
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
    while (at < places && !probe_fits(text + at, probe))
        at++;
    return at;
}

// Every place may fit the probe, so a longer needle could cost its length at each.
enum { MAX_PROBED_NEEDLE_BYTES = 64 };

static const char *find(const char *text, size_t length, const char *needle, size_t needle_length) {
    if (needle_length == 0) return text;
    if (needle_length > length) return NULL;
    if (needle_length > MAX_PROBED_NEEDLE_BYTES) return memmem(text, length, needle, needle_length);
    if (needle_length == 1) return memchr(text, *needle, length);
    TextProbe probe = quick_probe(needle, needle_length);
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

// Strings from a page or an arena lie one after another, apart from lengths, short strings and
// rows that a filter has dropped. A gap below the size of a memory page is mapped because both of
// its ends are.
enum { MAX_GAP_BYTES = 256 };

// Neighbouring rows whose long strings follow each other in memory.
typedef struct Stretch {
    const char *text;
    size_t length;
    size_t first_row, end_row;
} Stretch;

static inline void mark_inline(const TextProbe *probe, const String *string, uint8_t *mark) {
    if (string->length < probe->length) return;
    size_t places = string->length - probe->length + 1;
    *mark |= next_fit(string->inline_text, 0, places, probe) < places;
}

// The string at `row` is long. Inline strings on the way are tested there and then.
static inline Stretch stretch_from(const TextProbe *probe, const String *strings, size_t row,
                                   size_t count, uint8_t *out) {
    Stretch stretch = {.text = strings[row].pointer, .first_row = row};
    uintptr_t end = (uintptr_t)stretch.text;
    for (; row < count; row++) {
        __builtin_prefetch((const char *)&strings[row] + SWEEP_PREFETCH_BYTES);
        if (string_is_inline(&strings[row])) {
            mark_inline(probe, &strings[row], &out[row]);
            continue;
        }
        if ((uintptr_t)strings[row].pointer - end > MAX_GAP_BYTES) break;
        end = (uintptr_t)strings[row].pointer + strings[row].length;
    }
    stretch.length = end - (uintptr_t)stretch.text;
    stretch.end_row = row;
    return stretch;
}

// Searches the stretch as one text, so that the varying lengths of its strings cost no mispredicted
// branches.
static void sweep(const TextProbe *probe, const String *strings, Stretch stretch, uint8_t *out) {
    if (stretch.length < probe->length) return;
    size_t places = stretch.length - probe->length + 1;
    size_t row = stretch.first_row;
    for (size_t at = 0; (at = next_fit(stretch.text, at, places, probe)) < places;) {
        while (string_is_inline(&strings[row]) ||
               strings[row].pointer + strings[row].length <= stretch.text + at)
            row++;
        bool is_in_gap = strings[row].pointer > stretch.text + at;
        out[row] |= !is_in_gap;
        at = (size_t)(strings[row].pointer - stretch.text) + (is_in_gap ? 0 : strings[row].length);
    }
}

static void mark_candidates(const TextProbe *probe, const String *strings, size_t count,
                            uint8_t *out) {
    for (size_t row = 0, prefetched = 0; row < count;) {
        if (string_is_inline(&strings[row])) {
            mark_inline(probe, &strings[row], &out[row]);
            row++;
            continue;
        }
        Stretch stretch = stretch_from(probe, strings, row, count, out);
        row = stretch.end_row;
        for (prefetched = MAX(prefetched, row); prefetched < MIN(row + TEXT_PREFETCH_ROWS, count);
             prefetched++) {
            const char *text = string_text(&strings[prefetched]);
            __builtin_prefetch(text);
            __builtin_prefetch(text + strings[prefetched].length / 2);
            __builtin_prefetch(text + strings[prefetched].length);
        }
        sweep(probe, strings, stretch, out);
    }
}

// Rules rows out by their length and inline prefix, without a look at their text.
static void test_views(const Pattern *pattern, const String *restrict strings, size_t count,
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
}

enum { BLOCK_ROWS = 2048 };

static size_t list_marked(const uint8_t *marks, size_t count, uint16_t *rows) {
    size_t listed = 0;
    for (size_t first = 0; first < count; first += WORD_BYTES) {
        if (first + WORD_BYTES <= count && load_u64(marks + first) == 0) continue;
        for (size_t row = first; row < MIN(first + WORD_BYTES, count); row++) {
            rows[listed] = (uint16_t)row;
            listed += marks[row] != 0;
        }
    }
    return listed;
}

// Tests the word after the inline prefix, which any string has room for.
static void test_second_word(const PatternPiece *head, const String *strings, size_t count,
                             uint8_t *restrict out) {
    size_t known_bytes = MIN(head->literal_length - STRING_PREFIX_BYTES, WORD_BYTES);
    uint64_t mask = UINT64_MAX >> (WORD_BYTES - known_bytes) * 8;
    uint64_t word = 0;
    memcpy(&word, head->text + STRING_PREFIX_BYTES, known_bytes);
    uint16_t rows[BLOCK_ROWS];
    size_t listed = list_marked(out, count, rows);
    for (size_t i = 0; i < listed; i++) {
        if (i + 2 * TEXT_PREFETCH_ROWS < listed)
            prefetch_text(&strings[rows[i + 2 * TEXT_PREFETCH_ROWS]]);
        const char *text = string_text(&strings[rows[i]]);
        out[rows[i]] = (load_u64(text + STRING_PREFIX_BYTES) & mask) == word;
    }
}

// A sweep reads every row, so it pays only while a good share of them is left.
static void test_probe(const TextProbe *probe, const String *strings, size_t count,
                       uint8_t *restrict out) {
    size_t left = 0;
    for (size_t row = 0; row < count; row++)
        left += out[row];
    if (left * 8 < count) return;
    uint8_t candidates[BLOCK_ROWS];
    memset(candidates, 0, count);
    mark_candidates(probe, strings, count, candidates);
    for (size_t row = 0; row < count; row++)
        out[row] &= candidates[row];
}

static void test_whole(const Pattern *pattern, const String *strings, size_t count, uint8_t *out) {
    uint16_t rows[BLOCK_ROWS];
    size_t listed = list_marked(out, count, rows);
    bool starts_at_end = pattern->pieces[0].length == 0;
    for (size_t i = 0; i < listed; i++) {
        const String *soon = &strings[rows[MIN(i + TEXT_PREFETCH_ROWS, listed - 1)]];
        __builtin_prefetch(string_text(soon) + (starts_at_end ? soon->length : 0));
        out[rows[i]] = matches(pattern, &strings[rows[i]]);
    }
}

static void match_block(const Pattern *pattern, const String *strings, size_t count, uint8_t *out) {
    const PatternPiece *head = pattern->pieces;
    if (head->literal_length == 0 && pattern->probe.length > 0) {
        memset(out, 0, count);
        mark_candidates(&pattern->probe, strings, count, out);
        test_whole(pattern, strings, count, out);
        return;
    }
    test_views(pattern, strings, count, out);
    if (head->literal_length > STRING_PREFIX_BYTES) test_second_word(head, strings, count, out);
    if (MIN(head->literal_length, STRING_INLINE_BYTES) == pattern->min_length) return;
    if (pattern->probe.length > 0) test_probe(&pattern->probe, strings, count, out);
    test_whole(pattern, strings, count, out);
}

static void match(const Pattern *pattern, const String *strings, size_t count, uint8_t *out) {
    for (size_t first = 0; first < count; first += BLOCK_ROWS)
        match_block(pattern, strings + first, MIN(BLOCK_ROWS, count - first), out + first);
}

// ---- Characters

static inline uint32_t continuations_in_word(uint64_t word) {
    uint64_t marks = (word & ~(word << 1) & HIGH_BITS) >> 7;
    return (uint32_t)(marks * LOW_BITS >> 56);
}

#ifdef HAS_VECTORS
static inline uint32_t continuation_bits(const char *at) {
#ifdef __AVX2__
    __m256i bytes = _mm256_loadu_si256((const __m256i_u *)at);
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpgt_epi8(_mm256_set1_epi8((char)0xC0), bytes));
#else
    int8x16_t first_lead = vdupq_n_s8((int8_t)0xC0);
    return neon_pack_32(vcltq_s8(vld1q_s8((const int8_t *)at), first_lead),
                        vcltq_s8(vld1q_s8((const int8_t *)at + 16), first_lead));
#endif
}
#endif

// The text is at least a word long.
static inline uint32_t count_continuations(const char *text, size_t length) {
    uint32_t count = 0;
    size_t at = 0;
#ifdef HAS_VECTORS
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
        prefetch_text(&strings[MIN(row + TEXT_PREFETCH_ROWS, count - 1)]);
        uint32_t continuations = string_is_inline(string)
                                     ? count_continuations(string->inline_text, STRING_INLINE_BYTES)
                                     : count_continuations(string->pointer, string->length);
        out[row] = (int32_t)(string->length - continuations);
    }
}

const TextKernels PER_CPU(text_kernels) = {.find = find,
                                           .match = match,
                                           .mark_candidates = mark_candidates,
                                           .count_characters = count_characters};
