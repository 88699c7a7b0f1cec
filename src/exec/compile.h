// Turns a plan into operators, and cuts them into pipelines.
#pragma once

#include "exec/pipeline.h"

typedef struct CompileRequest {
    const Plan *plan;
    const QueryOptions *options;
    uint32_t max_tasks;
    NodeProfile *profiles;      // One for each node.
    OperatorState *result_sink; // Takes the root's rows.
} CompileRequest;

// Gives the last pipeline, which runs the others as it needs them.
MUST_USE bool compile_plan(const CompileRequest *request, Arena *arena, Pipeline **out, Error *err);
