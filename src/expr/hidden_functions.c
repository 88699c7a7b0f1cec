#include "expr/hidden_functions.h"

#include "expr/functions/general/clauses.h"
#include "expr/functions/number/unchecked.h"

static const struct {
    const Function *first;
    uint32_t count;
} runs[] = {
    {&align_scale_function, 1},
    {&check_length_function, 1},
    {checked_count_functions, COUNT_OF(checked_count_functions)},
    {&element_function, 1},
    {&has_one_row_function, 1},
    {&lowered_like_function, 1},
    {&order_key_function, 1},
    {&output_function, 1},
    {&read_json_function, 1},
    {record_functions, COUNT_OF(record_functions)},
    {&remainder_is_function, 1},
    {&remainder_is_not_function, 1},
    {&resize_function, 1},
    {&round_seconds_function, 1},
    {&seeded_draw_function, 1},
    {&slice_function, 1},
    {&try_cast_function, 1},
    {&unchecked_divide_function, 1},
    {unchecked_functions, COUNT_OF(unchecked_functions)},
    {&unchecked_modulo_function, 1},
};

const Function *hidden_function_at(uint32_t index) {
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        if (index < runs[i].count) return &runs[i].first[index];
        index -= runs[i].count;
    }
    return NULL;
}
