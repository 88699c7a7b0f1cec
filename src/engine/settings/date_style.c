// DateStyle is two settings in one, a style and an order, and a change may name only one of them.
#include <strings.h>

#include "engine/settings/settings.h"

enum { KEEP = -1 };

typedef struct Word {
    const char *text;
    int dates, order;
    bool is_prefix; // It may go on with any letters.
} Word;

// The first word for each choice is how SHOW spells it.
static const Word words[] = {
    {"ISO", DATES_ISO, KEEP},
    {"SQL", DATES_SQL, KEEP},
    {"Postgres", DATES_POSTGRES, KEEP, true},
    {"German", DATES_GERMAN, KEEP},
    {"MDY", KEEP, FIELDS_MDY},
    {"DMY", KEEP, FIELDS_DMY},
    {"YMD", KEEP, FIELDS_YMD},
    {"US", KEEP, FIELDS_MDY},
    {"NonEuro", KEEP, FIELDS_MDY, true},
    {"Euro", KEEP, FIELDS_DMY, true},
};

static const Word *find_word(TextCursor text) {
    for (const Word *word = words; word < words + COUNT_OF(words); word++) {
        size_t length = strlen(word->text), left = cursor_left(&text);
        if ((word->is_prefix ? left >= length : left == length) &&
            strncasecmp(text.at, word->text, length) == 0)
            return word;
    }
    return NULL;
}

static const char *spelling(int dates, int order) {
    const Word *word = words;
    while (word->dates != dates || word->order != order)
        word++;
    return word->text;
}

typedef struct Half {
    int choice;
    bool is_named;
} Half;

// False if the text has named another choice already.
static bool name_half(Half *half, int choice) {
    if (choice == KEEP) return true;
    TRY(!half->is_named || half->choice == choice);
    *half = (Half){choice, true};
    return true;
}

static void suggest_half(Half *half, int choice) {
    if (!half->is_named) half->choice = choice;
}

static bool is_not_comma(char character) {
    return character != ',';
}

static bool read_words(TextCursor text, int32_t reset, Half *dates, Half *order) {
    if (cursor_done(&text)) return true;
    do {
        TextCursor item = cursor_trim(cursor_take(&text, is_not_comma));
        if (cursor_left(&item) >= 2 && *item.at == '"' && item.end[-1] == '"')
            item = (TextCursor){item.at + 1, item.end - 1};
        if (cursor_is_word(item, "default")) {
            suggest_half(dates, reset % DATE_STYLE_ORDER_UNIT);
            suggest_half(order, reset / DATE_STYLE_ORDER_UNIT);
            continue;
        }
        const Word *word = find_word(item);
        TRY(word && name_half(dates, word->dates) && name_half(order, word->order));
        if (word->dates == DATES_GERMAN) suggest_half(order, FIELDS_DMY);
    } while (cursor_accept(&text, ','));
    return true;
}

bool date_style_parse(const char *text, int32_t current, int32_t reset, Arena *arena,
                      SettingValue *out, Error *err) {
    Half dates = {current % DATE_STYLE_ORDER_UNIT}, order = {current / DATE_STYLE_ORDER_UNIT};
    if (!read_words(cursor_trim(cursor_over(text)), reset, &dates, &order)) {
        setting_fail_invalid(&setting_table[SETTING_DATE_STYLE], text, err);
        error_hint(err, "Give one of ISO, SQL, Postgres and German, one of MDY, DMY and YMD, or "
                        "one of each with a comma between.");
        return false;
    }
    *out = (SettingValue){.number = dates.choice + order.choice * DATE_STYLE_ORDER_UNIT,
                          .text = arena_format(arena, err, "%s, %s", spelling(dates.choice, KEEP),
                                               spelling(KEEP, order.choice))};
    return out->text != NULL;
}
