#include "table/morsel_loop.h"

typedef struct Member {
    Arena *arena, *scratch;
    void *cursor; // NULL until it has a morsel.
} Member;

typedef struct Run {
    const MorselLoop *loop;
    const Workers *workers;
    Member *members;
} Run;

static bool scan_morsel(void *context, uint32_t number, uint64_t morsel, Error *err) {
    const Run *run = context;
    const MorselLoop *loop = run->loop;
    Member *member = &run->members[number];
    if (!member->cursor)
        TRY(loop->ops->open_cursor(loop->scan, member->arena, &member->cursor, err));
    TRY(loop->ops->seek(member->cursor, morsel, err));
    for (bool ended = false; !ended; arena_reset(member->scratch)) {
        Batch batch = {0};
        TRY(workers_check(run->workers, err));
        TRY(loop->ops->next(member->cursor, member->scratch, &batch, &ended, err));
        if (!ended && batch.row_count > 0 && loop->visit)
            TRY(loop->visit(loop->context, number, morsel, &batch, member->scratch, err));
    }
    return true;
}

bool morsel_loop_run(const MorselLoop *loop, const Workers *workers, Arena *arena, Error *err) {
    Run run = {loop, workers, arena_array(arena, workers->count, sizeof(Member), err)};
    TRY(run.members);
    for (Member *member = run.members; member < run.members + workers->count; member++)
        TRY((member->arena = arena_child(arena, NULL, err)) &&
            (member->scratch = arena_child(arena, NULL, err)));
    return parallel_for(workers, loop->morsel_count, scan_morsel, &run, arena, err);
}
