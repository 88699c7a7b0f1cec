#include "base/utf8.h"

// The length of the multi-byte sequence at `text`, or 0 if it is ill-formed (Unicode table 3-7).
static size_t sequence_length(const char *text, size_t available) {
    uint8_t lead = (uint8_t)text[0];
    if (lead < 0xC2 || lead > 0xF4) return 0;
    size_t length = 2 + (size_t)(lead >= 0xE0) + (size_t)(lead >= 0xF0);
    if (length > available) return 0;
    for (size_t i = 1; i < length; i++)
        if (!utf8_is_continuation(text[i])) return 0;

    uint8_t second = (uint8_t)text[1];
    bool overlong = (lead == 0xE0 && second < 0xA0) || (lead == 0xF0 && second < 0x90);
    bool surrogate = lead == 0xED && second > 0x9F;
    bool too_large = lead == 0xF4 && second > 0x8F;
    return overlong || surrogate || too_large ? 0 : length;
}

size_t utf8_valid_prefix(const char *text, size_t length) {
    const uint64_t high_bits = 0x8080808080808080;
    size_t at = 0;
    while (at < length) {
        if (at + 8 <= length && (load_u64(text + at) & high_bits) == 0) {
            at += 8;
            continue;
        }
        size_t step = (uint8_t)text[at] < 0x80 ? 1 : sequence_length(text + at, length - at);
        if (step == 0) break;
        at += step;
    }
    return at;
}

bool utf8_check_text(const char *text, size_t length, Error *err) {
    size_t valid = length > 0 ? utf8_valid_prefix(text, strnlen(text, length)) : 0;
    return valid == length ||
           FAIL(err, SQLSTATE_CHARACTER_NOT_IN_REPERTOIRE,
                "invalid byte sequence for encoding \"UTF8\": 0x%02x", (uint8_t)text[valid]);
}

size_t utf8_count_characters(const char *text, size_t length) {
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += !utf8_is_continuation(text[i]);
    return count;
}
