// Runs a query's stages inside this process, as the setting `partitions` asks, so that any test can
// try them without a cluster. Tasks run one after another, but from their fragments' bytes and over
// Arrow streams. Where `partition_min_rows` is 0, a task with several outputs also runs twice and
// every other output comes from the second run, as may happen after a failure.
#pragma once

#include "engine/stages/task.h"

// Runs all but a last stage that gathers the result, and makes that the statement's own plan.
// `arena` holds the streams.
MUST_USE bool rehearse_stages(Statement *statement, uint32_t partitions, Arena *arena, Error *err);
