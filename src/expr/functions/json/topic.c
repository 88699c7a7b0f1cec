#include "expr/function.h"

extern const Function json_extract_functions[], json_contain_functions[], json_modify_functions[],
    json_construct_functions[], json_expand_functions[], json_path_functions[],
    json_locate_functions[];

static const Function *const tables[] = {
    json_extract_functions, json_contain_functions, json_modify_functions, json_construct_functions,
    json_expand_functions,  json_path_functions,    json_locate_functions, NULL};

const FunctionTopic json_topic = {"JSON", tables};
