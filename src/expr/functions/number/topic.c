#include "expr/function.h"

extern const Function arithmetic_functions[];
extern const Function numeric_functions[];
extern const Function numeric_power_functions[];
extern const Function math_functions[];
extern const Function trigonometry_functions[];
extern const Function random_functions[];
extern const Function whole_functions[];
extern const Function width_bucket_functions[];
extern const Function notation_functions[];
extern const Function to_char_functions[];
extern const Function to_number_functions[];

static const Function *const tables[] = {
    arithmetic_functions,   numeric_functions, numeric_power_functions, math_functions,
    trigonometry_functions, random_functions,  whole_functions,         width_bucket_functions,
    notation_functions,     to_char_functions, to_number_functions,     NULL};

const FunctionTopic number_topic = {"Numbers", tables};
