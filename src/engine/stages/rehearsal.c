#include "engine/stages/rehearsal.h"

#include "engine/stages/staged.h"

typedef struct Rehearsal {
    const Staged *staged;
    Buffer **outputs;    // For each stage: those of its first task, and then of the next.
    Arena *output_arena; // Only the running task's writer uses it.
    bool mixes_runs;
} Rehearsal;

typedef struct TaskOutputs {
    Buffer *streams;
    uint32_t first_kept, kept_step;
} TaskOutputs;

static bool write_output(void *context, uint32_t output, const void *data, size_t bytes,
                         Error *err) {
    const TaskOutputs *outputs = context;
    if (output % outputs->kept_step != outputs->first_kept) return true;
    buffer_append(&outputs->streams[output], data, bytes);
    return buffer_check(&outputs->streams[output], err);
}

static bool find_inputs(const Rehearsal *rehearsal, uint32_t stage, uint32_t task, Arena *arena,
                        TaskIo *out, Error *err) {
    const PlanStages *stages = &rehearsal->staged->stages;
    out->input_count = stages->items[stage].input_count;
    ExchangeInput *inputs = arena_array(arena, out->input_count, sizeof *inputs, err);
    TRY(out->inputs = inputs);
    for (uint32_t i = 0; i < out->input_count; i++) {
        TaskInput from = stage_task_input(stages, stage, task, i);
        ExchangeStream *streams = arena_array(arena, from.task_count, sizeof *streams, err);
        TRY(streams);
        inputs[i] = (ExchangeInput){streams, from.task_count};
        size_t output_count = stages->items[from.stage].output_count;
        for (size_t k = 0; k < from.task_count; k++) {
            const Buffer *sent =
                &rehearsal->outputs[from.stage][(from.first_task + k) * output_count + from.output];
            streams[k] = (ExchangeStream){sent->data, sent->length};
        }
    }
    return true;
}

static bool run_once(const Rehearsal *rehearsal, uint32_t stage, uint32_t task, TaskOutputs outputs,
                     Error *err) {
    const Staged *staged = rehearsal->staged;
    Arena *arena = arena_child(staged->statement->arena, NULL, err);
    TRY(arena);
    TaskRequest request = {.io.writer = {write_output, &outputs}};
    Statement *statement;
    Buffer bytes = buffer_new(arena);
    bool ok = find_inputs(rehearsal, stage, task, arena, &request.io, err);
    if (staged->stages.items[stage].runs_on_driver) {
        ok = ok && staged_start_on_driver(staged, stage, &request.io, arena, &statement, err);
    } else {
        ok = ok && staged_write_task(staged, stage, task, &bytes, err);
        request.fragment = bytes.data;
        request.fragment_bytes = bytes.length;
        ok = ok && task_start_within(staged->statement, &request, arena, &statement, err);
    }
    ok = ok && statement_drain(statement, NULL, NULL, err);
    arena_release(arena); // Its workers stop before `outputs` is gone.
    return ok;
}

static bool run_stage(const Rehearsal *rehearsal, uint32_t number, Error *err) {
    const PlanStage *stage = &rehearsal->staged->stages.items[number];
    size_t count = (size_t)stage->task_count * stage->output_count;
    Buffer *streams = arena_array(rehearsal->output_arena, count, sizeof *streams, err);
    TRY(rehearsal->outputs[number] = streams);
    for (size_t i = 0; i < count; i++)
        streams[i] = buffer_new(rehearsal->output_arena);

    uint32_t runs =
        rehearsal->mixes_runs && stage->output_count > 1 && !stage->runs_on_driver ? 2 : 1;
    for (uint32_t task = 0; task < stage->task_count; task++, streams += stage->output_count)
        for (uint32_t run = 0; run < runs; run++)
            TRY(run_once(rehearsal, number, task, (TaskOutputs){streams, run, runs}, err));
    return true;
}

bool rehearse_stages(Statement *statement, uint32_t partitions, Arena *arena, Error *err) {
    Staged *staged;
    TRY(staged_new(statement, statement->plan, partitions, true, &staged, err));
    uint32_t last = staged->stages.count - 1;
    const Settings *settings = &statement->connection->settings;
    Rehearsal rehearsal = {
        .staged = staged, .mixes_runs = settings_number(settings, SETTING_PARTITION_MIN_ROWS) == 0};
    TRY(rehearsal.outputs = (Buffer **)arena_array(arena, last, sizeof(Buffer *), err));
    TRY(rehearsal.output_arena = arena_child(arena, NULL, err));
    for (uint32_t stage = 0; stage < last; stage++)
        TRY(run_stage(&rehearsal, stage, err));

    TaskIo io;
    TRY(find_inputs(&rehearsal, last, 0, arena, &io, err));
    TaskRun run = {task_hash_seed(staged->hash_seed, last), io.inputs};
    TRY(statement->task = arena_copy(arena, &run, sizeof run, err));
    return stage_task_plan(&staged->stages.items[last], 0, arena, &statement->plan, err);
}
