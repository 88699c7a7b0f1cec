#include "table/columnar/sparse_text.h"

uint32_t sparse_text_count(const Vector *flat) {
    const String *strings = flat->values;
    uint32_t count = 0;
    for (uint32_t row = 0; row < flat->value_count; row++)
        count += (strings[row].length > 0) & validity_get(flat->validity, row);
    return count;
}

bool sparse_text_code(const Vector *flat, uint32_t filled, Arena *scratch, uint16_t *codes,
                      Vector *entries, Error *err) {
    uint32_t null_code = filled + 1;
    TRY(vector_alloc(flat->type, null_code + 1, scratch, entries, err));
    const String *strings = flat->values;
    String *values = entries->values;
    // Every row is written and only the filled ones advance, so the gaps cost no branch.
    for (uint32_t row = 0, next = 1; row < flat->value_count; row++) {
        bool is_valid = validity_get(flat->validity, row);
        uint32_t is_filled = (strings[row].length > 0) & is_valid;
        values[next] = strings[row];
        codes[row] = (uint16_t)(is_valid ? next & -is_filled : null_code);
        next += is_filled;
    }
    values[0] = values[null_code] = string_make(NULL, 0);
    if (!flat->validity) {
        entries->value_count--;
        return true;
    }
    TRY(vector_add_validity(entries, scratch, err));
    bitmap_clear(entries->validity, null_code);
    return true;
}
