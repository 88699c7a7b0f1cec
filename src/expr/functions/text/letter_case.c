// Letter case, by Unicode's simple case mappings: one character always gives one.
#include "expr/functions/text/letter_case.h"

#include <utf8proc.h>

#include "expr/functions/text/characters.h"
#include "expr/functions/text_result.h"
#include "kernel/letter_case.h"
#include "kernel/text.h"

enum { TO_LOWER, TO_UPPER };
enum { SHARP_S = 0xDF };

static int32_t map_character(int32_t character, bool to_upper) {
    if (!to_upper) return utf8proc_tolower(character);
    // utf8proc departs from Unicode here, which has no simple mapping to the capital.
    return character == SHARP_S ? character : utf8proc_toupper(character);
}

// The ASCII letters are mapped already.
static bool map_other_letters(const Call *call, bool to_upper, String *string) {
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
        character = map_character(character, to_upper);
        length += (size_t)utf8proc_encode_char(character, text + length);
        at += bytes;
    }
    if (length > STRING_MAX_BYTES) return text_too_long(call);
    *string = string_make((const char *)text, length);
    return true;
}

// Copies the text into one piece, which one pass then changes as far as it knows the letters.
bool change_case_of(const Call *call, const String *strings, size_t count, bool to_upper,
                    String *out) {
    size_t total = 0;
    for (size_t row = 0; row < count; row++)
        total += strings[row].length;
    uint8_t *joined = arena_buffer(call->scratch, total + 2, 1, call->err);
    uint8_t *changed = arena_buffer(call->scratch, total, 1, call->err);
    TRY(joined && changed);
    *joined++ = 0;
    for (size_t row = 0, at = 0; row < count; at += strings[row++].length) {
        prefetch_text(&strings[MIN(row + TEXT_PREFETCH_ROWS, count - 1)]);
        memcpy(joined + at, string_text(&strings[row]), strings[row].length);
    }
    joined[total] = 0;
    const CaseKernels *kernels = case_kernels();
    kernels->change(joined, total, to_upper, changed);
    bool has_others = kernels->has_other_letters(joined, total);
    for (size_t row = 0, at = 0; row < count; row++) {
        size_t length = strings[row].length;
        out[row] = string_make((const char *)changed + at, length);
        if (has_others && kernels->has_other_letters(joined + at, length))
            TRY(map_other_letters(call, to_upper, &out[row]));
        at += length;
    }
    return true;
}

static bool change_case(const Call *call) {
    const String *strings = call->args[0].values;
    String *results = call->result->values;
    if (call->result->validity) {
        for (size_t row = 0; row < call->rows; row++)
            results[row] = call_is_null(call, row) ? string_make(NULL, 0) : strings[row];
        strings = results;
    }
    return change_case_of(call, strings, call->rows, call_variant(call) == TO_UPPER, results);
}

bool expr_is_lower(const Expr *expr) {
    return expr->kind == EXPR_CALL && expr->function->kernel == change_case &&
           expr->function->variant == TO_LOWER;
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
