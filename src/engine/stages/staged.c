#include "engine/stages/staged.h"

#include "engine/query.h"
#include "engine/settings/fragment_settings.h"
#include "engine/settings/statement_settings.h"
#include "plan/explain/explain.h"

bool staged_new(Statement *statement, const Plan *plan, uint32_t partitions, bool ends_on_driver,
                Staged **out, Error *err) {
    if (partitions < 1 || partitions > MAX_PARTITIONS)
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "the number of partitions must be between 1 and %d", MAX_PARTITIONS);
    const Settings *settings = statement_settings(statement);
    StagingOptions options = {.partitions = partitions,
                              .few_rows = settings_number(settings, SETTING_PARTITION_MIN_ROWS),
                              .skip_pruning = !settings_number(settings, SETTING_PRUNING),
                              .ends_on_driver = ends_on_driver};
    Staged *staged = *out = arena_alloc(statement->arena, sizeof *staged, err);
    TRY(staged);
    *staged =
        (Staged){.statement = statement, .plan = plan, .hash_seed = statement_hash_seed(statement)};
    return plan_stages(plan, &options, statement->arena, &staged->stages, err);
}

bool staged_write_task(const Staged *staged, uint32_t stage, uint32_t task, Buffer *out,
                       Error *err) {
    const Statement *statement = staged->statement;
    Fragment fragment = {.hash_seed = staged->hash_seed, .stage = stage};
    Arena scratch;
    arena_init(&scratch, statement->arena->account);
    bool ok = stage_task_plan(&staged->stages.items[stage], task, &scratch, &fragment.plan, err) &&
              fragment_take_settings(&fragment, statement_settings(statement), &scratch, err) &&
              fragment_write(&fragment, &statement->catalog, out, err);
    arena_release(&scratch);
    return ok;
}

bool staged_start_on_driver(const Staged *staged, uint32_t stage, const TaskIo *io, Arena *arena,
                            Statement **out, Error *err) {
    Fragment fragment = {.hash_seed = staged->hash_seed, .stage = stage};
    return stage_task_plan(&staged->stages.items[stage], 0, arena, &fragment.plan, err) &&
           task_start_fragment(staged->statement, &fragment, io, arena, out, err);
}

bool staged_explain(const Staged *staged, uint32_t stage, Arena *arena, const char **out,
                    Error *err) {
    ExplainedPlan whole = {.plan = staged->plan};
    ExplainRequest request = {.plans = {.items = &whole, .count = 1},
                              .stages = &staged->stages,
                              .only_stage = &staged->stages.items[stage]};
    ExplainRows rows = {0};
    TRY(plan_explain(&request, arena, &rows, err));
    Buffer text = buffer_new(arena);
    for (uint32_t i = 0; i < rows.count; i++)
        buffer_format(&text, "%s%s", i > 0 ? "\n" : "", rows.items[i]);
    *out = buffer_text(&text, err);
    return *out != NULL;
}
