#include "vector/map_keys.h"

#include "base/stable_sort.h"
#include "vector/order_key.h"
#include "vector/packed.h"

static int compare_keys(const void *a, const void *b) {
    return string_compare(a, b);
}

bool map_check_keys(Type type, const String *map, Arena *scratch, Error *err) {
    Type entry = type_element(type);
    Type key_type = entry.children[0].type;
    PackedList entries = packed_list(map, 0);
    if (entries.count < 2 || !type_is_comparable(key_type)) return true;
    String *keys = arena_buffer(scratch, entries.count, sizeof *keys, err);
    TRY(keys);
    PackedField field = packed_field(entry, 0);
    Buffer bytes = buffer_new(scratch);
    for (uint32_t i = 0; i < entries.count; i++) {
        String record = packed_list_string(&entries, i);
        Datum key;
        bytes.length = 0;
        if (packed_field_get(&field, &record, &key)) order_key_append(key_type, &key, &bytes);
        TRY(buffer_check(&bytes, err) && packed_check_size(bytes.length, err));
        keys[i] = string_make(bytes.data, bytes.length);
        TRY(string_keep(&keys[i], scratch, err));
    }
    stable_sort(keys, entries.count, sizeof *keys, compare_keys);
    for (uint32_t i = 1; i < entries.count; i++)
        if (string_equal(&keys[i - 1], &keys[i]))
            return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "map keys must be unique");
    return true;
}
