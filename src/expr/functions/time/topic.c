#include "expr/function.h"

extern const Function datetime_arithmetic_functions[];
extern const Function extract_functions[];
extern const Function date_trunc_functions[];

static const Function *const tables[] = {datetime_arithmetic_functions, extract_functions,
                                         date_trunc_functions, NULL};

const FunctionTopic time_topic = {"Dates and times", tables};
