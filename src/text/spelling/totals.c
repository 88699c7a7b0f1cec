#include "text/spelling/totals.h"

static bool is_punctuation(char character) {
    return (uint8_t)character < 0x80 && !ascii_is_letter(character) && !ascii_is_digit(character);
}

static bool is_in_phrase(char character) {
    return character == ' ' || !is_punctuation(character);
}

bool totals_label_opens(TextCursor row) {
    static const char *const labels[] = {"total", "totals", "grand total",    "sum",
                                         "summe", "gesamt", "gesamtergebnis", "totale",
                                         "totaal"};
    cursor_take(&row, is_punctuation);
    TextCursor phrase = cursor_trim(cursor_take(&row, is_in_phrase));
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (cursor_is_word(phrase, labels[i])) return true;
    return false;
}
