#include "library/worker_packing.h"

static bool new_packer(ResultPacking *packing, uint32_t task_count, Arena *arena, void **out,
                       Error *err) {
    const WorkerPacking *format = (const WorkerPacking *)packing;
    Packer *packer = *out = arena_alloc(arena, sizeof *packer, err);
    TRY(packer && packer_init(packer, format->row, format->zone, arena, err));
    packer->max_held_bytes /= task_count;
    packer->expects_many = true;
    return true;
}

static bool add(void *packer, const Batch *batch, bool *is_due, Error *err) {
    TRY(packer_add(packer, batch, err));
    *is_due = packer_is_full(packer) || packer_is_late(packer);
    return true;
}

static void release_unless_moved(void *content) {
    ArrowArray *array = content;
    if (array->release) array->release(array);
}

static bool take(void *packer, Arena *owner, Pack *out, Error *err) {
    ArrowArray *array = arena_alloc(owner, sizeof *array, err);
    TRY(array && arena_defer(owner, release_unless_moved, array, err));
    *out = (Pack){.content = array, .bytes = ((const Packer *)packer)->packed_bytes};
    return packer_take(packer, array, err);
}

void worker_packing_init(WorkerPacking *packing, const ArrowField *row, const TimeZone *zone) {
    *packing = (WorkerPacking){
        .packing = {.new_packer = new_packer, .add = add, .take = take}, .row = row, .zone = zone};
}
