// The source that reads an exchange. A morsel is a record batch, or a part of a long one, so the
// rows keep the order of their senders and, within each, the order in which they were sent.
#include "exec/exchange/stream_format.h"
#include "exec/operators.h"

typedef struct Morsel {
    const WireBatch *batch;
    uint32_t first, end;
} Morsel;

typedef struct Receive {
    WireSchema schema;
    WireBatches batches;
    ARRAY(Morsel) morsels;
} Receive;

static bool init(Operator *shared, Error *err) {
    Receive *receive = shared->global = arena_alloc(shared->arena, sizeof *receive, err);
    return receive && wire_schema_new(shared->plan, shared->node->outputs, shared->arena,
                                      &receive->schema, err);
}

static bool begin(Operator *shared, uint64_t *morsel_count, Error *err) {
    Receive *receive = shared->global;
    const ExchangeInput *input = &shared->options->inputs[shared->node->receive.input];
    for (uint32_t i = 0; i < input->stream_count; i++)
        TRY(wire_read_batches(&receive->schema, input->streams[i], shared->arena, &receive->batches,
                              err));
    for (uint32_t i = 0; i < receive->batches.count; i++) {
        Morsel morsel = {.batch = &receive->batches.items[i]};
        while (morsel.end < morsel.batch->row_count) {
            morsel.first = morsel.end;
            morsel.end += MIN(shared->morsel_rows, morsel.batch->row_count - morsel.first);
            TRY(ARRAY_PUSH(shared->arena, &receive->morsels, morsel, err));
        }
    }
    *morsel_count = receive->morsels.count;
    return true;
}

static bool init_local(Op *op, Error *err) {
    op->local = arena_alloc(op->arena, sizeof(Morsel), err);
    return op->local != NULL;
}

static bool open_morsel(Op *op, Error *err) {
    UNUSED(err);
    *(Morsel *)op->local = ((const Receive *)op->global)->morsels.items[op->morsel];
    return true;
}

static bool next(Op *op, Batch *out, Step *step, Error *err) {
    const Receive *receive = op->global;
    Morsel *rest = op->local;
    uint32_t count = MIN(op->shared->options->batch_rows, rest->end - rest->first);
    TRY(wire_batch_rows(&receive->schema, rest->batch, rest->first, count, op->scratch, out, err));
    rest->first += count;
    *step = rest->first < rest->end ? STEP_HAS_MORE : STEP_NEEDS_INPUT;
    return true;
}

static const SourceOps source = {
    .begin = begin, .init_local = init_local, .open_morsel = open_morsel, .next = next};
const OperatorOps receive_operator = {.init = init, .source = &source};
