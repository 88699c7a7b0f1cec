#include "expr/function.h"

extern const Function string_functions[];
extern const Function substring_functions[];
extern const Function letter_case_functions[];
extern const Function like_functions[];

static const Function *const tables[] = {string_functions, substring_functions,
                                         letter_case_functions, like_functions, NULL};

const FunctionTopic text_topic = {"Text", tables};
