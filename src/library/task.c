#include "library/task.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "engine/cluster/job.h"
#include "library/run.h"

// Room that is never touched costs nothing, but a huge page is touched whole.
#define FIRST_ROOM_BYTES (256 * KIB)
#define HUGE_ROOM_BYTES (8 * MIB)

// ---- Outputs

typedef struct Gathered {
    size_t count; // The report follows the outputs.
    TarnBytes *items;
    size_t *room_bytes;
} Gathered;

static bool fail_for_memory(Error *err) {
    return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "out of memory for a task's outputs");
}

static void release_outputs(TarnOutputs *outputs) {
    Gathered *gathered = outputs->private_data;
    for (size_t i = 0; gathered->items && gathered->room_bytes && i <= gathered->count; i++)
        if (gathered->items[i].data)
            munmap((void *)gathered->items[i].data, gathered->room_bytes[i]);
    free(gathered->items);
    free(gathered->room_bytes);
    free(gathered);
    *outputs = (TarnOutputs){0};
}

static bool begin_outputs(void *context, uint32_t count, Error *err) {
    TarnOutputs *outputs = context;
    Gathered *gathered = malloc(sizeof *gathered);
    if (!gathered) return fail_for_memory(err);
    *gathered = (Gathered){count, calloc((size_t)count + 1, sizeof(TarnBytes)),
                           calloc((size_t)count + 1, sizeof(size_t))};
    *outputs = (TarnOutputs){gathered->items, count, .release = release_outputs, gathered};
    return (gathered->items && gathered->room_bytes) || fail_for_memory(err);
}

// It moves pages, and copies nothing.
static bool grow(TarnBytes *item, size_t *room_bytes, size_t needed_bytes, Error *err) {
    size_t bytes = MAX(*room_bytes, FIRST_ROOM_BYTES);
    while (bytes < needed_bytes)
        bytes *= 2;
    void *room = item->data ? mremap((void *)item->data, *room_bytes, bytes, MREMAP_MAYMOVE)
                            : mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED) return fail_for_memory(err);
    if (bytes >= HUGE_ROOM_BYTES) (void)madvise(room, bytes, MADV_HUGEPAGE);
    item->data = room;
    *room_bytes = bytes;
    return true;
}

static bool add_to_output(void *context, uint32_t output, const void *data, size_t bytes,
                          Error *err) {
    const Gathered *gathered = ((TarnOutputs *)context)->private_data;
    TarnBytes *item = &gathered->items[output];
    if (bytes == 0) return true;
    if (bytes > gathered->room_bytes[output] - item->size)
        TRY(grow(item, &gathered->room_bytes[output], item->size + bytes, err));
    memcpy((char *)item->data + item->size, data, bytes);
    item->size += bytes;
    return true;
}

// ---- A run

typedef struct TaskCall {
    TarnBytes code;
    TaskInputs inputs;
    TarnOutputs *outputs;
    Caller caller;
} TaskCall;

bool check_bytes(TarnBytes bytes, Error *err) {
    return bytes.data || bytes.size == 0 ||
           FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "%zu bytes are missing", bytes.size);
}

static bool open_port(const TaskCall *call, Arena *arena, TaskPort *out, Error *err) {
    TaskInputs inputs = call->inputs;
    if (inputs.count > 0 && !inputs.items)
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "the inputs are missing");
    ExchangeStream *streams = arena_array(arena, inputs.count, sizeof *streams, err);
    Buffer *report = arena_alloc(arena, sizeof *report, err);
    TRY(streams && report);
    for (size_t i = 0; i < inputs.count; i++) {
        TRY(check_bytes(inputs.items[i], err));
        streams[i] = (ExchangeStream){inputs.items[i].data, inputs.items[i].size};
    }
    *report = buffer_new(arena);
    *out = (TaskPort){streams, inputs.count, begin_outputs, {add_to_output, call->outputs}, report};
    return true;
}

static bool keep_report(const TaskPort *port, TarnOutputs *outputs, Error *err) {
    TRY(add_to_output(outputs, (uint32_t)outputs->count, port->report->data, port->report->length,
                      err));
    outputs->report = outputs->items[outputs->count];
    return true;
}

static bool end_call(const TaskCall *call, bool ok) {
    if (!ok && call->outputs->release) call->outputs->release(call->outputs);
    return ok;
}

static bool run_order(Connection *connection, void *context, Arena *arena, Error *err) {
    const TaskCall *call = context;
    TaskPort *port = arena_alloc(arena, sizeof *port, err);
    TRY(port && caller_check(call->caller, err) && open_port(call, arena, port, err));
    return order_run(connection, call->code.data, call->code.size, port, arena, err) &&
           keep_report(port, call->outputs, err);
}

static bool run_errand(Session *session, void *context, Error *err) {
    Runner runner = runner_new(((TaskCall *)context)->caller);
    return script_run_task(session->connection, run_order, context, &runner.sink, err);
}

bool library_run_task(uint64_t session_id, TarnBytes code, TaskInputs inputs, TarnOutputs *out,
                      Error *err) {
    TaskCall call = {code, inputs, out};
    TRY(check_bytes(code, err) && caller_enter(session_id, &call.caller, err));
    bool ok = caller_run(call.caller, run_errand, &call, err);
    caller_leave(call.caller);
    return end_call(&call, ok);
}

bool library_run_driver_task(ClusterJob *job, uint32_t stage, TaskInputs inputs, TarnOutputs *out,
                             Error *err) {
    TaskCall call = {.inputs = inputs, .outputs = out};
    Arena arena;
    arena_init(&arena, job->statement->arena->account);
    TaskPort port;
    bool ok = open_port(&call, &arena, &port, err) &&
              cluster_job_run_on_driver(job, stage, &port, err) && keep_report(&port, out, err);
    arena_release(&arena);
    return end_call(&call, ok);
}
