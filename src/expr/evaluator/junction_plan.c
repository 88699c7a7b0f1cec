// Arranges the terms of an AND or OR. Those that can fail keep their order and go last, so that
// every guard holds. Among the rest, two bounds on one integer become a range, and the terms that
// read the same single column become one, which a dictionary answers with one look-up per row.
#include <stdlib.h>

#include "expr/evaluator/program.h"

// Stands in for a measurement until a batch has been sampled.
#define ASSUMED_ROW_NS 1.0F

static bool is_free(const Node *node) {
    return !node->can_fail && !node->is_volatile;
}

// A node that stands for some of the terms of `junction`.
static Node *new_part(const Node *junction, Node **args, uint32_t count, Arena *arena, Error *err) {
    Node *part = arena_alloc(arena, sizeof *part, err);
    if (!part) return NULL;
    *part = (Node){.expr = junction->expr, .args = args, .arg_count = count};
    node_summarize(part);
    part->follows_input = junction->input == INPUT_MANY && part->input != INPUT_MANY;
    return part;
}

static void add_term(Junction *junction, Node *node) {
    junction->terms[junction->count++] = (Term){.node = node, .row_ns = ASSUMED_ROW_NS};
}

static bool add_free_term(Node *node, Node *term, Arena *arena, Error *err) {
    Junction *junction = &node->junction;
    Int128 low;
    Int128 high;
    if (node->expr->kind != EXPR_AND || !node_as_range(term, &low, &high)) {
        add_term(junction, term);
        return true;
    }
    Node *subject = term->args[0];
    Term *other = subject->open_bound;
    Int128 other_low;
    Int128 other_high;
    if (!other || !node_as_range(other->node, &other_low, &other_high)) {
        subject->open_bound = &junction->terms[junction->count];
        add_term(junction, term);
        return true;
    }
    TRY(other->node = new_part(node, term->args, 1, arena, err));
    return node_make_range(other->node, MAX(low, other_low), MIN(high, other_high), arena, err);
}

static int order_by_input(const void *a, const void *b) {
    const Node *left = ((const Term *)a)->node;
    const Node *right = ((const Term *)b)->node;
    if (left->input != right->input) return (uint32_t)left->input < (uint32_t)right->input ? -1 : 1;
    return (left->hash > right->hash) - (left->hash < right->hash);
}

static Node *new_group(const Node *node, const Term *terms, uint32_t count, Arena *arena,
                       Error *err) {
    Node **args = arena_array(arena, count, sizeof(Node *), err);
    Term *copy = arena_copy(arena, terms, count * sizeof *terms, err);
    if (!args || !copy) return NULL;
    for (uint32_t i = 0; i < count; i++)
        args[i] = terms[i].node;
    Node *group = new_part(node, args, count, arena, err);
    if (group) group->junction = (Junction){.terms = copy, .count = count, .free_count = count};
    return group;
}

static bool group_by_input(Node *node, Arena *arena, Error *err) {
    Junction *junction = &node->junction;
    Term *terms = junction->terms;
    uint32_t count = junction->count;
    qsort(terms, count, sizeof *terms, order_by_input);
    junction->count = 0;
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        Node *term = terms[first].node;
        end = first + 1;
        while (end < count && term->input >= 0 && terms[end].node->input == term->input)
            end++;
        if (end - first > 1) TRY(term = new_group(node, terms + first, end - first, arena, err));
        add_term(junction, term);
    }
    return true;
}

bool junction_plan(Node *node, Arena *arena, Error *err) {
    Junction *junction = &node->junction;
    TRY(junction->terms = arena_array(arena, node->arg_count, sizeof(Term), err));
    for (uint32_t i = 0; i < node->arg_count; i++)
        if (is_free(node->args[i])) TRY(add_free_term(node, node->args[i], arena, err));
    for (uint32_t i = 0; i < node->arg_count; i++)
        if (node->args[i]->arg_count > 0) node->args[i]->args[0]->open_bound = NULL;
    if (node->input == INPUT_MANY) TRY(group_by_input(node, arena, err));
    junction->free_count = junction->count;
    for (uint32_t i = 0; i < node->arg_count; i++)
        if (!is_free(node->args[i])) add_term(junction, node->args[i]);
    return true;
}
