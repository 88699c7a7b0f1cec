// Letter case, by Unicode's simple case mappings: one character always gives one.
#include <utf8proc.h>

#include "expr/functions/text/characters.h"
#include "expr/functions/text_result.h"
#include "kernel/text.h"

enum { TO_LOWER, TO_UPPER };
enum { SHARP_S = 0xDF };

static int32_t map_character(int32_t character, bool to_upper) {
    if (!to_upper) return utf8proc_tolower(character);
    // utf8proc departs from Unicode here, which has no simple mapping to the capital.
    return character == SHARP_S ? character : utf8proc_toupper(character);
}

// The ASCII letters are mapped already.
static bool map_other_letters(const Call *call, String *string) {
    const uint8_t *at = (const uint8_t *)string_text(string);
    const uint8_t *end = at + string->length;
    // At worst, two bytes become three.
    uint8_t *text = (uint8_t *)arena_bytes(call->scratch, string->length * 3UL / 2, call->err);
    TRY(text);
    size_t length = 0;
    while (at < end) {
        int32_t character = 0;
        utf8proc_ssize_t bytes = *at < 0x80 ? 0 : utf8proc_iterate(at, end - at, &character);
        if (bytes <= 0) {
            text[length++] = *at++;
            continue;
        }
        character = map_character(character, call_variant(call) == TO_UPPER);
        length += (size_t)utf8proc_encode_char(character, text + length);
        at += bytes;
    }
    if (length > STRING_MAX_BYTES) return text_too_long(call);
    *string = string_make((const char *)text, length);
    return true;
}

static bool is_ascii(const String *string) {
    const char *text = string_text(string);
    uint8_t all_bits = 0;
    for (size_t i = 0; i < string->length; i++)
        all_bits |= (uint8_t)text[i];
    return all_bits < 0x80;
}

// Copies the batch's text into one piece, which one pass then changes as if it were all ASCII.
static bool change_case(const Call *call) {
    const String *strings = call->args[0].values;
    String *results = call->result->values;
    size_t total = 0;
    for (size_t row = 0; row < call->rows; row++) {
        results[row].length = call_is_null(call, row) ? 0 : strings[row].length;
        total += results[row].length;
    }
    char *text = arena_buffer(call->scratch, total, 1, call->err);
    TRY(text);
    for (size_t row = 0, at = 0; row < call->rows; at += results[row++].length)
        memcpy(text + at, string_text(&strings[row]), results[row].length);
    bool all_ascii = text_kernels()->change_case(text, total, call_variant(call) == TO_UPPER);
    for (size_t row = 0, at = 0; row < call->rows; at += results[row++].length)
        results[row] = string_make(text + at, results[row].length);
    for (size_t row = 0; !all_ascii && row < call->rows; row++)
        if (!is_ascii(&results[row])) TRY(map_other_letters(call, &results[row]));
    return true;
}

static bool is_in_word(int32_t character) {
    utf8proc_category_t category = utf8proc_category(character);
    bool is_letter = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO;
    return is_letter || category == UTF8PROC_CATEGORY_ND;
}

static bool capitalize_row(const Call *call, size_t row, Buffer *out) {
    const String *string = &CALL_ARG(String, call, 0, row);
    bool starts_word = true;
    for (const char *at = string_text(string), *end = text_end(string); at < end;) {
        int32_t character = (int32_t)read_character(&at, end);
        append_character(out, (uint32_t)map_character(character, starts_word));
        starts_word = !is_in_word(character);
    }
    return true;
}
WRITING_KERNEL(capitalize)

// clang-format off
const Function letter_case_functions[] = {
    {.name = "lower", .signature = "(s text) -> text", .kernel = change_case, .variant = TO_LOWER,
     .doc = "The text in lower case.", .example = "lower('Tarn')", .result = "tarn"},
    {.name = "upper", .signature = "(s text) -> text", .kernel = change_case, .variant = TO_UPPER,
     .doc = "The text in upper case.", .example = "upper('Tarn')", .result = "TARN"},
    {.name = "lcase", .alias_of = "lower"},
    {.name = "ucase", .alias_of = "upper"},
    {.name = "initcap", .signature = "(s text) -> text", .kernel = capitalize,
     .doc = "The first letter of each word in upper case, and the others in lower case.",
     .example = "initcap('red TARN')", .result = "Red Tarn"},
    {0},
};
// clang-format on
