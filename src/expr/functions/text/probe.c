#include "expr/functions/text/probe.h"

#include <utf8proc.h>

#include "expr/functions/text/characters.h"

// Only this much of a literal is looked at.
enum { MAX_PROBED_BYTES = 64 };

// A rough order for prose and addresses. All others count as rarer.
static const char common_bytes[] =
    " /et.aorinshpclw:umd"
    "\xBE\xB5\xB0\xB8\xBD\x82\x81\x80\xB2\xBB\xBA\xBC\xB4\xBF\x83" // Second bytes of
                                                                   // "оеаинтсрвлкмдпу".
    "012-=gfbyvk3456789_&%";

static size_t commonness(uint8_t byte) {
    if (byte >= 0xC0) return sizeof common_bytes; // A script's letters share their first byte.
    const char *found = memchr(common_bytes, byte, sizeof common_bytes - 1);
    return found ? (size_t)(common_bytes + sizeof common_bytes - 1 - found) : 0;
}

static TextProbe choose_rarest(const uint8_t *bytes, const uint8_t *ignored, size_t length) {
    TextProbe probe = {.length = (uint32_t)length};
    size_t scores[MAX_PROBED_BYTES];
    for (size_t at = 0; at < length; at++)
        scores[at] = commonness(bytes[at]);
    for (size_t i = 0; i < PROBE_BYTES && length > 0; i++) {
        size_t rarest = 0;
        for (size_t at = 1; at < length; at++)
            if (scores[at] < scores[rarest]) rarest = at;
        scores[rarest] = SIZE_MAX;
        probe.places[i] = (uint8_t)rarest;
        probe.ignored[i] = ignored[rarest];
        probe.bytes[i] = bytes[rarest] | ignored[rarest];
    }
    return probe;
}

TextProbe probe_for_literal(const char *text, size_t length) {
    static const uint8_t nothing[MAX_PROBED_BYTES];
    return choose_rarest((const uint8_t *)text, nothing, MIN(length, MAX_PROBED_BYTES));
}

// Whether a third character has this one as its lower case, as the Kelvin sign has `k`.
static bool has_other_capital(int32_t lower) {
    static const int32_t letters[] = {'i',   'k',   0xDF,  0xE5,  0x1C6,
                                      0x1C9, 0x1CC, 0x1F3, 0x3B8, 0x3C9};
    for (size_t i = 0; i < COUNT_OF(letters); i++)
        if (letters[i] == lower) return true;
    return false;
}

// Writes the character's lower case and the bits in which its capital differs. Returns their
// length, or zero if it has forms that these do not describe.
static size_t describe_cases(int32_t character, uint8_t *bytes, uint8_t *ignored) {
    int32_t lower = utf8proc_tolower(character);
    if (lower >= 0x800 || has_other_capital(lower)) return 0;
    uint8_t capital[CODE_POINT_MAX_BYTES];
    utf8proc_ssize_t length = utf8proc_encode_char(lower, bytes);
    if (utf8proc_encode_char(utf8proc_toupper(lower), capital) != length) return 0;
    for (utf8proc_ssize_t i = 0; i < length; i++)
        ignored[i] = bytes[i] ^ capital[i];
    return (size_t)length;
}

TextProbe probe_ignoring_case(const char *text, size_t length) {
    TextProbe best = {0};
    uint8_t bytes[MAX_PROBED_BYTES];
    uint8_t ignored[MAX_PROBED_BYTES];
    size_t stretch = 0;
    for (const char *at = text, *end = text + length; at < end;) {
        bool is_any = *at == PATTERN_ANY_CHARACTER;
        int32_t character = (int32_t)read_character(&at, end);
        size_t added = is_any ? 0 : describe_cases(character, bytes + stretch, ignored + stretch);
        stretch = added > 0 ? stretch + added : 0;
        if (stretch > best.length) best = choose_rarest(bytes, ignored, stretch);
        if (stretch + CODE_POINT_MAX_BYTES > MAX_PROBED_BYTES) break;
    }
    return best;
}
