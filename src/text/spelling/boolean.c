#include "text/spelling/boolean.h"

bool spelt_boolean_read(TextCursor text, SpeltBoolean *out) {
    // Excel writes these in its own language.
    static const struct {
        const char *word;
        SpeltBoolean meaning;
    } words[] = {
        {"true", {true, true}},      {"false", {false, true}},  {"t", {true, false}},
        {"f", {false, false}},       {"yes", {true, false}},    {"no", {false, false}},
        {"y", {true, false}},        {"n", {false, false}},     {"wahr", {true, true}},
        {"falsch", {false, true}},   {"vrai", {true, true}},    {"faux", {false, false}},
        {"verdadero", {true, true}}, {"falso", {false, false}},
    };
    text = cursor_trim(text);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (!cursor_is_word(text, words[i].word)) continue;
        *out = words[i].meaning;
        return true;
    }
    return false;
}
