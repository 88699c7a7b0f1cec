#include "table/file_options.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "base/spelling.h"
#include "base/transient.h"
#include "vector/packed.h"
#include "vector/text/text_format.h"

// Moves `*names` past its first name, and gives that name's length.
static size_t take_name(const char **names) {
    size_t length = strcspn(*names, " ");
    *names += length + ((*names)[length] == ' ');
    return length;
}

static bool is_among(const char *name, const char *names) {
    while (*names) {
        const char *start = names;
        if (take_name(&names) == strlen(name) && memcmp(start, name, strlen(name)) == 0)
            return true;
    }
    return false;
}

bool option_fail(const FileOptions *options, const FileOption *option, const char *expected) {
    return FAIL_AT(options->err, option->position, SQLSTATE_INVALID_PARAMETER_VALUE,
                   "option \"%s\" must be %s", option->name, expected);
}

bool options_refuse(const FileOptions *options, const char *message) {
    return FAIL(options->err, SQLSTATE_INVALID_PARAMETER_VALUE, "%s", message);
}

bool option_find(FileOptions *options, const char *names, const FileOption **out) {
    *out = NULL;
    for (uint32_t i = 0; i < options->list.count; i++) {
        FileOption *option = &options->list.items[i];
        if (!is_among(option->name, names)) continue;
        if (*out)
            return FAIL_AT(options->err, option->position, SQLSTATE_SYNTAX_ERROR,
                           "option \"%s\" is given more than once", option->name);
        if (option->value.is_null) return option_fail(options, option, "other than NULL");
        option->is_used = true;
        *out = option;
    }
    return ARRAY_PUSH(options->arena, &options->asked, names, options->err);
}

// Reads the value's text as `id`, so that 1, 'true' and `on` all serve.
static bool convert(const FileOptions *options, const FileOption *option, TypeId id,
                    const TimeZone *zone, Datum *out, bool *fits) {
    Buffer text = buffer_new(options->arena);
    text_format(option->value.type, &option->value.as, TEXT_STYLE_IN(zone), &text);
    Error *err = options->err;
    *fits = buffer_text(&text, err) && text_parse(type_of(id), text.data, text.length,
                                                  TEXT_STYLE_IN(zone), options->arena, out, err);
    return *fits || !error_is_transient(err);
}

bool option_bool(FileOptions *options, const char *names, bool *out) {
    const FileOption *option;
    Datum datum;
    TRY(option_find(options, names, &option));
    if (!option) return true;
    bool fits;
    TRY(convert(options, option, TYPE_BOOL, NULL, &datum, &fits));
    if (!fits) return option_fail(options, option, "true or false");
    *out = datum.boolean;
    return true;
}

bool option_integer(FileOptions *options, const char *names, int64_t least, int64_t most,
                    int64_t *out) {
    const FileOption *option;
    Datum datum;
    TRY(option_find(options, names, &option));
    if (!option) return true;
    bool fits;
    TRY(convert(options, option, TYPE_INT64, NULL, &datum, &fits));
    if (fits && datum.i64 >= least && datum.i64 <= most) {
        *out = datum.i64;
        return true;
    }
    char expected[96];
    (void)snprintf(expected, sizeof expected, "a whole number from %" PRId64 " to %" PRId64, least,
                   most);
    return option_fail(options, option, expected);
}

bool option_real(FileOptions *options, const char *names, double least, double most,
                 const char *expected, double *out) {
    const FileOption *option;
    Datum datum;
    TRY(option_find(options, names, &option));
    if (!option) return true;
    bool fits;
    TRY(convert(options, option, TYPE_FLOAT64, NULL, &datum, &fits));
    bool is_within = fits && datum.f64 >= least && datum.f64 <= most; // NaN is not.
    if (!is_within) return option_fail(options, option, expected);
    *out = datum.f64;
    return true;
}

bool option_instant(FileOptions *options, const char *names, const TimeZone *zone, int64_t *out) {
    const FileOption *option;
    Datum datum;
    TRY(option_find(options, names, &option));
    if (!option) return true;
    bool fits = false;
    if (!type_is_number(option->value.type)) // 20240131 would pass for a date.
        TRY(convert(options, option, TYPE_TIMESTAMPTZ, zone, &datum, &fits));
    if (!fits) return option_fail(options, option, "a timestamp");
    *out = datum.i64;
    return true;
}

static bool is_textual(Type type) {
    return type_is_text(type) || type.id == TYPE_UNKNOWN;
}

static const char *copy_text(const FileOptions *options, const String *text) {
    return arena_text(options->arena, string_text(text), text->length, options->err);
}

bool option_text(FileOptions *options, const char *names, const char **out) {
    const FileOption *option;
    TRY(option_find(options, names, &option));
    if (!option) return true;
    if (!is_textual(option->value.type)) return option_fail(options, option, "text");
    return (*out = copy_text(options, &option->value.as.string)) != NULL;
}

static bool add_text(const FileOptions *options, const String *text, TextList *out) {
    const char *copy = copy_text(options, text);
    return copy && ARRAY_PUSH(options->arena, out, copy, options->err);
}

bool option_text_list(FileOptions *options, const char *names, TextList *out) {
    const FileOption *option;
    TRY(option_find(options, names, &option));
    if (!option) return true;
    *out = (TextList){0};
    const Value *value = &option->value;
    if (is_textual(value->type)) return add_text(options, &value->as.string, out);
    if (value->type.id != TYPE_LIST || !is_textual(type_element(value->type)))
        return option_fail(options, option, "text or a list of text");
    PackedList list = packed_list(&value->as.string, 0);
    for (uint32_t i = 0; i < list.count; i++) {
        Datum element;
        if (!packed_list_get(&list, i, &element))
            return option_fail(options, option, "without NULLs");
        TRY(add_text(options, &element.string, out));
    }
    return true;
}

bool option_field_texts(const FileOptions *options, const FileOption *option, const char *expected,
                        TextList *out) {
    Type record = option->value.type;
    if (record.id != TYPE_STRUCT) return option_fail(options, option, expected);
    *out = (TextList){0};
    for (uint32_t i = 0; i < record.child_count; i++) {
        PackedField field = packed_field(record, i);
        Datum text;
        if (!is_textual(record.children[i].type) ||
            !packed_field_get(&field, &option->value.as.string, &text))
            return option_fail(options, option, expected);
        TRY(add_text(options, &text.string, out));
    }
    return true;
}

bool option_choice(FileOptions *options, const char *names, const char *const *choices, int *out) {
    const FileOption *option;
    const char *text = NULL;
    TRY(option_text(options, names, &text) && option_find(options, names, &option));
    if (!text) return true;
    Buffer expected = buffer_new(options->arena);
    for (int i = 0; choices[i]; i++) {
        if (strcasecmp(text, choices[i]) == 0) {
            *out = i;
            return true;
        }
        buffer_format(&expected, "%s%s", i == 0 ? "one of " : ", ", choices[i]);
    }
    return buffer_text(&expected, options->err) && option_fail(options, option, expected.data);
}

static bool suggest(const FileOptions *options, const char *written, const char **out) {
    Spelling spelling = spelling_new(written);
    for (uint32_t i = 0; i < options->asked.count; i++) {
        for (const char *names = options->asked.items[i]; *names;) {
            const char *start = names;
            const char *name = arena_text(options->arena, start, take_name(&names), options->err);
            TRY(name);
            spelling_consider(&spelling, name);
        }
    }
    *out = spelling.best;
    return true;
}

bool options_check_used(const FileOptions *options, const char *owner) {
    for (uint32_t i = 0; i < options->list.count; i++) {
        const FileOption *option = &options->list.items[i];
        if (option->is_used) continue;
        const char *meant;
        TRY(suggest(options, option->name, &meant));
        error_set(options->err, option->position, SQLSTATE_SYNTAX_ERROR, "%s has no option \"%s\"",
                  owner, option->name);
        if (meant) error_hint(options->err, "Did you mean \"%s\"?", meant);
        return false;
    }
    return true;
}
