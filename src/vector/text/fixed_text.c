#include "vector/text/fixed_text.h"

#include "base/utf8.h"
#include "vector/packed.h"
#include "vector/system_type.h"

enum { NAME_MAX_BYTES = 63 };

bool text_fit(Type type, String text, Arena *arena, String *out, Error *err) {
    *out = text;
    if (type.system == SYSTEM_NAME && text.length > NAME_MAX_BYTES)
        *out =
            string_make(string_text(&text), utf8_valid_prefix(string_text(&text), NAME_MAX_BYTES));
    if (type.system == SYSTEM_CHAR) type.length = 1;
    if (type.length == 0 || (type.id != TYPE_CHAR && text.length <= type.length)) return true;
    const char *bytes = string_text(&text);
    size_t kept = 0;
    size_t missing = type.length;
    for (; kept < text.length; kept++) {
        if (utf8_is_continuation(bytes[kept])) continue;
        if (missing == 0) break;
        missing--;
    }
    if (type.id != TYPE_CHAR || missing == 0) {
        *out = string_make(bytes, kept);
        return true;
    }
    char room[sizeof text.inline_text];
    char *padded = kept + missing <= sizeof room ? room : arena_bytes(arena, kept + missing, err);
    TRY(padded);
    memcpy(padded, bytes, kept);
    memset(padded + kept, ' ', missing);
    *out = string_make(padded, kept + missing);
    return true;
}

bool text_check_length(Type type, const String *value, Error *err) {
    if (type.id == TYPE_LIST) {
        PackedList list = packed_list(value, 0);
        for (uint32_t i = 0; i < list.count; i++) {
            String element = packed_list_string(&list, i); // Empty for a NULL.
            TRY(text_check_length(type_element(type), &element, err));
        }
        return true;
    }
    if (type.length == 0 || value->length <= type.length) return true;
    String text = text_without_padding(value);
    return utf8_count_characters(string_text(&text), text.length) <= type.length ||
           FAIL(err, SQLSTATE_STRING_DATA_RIGHT_TRUNCATION, "value too long for type %s",
                type_name(type).text);
}
