#include "expr/function.h"

extern const Function arithmetic_functions[];
extern const Function numeric_functions[];
extern const Function math_functions[];

static const Function *const tables[] = {arithmetic_functions, numeric_functions, math_functions,
                                         NULL};

const FunctionTopic number_topic = {"Numbers", tables};
