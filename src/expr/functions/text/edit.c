// Functions that pad text, turn it round or exchange parts of it.
#include "expr/failures.h"
#include "expr/functions/text/characters.h"
#include "expr/functions/text_result.h"

enum { PAD_LEFT, PAD_RIGHT };

// PostgreSQL sets aside room for the widest characters.
#define MAX_PADDED_CHARACTERS (STRING_MAX_BYTES / CODE_POINT_MAX_BYTES)

static void append_padding(Buffer *out, const String *fill, size_t count) {
    const char *text = string_text(fill);
    if (fill->length == 0) return;
    if (fill->length == 1) {
        append_repeated(out, *text, count);
        return;
    }
    size_t fill_count = utf8_count_characters(text, fill->length);
    for (; count >= fill_count; count -= fill_count)
        append_string(out, fill);
    append_between(out, text, skip_characters(text, text_end(fill), count));
}

static bool pad_row(const Call *call, size_t row, Buffer *out) {
    const String *string = &CALL_ARG(String, call, 0, row);
    size_t wanted = (size_t)MAX(CALL_ARG(int64_t, call, 1, row), 0);
    String fill = call->arg_count > 2 ? CALL_ARG(String, call, 2, row) : string_make(" ", 1);
    if (wanted >= MAX_PADDED_CHARACTERS && fill.length > 0) return text_too_long(call);

    const char *text = string_text(string);
    const char *end = skip_characters(text, text_end(string), wanted);
    size_t missing = wanted - utf8_count_characters(text, (size_t)(end - text));
    if (call_variant(call) == PAD_LEFT) append_padding(out, &fill, missing);
    append_between(out, text, end);
    if (call_variant(call) == PAD_RIGHT) append_padding(out, &fill, missing);
    return true;
}
WRITING_KERNEL(pad)

static bool pad_can_fail(const Expr *call) {
    return expr_bounds(call->args[1], NULL).max >= (Int128)MAX_PADDED_CHARACTERS;
}

static bool reverse_row(const Call *call, size_t row) {
    const String *string = &CALL_ARG(String, call, 0, row);
    char inline_room[STRING_INLINE_BYTES];
    char *text = text_room(call, string->length, inline_room);
    TRY(text);
    const char *end = text_end(string);
    for (const char *at = string_text(string); at < end;) {
        const char *next = skip_characters(at, end, 1);
        for (char *to = text + (end - next); at < next;)
            *to++ = *at++;
    }
    CALL_RESULT(String, call, row) = string_make(text, string->length);
    return true;
}
ROW_KERNEL(reverse)

static void translate_character(uint32_t character, const String *from, const String *to,
                                Buffer *out) {
    const char *at = string_text(from);
    for (size_t index = 0; at < text_end(from); index++) {
        if (read_character(&at, text_end(from)) != character) continue;
        const char *start = skip_characters(string_text(to), text_end(to), index);
        append_between(out, start, skip_characters(start, text_end(to), 1));
        return;
    }
    append_character(out, character);
}

static bool translate_row(const Call *call, size_t row, Buffer *out) {
    const String *string = &CALL_ARG(String, call, 0, row);
    const String *from = &CALL_ARG(String, call, 1, row);
    for (const char *at = string_text(string), *end = text_end(string); at < end;) {
        if (memchr(string_text(from), *at, from->length) || (uint8_t)*at >= 0x80)
            translate_character(read_character(&at, end), from, &CALL_ARG(String, call, 2, row),
                                out);
        else
            buffer_append_char(out, *at++);
    }
    return true;
}
WRITING_KERNEL(translate)

// Where the unit after the first `count` starts. The units of bytea are bytes.
static const char *skip_units(const Call *call, const String *string, int64_t count) {
    uint64_t skipped = (uint64_t)MAX(count, 0);
    if (call->result->type.id == TYPE_BYTEA)
        return string_text(string) + MIN(skipped, string->length);
    return skip_characters(string_text(string), text_end(string), skipped);
}

static bool overlay_row(const Call *call, size_t row, Buffer *out) {
    const String *string = &CALL_ARG(String, call, 0, row);
    const String *placed = &CALL_ARG(String, call, 1, row);
    int32_t start = CALL_ARG(int32_t, call, 2, row);
    int32_t count = (int32_t)placed->length;
    if (call->arg_count > 3)
        count = CALL_ARG(int32_t, call, 3, row);
    else if (call->result->type.id == TYPE_TEXT)
        count = (int32_t)utf8_count_characters(string_text(placed), placed->length);
    if (start <= 0)
        return FAIL(call->err, SQLSTATE_SUBSTRING_ERROR, "negative substring length not allowed");
    int32_t resume;
    if (__builtin_add_overflow(start, count, &resume))
        return fail_out_of_range(type_of(TYPE_INT32), call->err);

    append_between(out, string_text(string), skip_units(call, string, start - 1));
    append_string(out, placed);
    append_between(out, skip_units(call, string, (int64_t)resume - 1), text_end(string));
    return true;
}
WRITING_KERNEL(overlay)

#define PADS(side)                                                                                 \
    .kernel = pad, .variant = (side), .flags = FUNCTION_CAN_FAIL, .can_fail = pad_can_fail
#define OVERLAY .name = "overlay", .kernel = overlay, .flags = FUNCTION_CAN_FAIL

// clang-format off
const Function edit_functions[] = {
    {.name = "lpad", .signature = "(s text, length bigint) -> text", PADS(PAD_LEFT),
     .doc = "Makes `s` `length` characters long, by putting spaces or `fill` before it or cutting it.",
     .example = "lpad('tarn', 3)", .result = "tar"},
    {.name = "lpad", .signature = "(s text, length bigint, fill text) -> text", PADS(PAD_LEFT),
     .example = "lpad('7', 3, '0')", .result = "007"},
    {.name = "rpad", .signature = "(s text, length bigint) -> text", PADS(PAD_RIGHT),
     .doc = "Like `lpad`, with the padding after `s`.",
     .example = "rpad('a', 3) || '.'", .result = "a  ."},
    {.name = "rpad", .signature = "(s text, length bigint, fill text) -> text", PADS(PAD_RIGHT),
     .example = "rpad('a', 4, 'xy')", .result = "axyx"},
    {.name = "reverse", .signature = "(s text) -> text", .kernel = reverse,
     .doc = "The characters from last to first.", .example = "reverse('né')", .result = "én"},
    {.name = "translate", .signature = "(s text, old text, new text) -> text", .kernel = translate,
     .doc = "Exchanges each character of `old` for the one at its place in `new`, or drops it.",
     .example = "translate('1,5 kg', ', ', '.')", .result = "1.5kg"},
    {OVERLAY, .signature = "(s text, new text, start integer) -> text",
     .doc = "Puts `new` in place of `count` characters, or as many as it has, from `start` on.",
     .example = "overlay('tarn' PLACING 'u' FROM 2)", .result = "turn"},
    {OVERLAY, .signature = "(s text, new text, start integer, count integer) -> text",
     .example = "overlay('tarn' PLACING 'i' FROM 2 FOR 2)", .result = "tin"},
    {OVERLAY, .signature = "(s bytea, new bytea, start integer) -> bytea",
     .example = "overlay('abc'::bytea PLACING 'x' FROM 2)", .result = "\\x617863"},
    {OVERLAY, .signature = "(s bytea, new bytea, start integer, count integer) -> bytea",
     .example = "overlay('abc'::bytea PLACING 'x' FROM 2 FOR 2)", .result = "\\x6178"},
    {0},
};
// clang-format on
