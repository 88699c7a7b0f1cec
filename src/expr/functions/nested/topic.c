#include "expr/function.h"

static const Function *const tables[] = {NULL};

const FunctionTopic nested_topic = {"Arrays, structs and maps", tables};
