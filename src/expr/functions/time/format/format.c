// Compiles formats, and knows the words that their parts stand for.
#include "expr/functions/time/format/format.h"

#include <strings.h>

#include "vector/time/calendar_names.h"

enum { NAME_WIDTH = 9, SHORT_NAME_BYTES = 3, NUMBER_MAX_BYTES = 32 };

// Where one pattern starts with another, the longer comes first. Each may also be in lower case.
// clang-format off
static const FormatItem patterns[] = {
    {PART_ERA, 0, ITEM_DOTTED, "A.D."},       {PART_ERA, 0, ITEM_DOTTED, "B.C."},
    {PART_ERA, 0, 0, "AD"},                   {PART_ERA, 0, 0, "BC"},
    {PART_MERIDIEM, 0, ITEM_DOTTED, "A.M."},  {PART_MERIDIEM, 0, ITEM_DOTTED, "P.M."},
    {PART_MERIDIEM, 0, 0, "AM"},              {PART_MERIDIEM, 0, 0, "PM"},
    {PART_CENTURY, 2, 0, "CC"},               {PART_GROUPED_YEAR, 3, 0, "Y,YYY"},
    {PART_YEAR, 4, 0, "YYYY"},                {PART_YEAR, 3, 0, "YYY"},
    {PART_YEAR, 2, 0, "YY"},                  {PART_YEAR, 1, 0, "Y"},
    {PART_ISO_DAY_OF_YEAR, 3, 0, "IDDD"},     {PART_ISO_WEEKDAY, 1, 0, "ID"},
    {PART_ISO_WEEK, 2, 0, "IW"},              {PART_ISO_YEAR, 4, 0, "IYYY"},
    {PART_ISO_YEAR, 3, 0, "IYY"},             {PART_ISO_YEAR, 2, 0, "IY"},
    {PART_ISO_YEAR, 1, 0, "I"},               {PART_QUARTER, 1, 0, "Q"},
    {PART_MONTH_NAME, NAME_WIDTH, ITEM_UPPER_CASE, "MONTH"},
    {PART_MONTH_NAME, 0, ITEM_UPPER_CASE | ITEM_SHORT, "MON"},
    {PART_MONTH_NAME, NAME_WIDTH, 0, "Month"}, {PART_MONTH_NAME, 0, ITEM_SHORT, "Mon"},
    {PART_MONTH, 2, 0, "MM"},                 {PART_ROMAN_MONTH, 4, 0, "RM"},
    {PART_WEEK_OF_YEAR, 2, 0, "WW"},          {PART_WEEK_OF_MONTH, 1, 0, "W"},
    {PART_DAY_NAME, NAME_WIDTH, ITEM_UPPER_CASE, "DAY"},
    {PART_DAY_NAME, 0, ITEM_UPPER_CASE | ITEM_SHORT, "DY"},
    {PART_DAY_NAME, NAME_WIDTH, 0, "Day"},    {PART_DAY_NAME, 0, ITEM_SHORT, "Dy"},
    {PART_DAY_OF_YEAR, 3, 0, "DDD"},          {PART_DAY, 2, 0, "DD"},
    {PART_WEEKDAY, 1, 0, "D"},                {PART_JULIAN_DAY, 1, 0, "J"},
    {PART_HOUR, 2, 0, "HH24"},                {PART_HOUR_OF_12, 2, 0, "HH12"},
    {PART_HOUR_OF_12, 2, 0, "HH"},            {PART_MINUTE, 2, 0, "MI"},
    {PART_SECOND_OF_DAY, 5, 0, "SSSSS"},      {PART_SECOND_OF_DAY, 4, 0, "SSSS"},
    {PART_SECOND, 2, 0, "SS"},                {PART_FRACTION, 3, 0, "MS"},
    {PART_FRACTION, 6, 0, "US"},              {PART_FIXED_WIDTH, 0, 0, "FX"},
    {PART_FRACTION, 1, ITEM_ROUNDS, "FF1"},   {PART_FRACTION, 2, ITEM_ROUNDS, "FF2"},
    {PART_FRACTION, 3, ITEM_ROUNDS, "FF3"},   {PART_FRACTION, 4, ITEM_ROUNDS, "FF4"},
    {PART_FRACTION, 5, ITEM_ROUNDS, "FF5"},   {PART_FRACTION, 6, ITEM_ROUNDS, "FF6"},
    {PART_ZONE_HOUR, 2, 0, "TZH"},            {PART_ZONE_MINUTE, 2, 0, "TZM"},
    {PART_ZONE_LABEL, 0, 0, "TZ"},            {PART_ZONE_OFFSET, 2, 0, "OF"},
};

static const FormatItem specifiers[] = {
    {PART_DAY_NAME, 0, ITEM_SHORT, "%a"},     {PART_DAY_NAME, 0, 0, "%A"},
    {PART_MONTH_NAME, 0, ITEM_SHORT, "%b"},   {PART_MONTH_NAME, 0, ITEM_SHORT, "%h"},
    {PART_MONTH_NAME, 0, 0, "%B"},            {PART_MONTH, 2, 0, "%m"},
    {PART_SIGNED_YEAR, 4, 0, "%Y"},           {PART_SIGNED_YEAR, 2, 0, "%y"},
    {PART_SIGNED_ISO_YEAR, 4, 0, "%G"},       {PART_ISO_WEEK, 2, 0, "%V"},
    {PART_SUNDAY_WEEK, 2, 0, "%U"},           {PART_MONDAY_WEEK, 2, 0, "%W"},
    {PART_DAY, 2, 0, "%d"},                   {PART_DAY_OF_YEAR, 3, 0, "%j"},
    {PART_WEEKDAY_FROM_ZERO, 1, 0, "%w"},     {PART_ISO_WEEKDAY, 1, 0, "%u"},
    {PART_HOUR, 2, 0, "%H"},                  {PART_HOUR_OF_12, 2, 0, "%I"},
    {PART_MERIDIEM, 0, 0, "%p"},              {PART_MINUTE, 2, 0, "%M"},
    {PART_SECOND, 2, 0, "%S"},                {PART_FRACTION, 3, 0, "%g"},
    {PART_FRACTION, 6, 0, "%f"},              {PART_FRACTION, 9, 0, "%n"},
    {PART_ZONE_OFFSET, 2, 0, "%z"},           {PART_ZONE_NAME, 0, 0, "%Z"},
    {PART_LITERAL, 1, 0, "%%"},
};
// clang-format on

static const struct {
    char letter;
    const char *meaning;
} shorthands[] = {
    {'c', "%Y-%m-%d %H:%M:%S"}, {'x', "%Y-%m-%d"}, {'X', "%H:%M:%S"}, {'T', "%H:%M:%S"}};

// A compiler runs twice: without `items` to count them, and then to fill them in.
typedef bool Compiler(TextCursor text, TimeFormat *format, Error *err);

static void add(TimeFormat *format, FormatItem item) {
    if (format->items) format->items[format->count] = item;
    format->count++;
    if (item.part == PART_LITERAL)
        format->max_bytes += item.width;
    else
        format->max_bytes += item.part == PART_ZONE_NAME ? ZONE_NAME_MAX_BYTES : NUMBER_MAX_BYTES;
}

static void add_literal(TimeFormat *format, TextCursor *text, uint8_t flags) {
    const char *start = text->at;
    cursor_skip_character(text);
    add(format, (FormatItem){PART_LITERAL, (uint8_t)(text->at - start), flags, start});
}

static bool compile(Compiler *compiler, TextCursor text, Arena *arena, TimeFormat *out,
                    Error *err) {
    TimeFormat counted = {0};
    TRY(compiler(text, &counted, err));
    *out = (TimeFormat){.items = arena_array(arena, counted.count, sizeof(FormatItem), err)};
    return out->items && compiler(text, out, err);
}

// ---- PostgreSQL's patterns

static bool take_spelling(TextCursor *text, const char *word, bool in_lower_case) {
    size_t length = 0;
    for (; word[length] != '\0'; length++)
        TRY(cursor_peek(text, length) ==
            (in_lower_case ? ascii_lower(word[length]) : word[length]));
    text->at += length;
    return true;
}

static bool take_either_case(TextCursor *text, const char *word) {
    return take_spelling(text, word, false) || take_spelling(text, word, true);
}

static bool take_pattern(TextCursor *text, FormatItem *item) {
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        *item = patterns[i];
        if (take_spelling(text, item->text, false)) return true;
        if (!take_spelling(text, item->text, true)) continue;
        if (item->part > PART_LAST_NUMBER)
            item->flags = (item->flags & ~ITEM_UPPER_CASE) | ITEM_LOWER_CASE;
        return true;
    }
    return false;
}

static void take_suffix(TextCursor *text, FormatItem *item) {
    bool is_upper = take_spelling(text, "TH", false);
    bool is_ordinal = is_upper || take_spelling(text, "TH", true);
    if (!is_ordinal) take_spelling(text, "SP", false); // PostgreSQL ignores it too.
    if (is_ordinal && item->part <= PART_LAST_NUMBER && item->part != PART_ZONE_MINUTE)
        item->flags |= ITEM_ORDINAL | (is_upper ? ITEM_UPPER_CASE : 0);
}

static void take_quoted(TextCursor *text, TimeFormat *format) {
    while (!cursor_done(text) && !cursor_accept(text, '"')) {
        if (cursor_left(text) > 1) cursor_accept(text, '\\');
        add_literal(format, text, ITEM_QUOTED);
    }
}

// TM asks for translated names, which are the English ones, without padding.
static bool compile_patterns(TextCursor text, TimeFormat *format, Error *err) {
    UNUSED(err);
    while (!cursor_done(&text)) {
        bool fills = take_either_case(&text, "FM");
        bool translates = !fills && take_either_case(&text, "TM");
        FormatItem item;
        if (take_pattern(&text, &item)) {
            bool is_name = item.part == PART_MONTH_NAME || item.part == PART_DAY_NAME;
            if (fills || (translates && is_name)) item.flags |= ITEM_UNPADDED;
            take_suffix(&text, &item);
            add(format, item);
        } else if (cursor_accept(&text, '"')) {
            take_quoted(&text, format);
        } else if (!cursor_done(&text)) {
            if (cursor_peek(&text, 1) == '"') cursor_accept(&text, '\\');
            add_literal(format, &text, 0);
        }
    }
    return true;
}

bool time_format_from_patterns(TextCursor text, Arena *arena, TimeFormat *out, Error *err) {
    return compile(compile_patterns, text, arena, out, err);
}

// ---- strftime's specifiers

static bool add_specifier(TimeFormat *format, char letter, bool is_unpadded) {
    TRY(!is_unpadded || strchr("dmyHIMSj", letter));
    for (size_t i = 0; i < COUNT_OF(specifiers); i++) {
        FormatItem item = specifiers[i];
        if (item.text[1] != letter) continue;
        if (is_unpadded) item.flags |= ITEM_UNPADDED;
        add(format, item);
        return true;
    }
    return false;
}

static const char *find_shorthand(char letter) {
    for (size_t i = 0; i < COUNT_OF(shorthands); i++)
        if (shorthands[i].letter == letter) return shorthands[i].meaning;
    return NULL;
}

static bool compile_specifiers(TextCursor text, TimeFormat *format, Error *err) {
    while (!cursor_done(&text)) {
        TextCursor rest = text;
        if (!cursor_accept(&text, '%')) {
            add_literal(format, &text, 0);
            continue;
        }
        bool is_unpadded = cursor_accept(&text, '-');
        const char *meaning = is_unpadded ? NULL : find_shorthand(cursor_peek(&text, 0));
        if (meaning)
            TRY(compile_specifiers((TextCursor){meaning, meaning + strlen(meaning)}, format, err));
        else if (!add_specifier(format, cursor_peek(&text, 0), is_unpadded))
            return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                        "unrecognized format specifier at \"%.*s\"", QUOTED(rest));
        text.at++;
    }
    return true;
}

bool time_format_from_specifiers(TextCursor text, Arena *arena, TimeFormat *out, Error *err) {
    return compile(compile_specifiers, text, arena, out, err);
}

bool time_format_specifiers_are_valid(TextCursor text) {
    Error ignored;
    return compile_specifiers(text, &(TimeFormat){0}, &ignored);
}

// ---- Words

size_t time_format_words(const FormatItem *item, const char *const **words) {
    static const char *const roman[] = {"I",   "II",   "III", "IV", "V",  "VI",
                                        "VII", "VIII", "IX",  "X",  "XI", "XII"};
    static const char *const meridiems[2][2] = {{"AM", "PM"}, {"A.M.", "P.M."}};
    static const char *const eras[2][2] = {{"AD", "BC"}, {"A.D.", "B.C."}};
    bool is_dotted = item->flags & ITEM_DOTTED;
    switch (item->part) {
    case PART_MONTH_NAME: *words = month_names; return COUNT_OF(month_names);
    case PART_ROMAN_MONTH: *words = roman; return COUNT_OF(roman);
    case PART_DAY_NAME: *words = weekday_names; return COUNT_OF(weekday_names);
    case PART_MERIDIEM: *words = meridiems[is_dotted]; return 2;
    default: *words = eras[is_dotted]; return 2;
    }
}

bool time_format_take_word(const FormatItem *item, TextCursor *cursor, int32_t *out) {
    const char *const *words;
    size_t count = time_format_words(item, &words);
    size_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        if (ascii_lower(words[i][0]) != ascii_lower(cursor_peek(cursor, 0))) continue;
        size_t length = item->flags & ITEM_SHORT ? SHORT_NAME_BYTES : strlen(words[i]);
        if (length <= longest || length > cursor_left(cursor) ||
            strncasecmp(cursor->at, words[i], length) != 0)
            continue;
        longest = length;
        *out = (int32_t)i;
    }
    cursor->at += longest;
    return longest > 0;
}
