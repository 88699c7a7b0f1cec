// The SEARCH and CYCLE clauses of a recursive query. Each adds columns to both terms, and the step
// computes them from those of the row that it came from.
#pragma once

#include "plan/bind/set_operand.h"

static inline bool has_search_columns(const AstCte *ast) {
    return ast->search || ast->cycle;
}

// Adds the columns to the start. It also takes the names that the query gives its columns.
MUST_USE bool search_extend_start(Binder *binder, const AstCte *ast, SetOperand *start);

// Gives a copy of the step that selects the added columns of the working table too, and that stops
// at a cycle.
MUST_USE bool search_carry_columns(const Binder *binder, const AstCte *ast, const AstQuery **step);

// Turns the carried columns of the bound step into those of its new rows.
MUST_USE bool search_advance_step(Binder *binder, const AstCte *ast, const SetOperand *start,
                                  SetOperand *step);

uint32_t search_column_count(const AstCte *ast);
