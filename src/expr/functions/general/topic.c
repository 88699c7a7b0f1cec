#include "expr/function.h"

extern const Function conditional_functions[], inspect_functions[], setting_functions[],
    cache_functions[], privilege_functions[], server_functions[];

static const Function *const tables[] = {conditional_functions,
                                         inspect_functions,
                                         setting_functions,
                                         cache_functions,
                                         privilege_functions,
                                         server_functions,
                                         NULL};

const FunctionTopic general_topic = {"General", tables};
