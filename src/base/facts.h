// Facts are named values with units: what an operator or a query reports about a run, for any
// format to show. One that memory cannot hold is dropped and remembered, as in a Buffer.
// Ownership: `arena`. Names and texts are borrowed. Threads: one at a time.
#pragma once

#include "base/array.h"
#include "base/buffer.h"

typedef enum FactUnit {
    FACT_TEXT,
    FACT_SWITCH, // On unless the number is 0.
    FACT_COUNT,
    FACT_BYTES,
    FACT_NANOSECONDS,
    FACT_SHARE, // From 0 to 1.
    FACT_RATIO,
} FactUnit;

typedef struct Fact {
    const char *name; // Programs know the fact by it, so docs/tuning/profiling.md lists it.
    FactUnit unit;
    double number;
    const char *text;
} Fact;

typedef struct Facts {
    ARRAY(Fact) list;
    Arena *arena;
    bool failed;
} Facts;

#define FACT_TABLE_SIZE "Table size"

static inline Facts facts_new(Arena *arena) {
    return (Facts){.arena = arena};
}

void facts_add(Facts *facts, const char *name, FactUnit unit, double number);
void facts_add_count(Facts *facts, const char *name, uint64_t count);
void facts_add_count_if_any(Facts *facts, const char *name, uint64_t count);
void facts_add_bytes(Facts *facts, const char *name, uint64_t bytes);
void facts_add_text(Facts *facts, const char *name, const char *text);
void facts_add_buffer(Facts *facts, const char *name, Buffer *text);
void facts_add_all(Facts *facts, const Facts *others);

// The size of a table that is read at random, and how it compares with the CPU's caches.
void facts_add_table_size(Facts *facts, size_t bytes);

// Fails with SQLSTATE 53200 if a fact was dropped.
MUST_USE bool facts_check(const Facts *facts, Error *err);

// NULL if there is none.
const Fact *facts_find(const Facts *facts, const char *name);

// Appends the value as people read it: "2.5 MiB", "12.5%".
void fact_format(const Fact *fact, Buffer *out);

// Appends a number that is not negative, with a point whatever the locale.
void format_decimal(double number, int decimals, Buffer *out);
