// Turns a plan into operators, and cuts them into pipelines.
#pragma once

#include "exec/pipeline.h"

typedef ARRAY(Pipeline *) PipelineList;

typedef struct CompileRequest {
    const Plan *plan;
    const QueryOptions *options;
    uint32_t max_tasks;
    NodeProfile *profiles;      // One for each node.
    OperatorState *result_sink; // Takes the root's rows.
} CompileRequest;

// The pipelines come in the order in which they must run.
MUST_USE bool compile_plan(const CompileRequest *request, Arena *arena, PipelineList *out,
                           Error *err);
