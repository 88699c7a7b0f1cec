// Spells out the units that an interval literal's fields imply, and then parses it as any other.
#include "plan/bind/expression/interval_literal.h"

#include <ctype.h>

#include "vector/text/text_format.h"
#include "vector/time/calendar.h"

typedef struct Word {
    const char *start, *end;
} Word;

// The last word in the text from `start` to `end`. It is empty if there is none.
static Word last_word(const char *start, const char *end) {
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    Word word = {.start = end, .end = end};
    while (word.start > start && !isspace((unsigned char)word.start[-1]))
        word.start--;
    return word;
}

static const char *after_sign(Word word) {
    return word.start + (*word.start == '-' || *word.start == '+');
}

static bool is_number(Word word) {
    const char *digits = after_sign(word);
    return digits < word.end && digits + strspn(digits, "0123456789.") == word.end;
}

// Whether the word is two numbers around one colon.
static bool is_short_time(Word word) {
    const char *colon = memchr(word.start, ':', (size_t)(word.end - word.start));
    return colon && is_number((Word){word.start, colon}) && is_number((Word){colon + 1, word.end});
}

static void append_span(Buffer *out, const char *start, const char *end) {
    buffer_append(out, start, (size_t)(end - start));
}

static void spell_out(const char *text, const AstType *type, Buffer *out) {
    static const char *const units[] = {
        [AST_FIELD_YEAR] = "year", [AST_FIELD_MONTH] = "month",   [AST_FIELD_DAY] = "day",
        [AST_FIELD_HOUR] = "hour", [AST_FIELD_MINUTE] = "minute", [AST_FIELD_SECOND] = "second",
    };
    Word last = last_word(text, text + strlen(text));
    bool is_minute_to_second =
        type->first_field == AST_FIELD_MINUTE && type->last_field == AST_FIELD_SECOND;
    if (is_number(last)) {
        append_span(out, text, last.start);
        // A number before the hours counts days.
        if (type->last_field == AST_FIELD_HOUR && is_number(last_word(text, last.start)))
            buffer_append_text(out, "day ");
        append_span(out, last.start, last.end);
        buffer_format(out, " %s", units[type->last_field]);
    } else if (is_minute_to_second && is_short_time(last)) {
        append_span(out, text, after_sign(last));
        buffer_append_text(out, "0:");
        append_span(out, after_sign(last), last.end);
    } else {
        buffer_append_text(out, text);
    }
}

static void cut_off_below(AstIntervalField field, Interval *interval) {
    if (field == AST_FIELD_YEAR) interval->months -= interval->months % 12;
    if (field <= AST_FIELD_MONTH) interval->days = 0;
    if (field <= AST_FIELD_DAY) interval->microseconds = 0;
    if (field == AST_FIELD_HOUR)
        interval->microseconds -= interval->microseconds % MICROSECONDS_PER_HOUR;
    if (field == AST_FIELD_MINUTE)
        interval->microseconds -= interval->microseconds % MICROSECONDS_PER_MINUTE;
}

bool interval_literal_parse(const char *text, const AstType *type, const TextStyle *style,
                            Arena *arena, Interval *out, Error *err) {
    Buffer spelt = buffer_new(arena);
    spell_out(text, type, &spelt);
    const char *full_text = buffer_text(&spelt, err);
    TRY(full_text);
    Datum datum;
    TRY(text_parse(type_of(TYPE_INTERVAL), full_text, spelt.length, style, arena, &datum, err));
    *out = datum.interval;
    cut_off_below(type->last_field, out);
    return true;
}
