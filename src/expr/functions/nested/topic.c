#include "expr/function.h"

extern const Function constructor_functions[], subscript_functions[], list_shape_functions[],
    list_compose_functions[], search_functions[], list_set_functions[], list_sort_functions[],
    list_text_functions[], list_number_functions[], list_aggregate_functions[], map_functions[];

static const Function *const tables[] = {
    constructor_functions, subscript_functions,      list_shape_functions, list_compose_functions,
    search_functions,      list_set_functions,       list_sort_functions,  list_text_functions,
    list_number_functions, list_aggregate_functions, map_functions,        NULL,
};

const FunctionTopic nested_topic = {"Arrays, structs and maps", tables};
