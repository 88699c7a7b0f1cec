// How an aggregate call was made. Its ops are chosen by code, so another process gets the same ones
// by taking the same steps.
// Ownership: the builder's arena.
#pragma once

#include "expr/aggregate.h"

typedef enum RecipeStep { RECIPE_REQUEST, RECIPE_PARTIAL, RECIPE_COMBINING } RecipeStep;

typedef struct AggregateRecipe {
    RecipeStep step;
    // Its expressions are constants, or columns that stand in for the others: only their types,
    // and which are equal, bear on the choice.
    AggregateRequest request;
    const struct AggregateRecipe *whole; // Of a half.
    Type whole_arg_type;                 // Narrowing may have changed it since the whole was made.
} AggregateRecipe;

// These two set the recipe of a call that has just been made.
MUST_USE bool recipe_note_request(const ExprBuilder *builder, const AggregateRequest *request,
                                  AggregateCall *call);
MUST_USE bool recipe_note_half(const ExprBuilder *builder, RecipeStep step,
                               const AggregateCall *whole, AggregateCall *half);

// Makes the call again, with stand-ins for its arguments.
MUST_USE bool recipe_follow(const ExprBuilder *builder, const AggregateRecipe *recipe,
                            AggregateCall *out);
