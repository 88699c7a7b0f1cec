#include "expr/function.h"

static const Function *const tables[] = {NULL};

const FunctionTopic json_topic = {"JSON", tables};
