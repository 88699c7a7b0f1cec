// A value that text_parse accepts must print as text that reads back to the same value. The input's
// first byte picks the type, and the rest is the text.
#include "base/utf8.h"
#include "target.h"
#include "vector/text_format.h"

static Type pick_type(uint8_t choice) {
    TypeId id = TYPE_BOOL + choice % (TYPE_INTERVAL - TYPE_BOOL + 1);
    if (id != TYPE_NUMERIC) return type_of(id);
    unsigned precision = 1 + choice % NUMERIC_MAX_DIGITS;
    return type_numeric(precision, choice % (precision + 1));
}

static void fuzz_one(const uint8_t *data, size_t bytes, Arena *arena) {
    if (bytes == 0) return;
    const char *text = (const char *)data + 1;
    if (!utf8_is_valid(text, bytes - 1)) return; // SQL and files are checked before they get here.

    Error err = {0};
    Value value = {.type = pick_type(data[0])};
    if (!text_parse(value.type, text, bytes - 1, NULL, arena, &value.as, &err)) {
        require_clear_error(&err);
        return;
    }
    Buffer printed = buffer_new(arena);
    text_format(value.type, &value.as, NULL, &printed);
    REQUIRE(buffer_text(&printed, &err));
    Value reread = {.type = value.type};
    REQUIRE(text_parse(value.type, printed.data, printed.length, NULL, arena, &reread.as, &err));
    REQUIRE(value_compare(&value, &reread) == 0);
}
