// Fills values into a template, and quotes text for SQL.
#include <ctype.h>
#include <stdlib.h>

#include "expr/functions/hooks.h"
#include "expr/functions/text/characters.h"
#include "expr/functions/text/conversion.h"
#include "expr/functions/text/printf.h"
#include "expr/functions/text/string.h"
#include "expr/functions/text_result.h"
#include "sql/identifier.h"
#include "vector/text/text_format.h"

static void append_literal(Buffer *out, const String *text) {
    if (memchr(string_text(text), '\\', text->length)) buffer_append_char(out, 'E');
    buffer_append_char(out, '\'');
    for (const char *at = string_text(text); at < text_end(text); at++) {
        if (*at == '\'' || *at == '\\') buffer_append_char(out, *at);
        buffer_append_char(out, *at);
    }
    buffer_append_char(out, '\'');
}

// `style` is one of format's: 's', 'I' or 'L'. `text` is NULL for a NULL.
static bool append_styled(Buffer *out, char style, const String *text, Error *err) {
    if (!text && style == 'I')
        return FAIL(err, SQLSTATE_NULL_VALUE_NOT_ALLOWED,
                    "null values cannot be formatted as an SQL identifier");
    if (!text) {
        buffer_append_text(out, style == 'L' ? "NULL" : "");
    } else if (style == 'L') {
        append_literal(out, text);
    } else if (style == 'I') {
        identifier_write((TextCursor){string_text(text), text_end(text)}, out);
    } else {
        append_string(out, text);
    }
    return true;
}

static const String *text_or_null(const Call *call, size_t arg, size_t row) {
    return call_arg_is_null(call, arg, row) ? NULL : &CALL_ARG(String, call, arg, row);
}

static bool quote_row(const Call *call, size_t row, Buffer *out) {
    return append_styled(out, (char)call_variant(call), text_or_null(call, 0, row), call->err);
}
WRITING_KERNEL(quote)

// ---- format

typedef struct Template {
    const Call *call;
    size_t row;
    const char *at, *end;
    size_t next_arg;
} Template;

static bool fail_template(const Template *t, const char *message) {
    return FAIL(t->call->err, SQLSTATE_INVALID_PARAMETER_VALUE, "%s", message);
}

static bool take(Template *t, char character) {
    bool matches = t->at < t->end && *t->at == character;
    t->at += matches;
    return matches;
}

static bool read_number(Template *t, int64_t *out) {
    for (*out = 0; t->at < t->end && isdigit((uint8_t)*t->at); t->at++) {
        *out = *out * 10 + (*t->at - '0');
        if (*out > INT32_MAX)
            return FAIL(t->call->err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
                        "number is out of range");
    }
    return true;
}

// Reads "2$". Leaves `*out` at 0 if something else follows.
static bool read_position(Template *t, int64_t *out) {
    const char *start = t->at;
    TRY(read_number(t, out));
    if (t->at > start && take(t, '$'))
        return *out > 0 ||
               fail_template(t, "format specifies argument 0, but arguments are numbered from 1");
    t->at = start;
    *out = 0;
    return true;
}

static bool take_argument(Template *t, int64_t position, const String **out) {
    if (position > 0) t->next_arg = (size_t)position;
    if (t->next_arg >= t->call->arg_count)
        return fail_template(t, "too few arguments for format()");
    *out = text_or_null(t->call, t->next_arg++, t->row);
    return true;
}

// A negative width pads on the right.
static bool read_width(Template *t, int64_t *out) {
    bool pads_right = false;
    while (take(t, '-'))
        pads_right = true;
    if (take(t, '*')) {
        int64_t position;
        const String *text;
        Datum width = {0};
        TRY(read_position(t, &position) && take_argument(t, position, &text));
        TRY(!text || text_parse(type_of(TYPE_INT32), string_text(text), text->length, NULL,
                                t->call->scratch, &width, t->call->err));
        *out = width.i32;
    } else {
        TRY(read_number(t, out));
    }
    if (pads_right) *out = -llabs(*out);
    return llabs(*out) <= (int64_t)STRING_MAX_BYTES || text_too_long(t->call);
}

static bool fill_in(Template *t, Buffer *out) {
    int64_t position;
    int64_t width;
    TRY(read_position(t, &position) && read_width(t, &width));
    if (t->at == t->end) return fail_template(t, "unterminated format() type specifier");
    if (!strchr("sIL", *t->at))
        return FAIL(t->call->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "unrecognized format() type specifier \"%.*s\"",
                    (int)(skip_characters(t->at, t->end, 1) - t->at), t->at);
    const String *text;
    size_t start = out->length;
    TRY(take_argument(t, position, &text) && append_styled(out, *t->at++, text, t->call->err));
    pad_written_text(out, start, (size_t)llabs(width), ' ', width < 0 ? ALIGN_LEFT : ALIGN_RIGHT);
    return true;
}

static bool format_row(const Call *call, size_t row, Buffer *out) {
    const String *text = text_or_null(call, 0, row);
    if (!text) return call_set_null(call, row);
    Template t = {
        .call = call, .row = row, .at = string_text(text), .end = text_end(text), .next_arg = 1};
    while (t.at < t.end) {
        char character = *t.at++;
        if (character == '%' && !take(&t, '%'))
            TRY(fill_in(&t, out));
        else
            buffer_append_char(out, character);
    }
    return true;
}

static bool format(const Call *call) {
    if (format_has_fields(call->expr->args, call->arg_count)) return format_fields(call);
    return call_write_each_row(call, format_row);
}

static bool bind_format(BIND_PARAMETERS) {
    return format_has_fields(args, count) ? conversion_bind(builder, function, args, count, result)
                                          : bind_as_output(builder, function, args, count, result);
}

#define FORMAT                                                                                     \
    .name = "format", .kernel = format, .bind = bind_format,                                       \
    .flags = FUNCTION_CAN_FAIL | FUNCTION_HANDLES_NULLS | FUNCTION_MAY_BE_NULL

// clang-format off
const Function format_functions[] = {
    {FORMAT, .signature = "(template text, x any...) -> text",
     .doc = "Fills in `%s` with text, `%I` with a name and `%L` with a literal. A place such as `2$` "
            "and a width such as `-8` or `*` may follow the `%`. A literal template without these "
            "may have DuckDB's [fields](patterns.md#templates), such as `{}` and `{:.2f}`.",
     .example = "format('%I = %L', 'My Col', 'it''s')", .result = "\"My Col\" = 'it''s'"},
    {FORMAT, .signature = "(template text) -> text", .example = "format('5%%')", .result = "5%"},
    {.name = "quote_ident", .signature = "(s text) -> text", .kernel = quote, .variant = 'I',
     .flags = FUNCTION_CAN_FAIL, .doc = "`s` as a name in SQL, in quotes if it needs them.",
     .example = "quote_ident('order')", .result = "\"order\""},
    {.name = "quote_literal", .signature = "(x any) -> text", .kernel = quote, .variant = 'L',
     .flags = FUNCTION_CAN_FAIL, .bind = bind_as_text, .doc = "`x` as a quoted literal in SQL.",
     .example = "quote_literal('it''s')", .result = "'it''s'"},
    {.name = "quote_nullable", .signature = "(x any) -> text", .kernel = quote, .variant = 'L',
     .flags = FUNCTION_CAN_FAIL | FUNCTION_HANDLES_NULLS, .bind = bind_as_text,
     .doc = "Like `quote_literal`, but a NULL gives the word.",
     .example = "quote_nullable(NULL)", .result = "NULL"},
    {0},
};
// clang-format on
