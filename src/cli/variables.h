// psql's variables. In SQL, :name stands for a variable's text, :'name' for it as a string, and
// :"name" for it as a name. One that is not set stays as it is written.
// Ownership: `arena`. Threads: one.
#pragma once

#include "base/array.h"
#include "base/buffer.h"

typedef struct Variable {
    const char *name;
    Buffer value;
    bool is_set;
} Variable;

typedef struct Variables {
    ARRAY(Variable) list;
    Arena *arena;
} Variables;

// A `value` of NULL unsets it.
MUST_USE bool variables_set(Variables *variables, const char *name, const char *value, Error *err);

// NULL if it is not set.
const char *variables_get(const Variables *variables, const char *name);

// May replace `*sql` with a text in `arena`. Strings and comments are left alone.
MUST_USE bool variables_expand(const Variables *variables, const char **sql, Arena *arena,
                               Error *err);
