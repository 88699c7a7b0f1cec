// Sorted runs of rows on disk. Rows are ordered by their first String, if that is a key, and then
// by their first word. Runs lie in levels, and those of a full level are merged into one of the
// next, so there are never many and each row is written only a few times. Ownership: `arena`.
// Threads: one at a time.
#pragma once

#include "exec/operator.h"
#include "exec/rows/spilled.h"
#include "kernel/sort.h"

enum { MAX_RUNS_MERGED = 128 };

struct Order;

typedef struct SortedRuns SortedRuns;
typedef struct SortedRun SortedRun;
typedef ARRAY(const SortedRun *) RunList;

// Borrows `form`. A level holds fewer than `level_runs` if memory is short.
MUST_USE bool sorted_runs_new(const RowForm *form, bool has_key, uint32_t level_runs, Arena *arena,
                              SortedRuns **out, Error *err);

// Before any row is added: orders the rows as a sort does instead. Borrows `order`.
void sorted_runs_set_order(SortedRuns *runs, const struct Order *order);

// Writes the rows, which are in order, as a run.
MUST_USE bool sorted_runs_add(SortedRuns *runs, const SortEntry *rows, size_t count, const Op *op,
                              Error *err);

// Appends the runs to `list`. They last until more are added.
MUST_USE bool sorted_runs_list(const SortedRuns *runs, Arena *arena, RunList *list, Error *err);

// Makes one run of these and `others`, which are not none. Nothing may be added afterwards.
MUST_USE bool sorted_runs_merge(SortedRuns *runs, RunList others, const Op *op,
                                const SortedRun **out, Error *err);

// Reads a run's rows by their places, and holds one extent.
typedef struct RunReader RunReader;

MUST_USE bool run_reader_new(Arena *arena, RunReader **out, Error *err);
void run_reader_open(RunReader *reader, const SortedRun *run);
size_t run_reader_count(const RunReader *reader);

// The row and its text last until the reader is used again.
MUST_USE bool run_reader_get(RunReader *reader, size_t index, const uint64_t **out, Error *err);

// For rows without a key: how many have a first word that is lower than `word`.
MUST_USE bool run_reader_search(RunReader *reader, uint64_t word, size_t *out, Error *err);
