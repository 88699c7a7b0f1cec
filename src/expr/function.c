#include "expr/function.h"

const Function *const function_tables[] = {
    arithmetic_functions,  numeric_functions,
    math_functions,        string_functions,
    substring_functions,   letter_case_functions,
    like_functions,        datetime_arithmetic_functions,
    extract_functions,     date_trunc_functions,
    conditional_functions, NULL,
};

bool call_set_null(const Call *call, size_t row) {
    TRY(vector_add_validity(call->result, call->scratch, call->err));
    bitmap_clear(call->result->validity, row);
    return true;
}
