#include "expr/function.h"

extern const Function name_functions[], fact_functions[], absent_object_functions[],
    sleep_functions[];

static const Function *const tables[] = {name_functions, fact_functions, absent_object_functions,
                                         sleep_functions, NULL};

const FunctionTopic catalog_topic = {"Catalog and server", tables};
