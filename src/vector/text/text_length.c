#include "vector/text/text_length.h"

#include "base/utf8.h"
#include "vector/packed.h"
#include "vector/text/fixed_text.h"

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
