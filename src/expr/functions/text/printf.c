// Reads the templates of DuckDB's printf and format.
#include "expr/functions/text/printf.h"

#include "expr/functions/hooks.h"
#include "expr/functions/text/conversion.h"
#include "expr/functions/text_result.h"

static bool next_is_among(const TextCursor *cursor, const char *characters) {
    return !cursor_done(cursor) && strchr(characters, *cursor->at);
}

// The character, or 0.
static char take_among(TextCursor *cursor, const char *characters) {
    return next_is_among(cursor, characters) ? *cursor->at++ : '\0';
}

// ---- printf

// %[place$][flags][width][.precision]letter
static bool read_conversion(TextCursor *cursor, Conversion *out) {
    TextCursor ahead = *cursor;
    int place = conversion_read_count(&ahead);
    if (place > 0 && cursor_accept(&ahead, '$')) {
        out->arg = (size_t)place;
        *cursor = ahead;
    }
    for (char flag; (flag = take_among(cursor, "-0,#+ "));) {
        if (flag == '-') out->alignment = ALIGN_LEFT;
        if (flag == '+' || (flag == ' ' && !out->sign)) out->sign = flag;
        out->pads_zeros |= flag == '0';
        out->groups |= flag == ',';
        out->is_alternate |= flag == '#';
    }
    out->width = conversion_read_count(cursor);
    if (cursor_accept(cursor, '.')) out->precision = conversion_read_count(cursor);
    while (next_is_among(cursor, "hl"))
        cursor->at++;
    TRY(!cursor_done(cursor));
    out->letter = *cursor->at++;
    return true;
}

// ---- format

// {[place][:[[fill]alignment][sign][#][0][width][,][.precision][letter]]}
static bool read_field(TextCursor *cursor, const Call *call, Conversion *out) {
    if (ascii_is_digit(cursor_peek(cursor, 0)))
        out->arg = 1 + (size_t)conversion_read_count(cursor);
    Type type = call->args[MIN(out->arg, call->arg_count - 1)].type;
    out->alignment = type_is_number(type) ? ALIGN_RIGHT : ALIGN_LEFT;
    if (cursor_accept(cursor, ':')) {
        char second = cursor_peek(cursor, 1);
        if (second && strchr("<>^", second) && *cursor->at != '}') out->fill = *cursor->at++;
        switch (take_among(cursor, "<>^")) {
        case '<': out->alignment = ALIGN_LEFT; break;
        case '>': out->alignment = ALIGN_RIGHT; break;
        case '^': out->alignment = ALIGN_CENTRE; break;
        default: break;
        }
        out->sign = take_among(cursor, "+ ");
        out->is_alternate = cursor_accept(cursor, '#');
        out->pads_zeros = cursor_accept(cursor, '0');
        out->width = conversion_read_count(cursor);
        out->groups = cursor_accept(cursor, ',');
        if (cursor_accept(cursor, '.')) out->precision = conversion_read_count(cursor);
        if (ascii_is_letter(cursor_peek(cursor, 0))) out->letter = *cursor->at++;
    }
    if (!out->letter && !type_is_float(type)) out->letter = type_is_number(type) ? 'd' : 's';
    if (!out->letter && out->precision >= 0) out->letter = 'g';
    return cursor_accept(cursor, '}');
}

bool format_has_fields(const Expr *const *args, uint32_t count) {
    if (count == 1 || !expr_has_value(args[0])) return false;
    bool has_field = false;
    for (TextCursor text = string_cursor(&args[0]->value.as.string); !cursor_done(&text);) {
        char character = *text.at++;
        if (character == '%' && next_is_among(&text, "sIL%-*0123456789")) return false;
        if (character != '{') continue;
        conversion_read_count(&text);
        has_field |= next_is_among(&text, ":}");
    }
    return has_field;
}

// ---- Both

// `marks` are the characters that are doubled to stand for themselves.
static bool fill_template(const Call *call, size_t row, const char *marks, Buffer *out) {
    size_t next_arg = 1;
    for (TextCursor text = string_cursor(&CALL_ARG(String, call, 0, row)); !cursor_done(&text);) {
        char character = *text.at++;
        if (!strchr(marks, character) || cursor_accept(&text, character)) {
            buffer_append_char(out, character);
            continue;
        }
        Conversion conversion = {.arg = next_arg++, .fill = ' ', .precision = -1};
        bool is_valid = character == '%' ? read_conversion(&text, &conversion)
                                         : character == '{' && read_field(&text, call, &conversion);
        if (!is_valid) return conversion_fail_invalid(call);
        TRY(conversion_write(&conversion, call, row, out));
    }
    return true;
}

static bool print_row(const Call *call, size_t row, Buffer *out) {
    return fill_template(call, row, "%", out);
}
WRITING_KERNEL(print)

static bool format_fields_row(const Call *call, size_t row, Buffer *out) {
    for (size_t arg = 1; arg < call->arg_count; arg++)
        if (call_arg_is_null(call, arg, row)) return call_set_null(call, row);
    return fill_template(call, row, "{}", out);
}

bool format_fields(const Call *call) {
    return call_write_each_row(call, format_fields_row);
}

// clang-format off
const Function printf_functions[] = {
    {.name = "printf", .signature = "(template text, x any...) -> text", .kernel = print,
     .flags = FUNCTION_CAN_FAIL, .bind = conversion_bind,
     .doc = "Fills in `%s`, `%d`, `%x`, `%o`, `%b`, `%f`, `%e` and `%g` as C does. The flag `,` groups thousands.",
     .example = "printf('%s: %,.2f', 'sum', 1234.5)", .result = "sum: 1,234.50"},
    {.name = "printf", .signature = "(template text) -> text", .kernel = print,
     .flags = FUNCTION_CAN_FAIL, .example = "printf('5%%')", .result = "5%"},
    {0},
};
// clang-format on
