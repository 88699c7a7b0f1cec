// What an aggregate function implements, and the tables that list them.
#pragma once

#include "expr/aggregate.h"
#include "kernel/accumulate.h"
#include "vector/vector.h"

enum { ROW_POSITION_BITS = 62 };

// Row i belongs to the state of groups[i], or to the first state if there are no `groups`.
typedef struct AggregateInput {
    States states;
    const uint32_t *groups;
    uint32_t count;
    // Numbers that rise with the rows' order, for calls that follow it. Without them, rows count in
    // the order in which they come, and a merged state's rows come after those already there.
    const uint64_t *positions;
    Arena *heap;     // For what a state keeps outside itself. It outlives the states.
    Arena *scratch;  // For `update`. An AggregateSet fills it in.
    Arena *bag_heap; // Optional. An AggregateSet makes it the heap of bags that can be stored.
} AggregateInput;

static inline void *input_state(const AggregateInput *input, size_t row) {
    return state_at(input->states, input->groups ? input->groups[row] : 0);
}

static inline uint64_t input_position(const AggregateInput *input, size_t row) {
    return input->positions ? input->positions[row] : 0;
}

// Work on one large state that makes finishing it quick. Its parts can run on several workers.
typedef struct AggregateJob {
    uint32_t part_count;
    bool (*run)(struct AggregateJob *job, uint32_t part, Arena *heap, Error *err);
} AggregateJob;

struct AggregateOps {
    // `args` are flat, and the rows that the call skips have been left out. Calls with the same
    // `update`, arguments and order share one state.
    bool (*update)(const AggregateCall *call, const AggregateInput *input, const Vector *args,
                   Error *err);
    // Adds state i of `from` to groups[i], for one i after another. Either state may be empty.
    bool (*merge)(const AggregateCall *call, const AggregateInput *input, States from, Error *err);
    // Fills `out`, a flat vector of the result's type in which every value starts out valid. The
    // states stay as they are, and the results do not borrow what a later update would change.
    bool (*finish)(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                   Error *err);

    // The rest are optional.
    // For a call without an argument: as AccumulateKernels.count_runs.
    void (*update_runs)(const AggregateInput *input, const uint32_t *run_ends);
    // For rows without groups whose one argument is in runs, and has no NULLs: does what `update`
    // would. Returns false, having done nothing, if it cannot.
    bool (*take_runs)(const AggregateCall *call, States states, const Vector *runs);
    // For a function whose results can be combined as they are: adjusts two copies of the call.
    // Without it, the partial result is the state as a bytea.
    void (*split)(AggregateCall *partial, AggregateCall *combining);
    // For a state that points into its heap. `save` appends what it points to. `restore` is given
    // a copy of the state and of those bytes, aligned and in the heap, and points it to them.
    void (*save)(const AggregateCall *call, const void *state, Buffer *out);
    void (*restore)(const AggregateCall *call, void *state, char *saved);
    // For a state that is a bag, of which any part would be a state too. Only such a state may
    // point into one that was merged into it. Its `finish` also takes a bag that is stored.
    struct BagItem (*bag_item)(const AggregateCall *call);
    // Offers a job, or leaves `*out` NULL. The state must see no more rows afterwards.
    bool (*plan_job)(const AggregateCall *call, void *state, Arena *heap, AggregateJob **out,
                     Error *err);
};

static inline bool fail_float_overflow(Error *err) {
    return FAIL(err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE, "value out of range: overflow");
}

// The call that knows what the state holds.
static inline const AggregateCall *aggregate_origin(const AggregateCall *call) {
    while (call->whole)
        call = call->whole;
    return call;
}

// Whether the result is the state itself, as a bytea.
bool aggregate_exports_state(const AggregateCall *call);

// The `split` of a function that gives the same when it is applied to its own results.
void split_as_itself(AggregateCall *partial, AggregateCall *combining);

enum { MAX_AGGREGATE_ARGS = 3 };

// As `max_args`: `resolve` takes the arguments from the request, and the draft has none.
#define ANY_ARGUMENT_COUNT UINT32_MAX

// As for the division of numerics.
enum { MIN_AVERAGE_SCALE = 16 };

// A call while its function resolves it.
typedef struct AggregateDraft {
    const ExprBuilder *builder;
    const AggregateRequest *request;
    // It starts with what the function's row says, and as strict in every argument.
    AggregateCall *call;
    const Expr *args[MAX_AGGREGATE_ARGS];
    uint32_t arg_count;
    ExprList keys;
    ARRAY(AggregateOrder) order;
    bool needs_sorted_rows; // The state cannot follow the call's ORDER BY by itself.
} AggregateDraft;

// Fails because the function does not take such arguments.
MUST_USE bool draft_refuse(const AggregateDraft *draft);

// Casts an argument implicitly, or refuses.
MUST_USE bool draft_cast(AggregateDraft *draft, uint32_t arg, Type type);

// Makes text of a literal that has no type yet.
MUST_USE bool draft_settle(AggregateDraft *draft, uint32_t arg);

// All of `resolve` for a function whose arguments and result are double precision, and round.
MUST_USE bool draft_take_doubles(AggregateDraft *draft, const AggregateOps *ops,
                                 uint32_t state_bytes);

// Makes the last argument the call's `parameter` if it is constant.
MUST_USE bool draft_take_parameter(AggregateDraft *draft);

// Adds one sort key, or those that the call's ORDER BY or DISTINCT asks for. A function that does
// not ask for them is one whose result does not depend on them.
MUST_USE bool draft_add_key(AggregateDraft *draft, const Expr *key, AggregateOrder order);
MUST_USE bool draft_follow_order(AggregateDraft *draft);

typedef struct AggregateFunction {
    const char *name;
    const char *aliases; // Other names, with spaces between them. May be NULL.
    const char *signature;
    uint32_t min_args, max_args; // The key of WITHIN GROUP counts as the first.
    bool within_group;           // A name can have one row with it and one without.
    // Casts the arguments, and sets at least the call's `ops`, `type` and `state_bytes`.
    bool (*resolve)(AggregateDraft *draft);
    int variant;
    bool descending;
    AggregateRange range;
    const char *doc;
    const char *example, *result; // A whole query that gives one value.
} AggregateFunction;

// All the tables, then NULL. Each ends with a row that has no name.
extern const AggregateFunction *const aggregate_tables[];
