#include "exec/window/tape/state_tape.h"

#include "base/buffer.h"

static const AggregateCall *call_of(const Work *work) {
    return &work->routine->aggregate.members.items[0].call;
}

bool state_tape_init(StateTape *tape, const Work *work, uint32_t count) {
    *tape = (StateTape){.first_saved = count};
    size_t width = work->routine->aggregate.state_words * sizeof(uint64_t);
    return work_new_tape(work, count, width, &tape->states);
}

bool state_tape_choose_heap(StateTape *tape, const Work *work, uint32_t first, Arena **heap) {
    TapeStore *store = work->block->store;
    if (first < tape->first_saved && call_of(work)->ops->save && !tape_store_has_room(store, 0)) {
        tape->first_saved = first;
        TRY(column_tape_init(&tape->saved, store, type_of(TYPE_BYTEA), false,
                             tape->states.count - first, work->index->arena, work->err));
    }
    *heap = first < tape->first_saved ? work->index->arena : work->scratch;
    return true;
}

bool state_tape_write(const StateTape *tape, const Work *work, Stretch places, States states) {
    TRY(work_write(work, &tape->states, places, states.first));
    if (places.first < tape->first_saved) return true;
    const AggregateCall *call = call_of(work);
    Vector saved;
    TRY(vector_alloc(tape->saved.type, places.count, work->scratch, &saved, work->err));
    Buffer bytes = buffer_new(work->scratch);
    for (uint32_t i = 0; i < places.count; i++) {
        bytes.length = 0;
        call->ops->save(call, state_at(states, i), &bytes);
        TRY(buffer_check(&bytes, work->err));
        String *string = (String *)saved.values + i;
        *string = string_make(bytes.data, bytes.length);
        TRY(string_keep(string, work->scratch, work->err));
    }
    return column_write(&tape->saved, places.first - tape->first_saved, &saved, places.count,
                        work->scratch, work->index->arena, work->err);
}

static bool restore(const StateTape *tape, const Work *work, const uint32_t *places, uint32_t count,
                    Arena *scratch, States states) {
    uint32_t *rows = arena_buffer(scratch, count, sizeof *rows, work->err);
    TRY(rows);
    uint32_t saved_count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (places[i] >= tape->first_saved) rows[saved_count++] = places[i] - tape->first_saved;
    Column saved;
    TRY(column_pick(&tape->saved, rows, saved_count, scratch, &saved, work->err));
    const AggregateCall *call = call_of(work);
    const String *next = saved.values;
    for (uint32_t i = 0; i < count; i++) {
        if (places[i] < tape->first_saved) continue;
        const String *bytes = next++;
        if (bytes->length == 0) continue;
        char *aligned = arena_copy(scratch, string_text(bytes), bytes->length, work->err);
        TRY(aligned);
        call->ops->restore(call, state_at(states, i), aligned);
    }
    return true;
}

bool state_tape_gather(const StateTape *tape, const Work *work, const uint32_t *places,
                       uint32_t count, Arena *scratch, States *out) {
    out->stride = work->routine->aggregate.state_words;
    TRY(out->first = arena_buffer(scratch, count, tape->states.width, work->err));
    TRY(tape_gather(&tape->states, places, count, out->first, scratch, work->err));
    return tape->first_saved == tape->states.count ||
           restore(tape, work, places, count, scratch, *out);
}
