// The general way to make a dependent join plain, after Neumann and Kemper's "Unnesting Arbitrary
// Queries". The domain is the distinct left values that the right input reads. Each part of the
// right input is made to give its rows for all of them at once, each row tagged with its values,
// and the join then matches left rows to tags. The left input is computed once and shared.
#include "plan/aggregate.h"
#include "plan/conditions.h"
#include "plan/decorrelate/dependent.h"
#include "plan/decorrelate/inspect.h"
#include "plan/decorrelate/total.h"
#include "plan/replace.h"
#include "plan/rewrite/substitute.h"
#include "plan/share.h"
#include "plan/stack.h"
#include "plan/subquery.h"

// Values such as 0 and -0 are equal, and yet a subquery can tell them apart. For such a type the
// text is the key, and the value only travels along.
typedef struct DomainField {
    const Expr *expr; // Over the left input.
    bool is_key;
} DomainField;

// The columns in which one node gives the domain's fields.
typedef ColumnList Tag;

typedef struct TaggedShare {
    uint32_t id;
    Tag tag;
} TaggedShare;

typedef struct Domain {
    const Planner *planner;
    ColumnSet outer;
    ARRAY(DomainField) fields;
    const Expr *guard;
    uint32_t share;
    ColumnList wanted, sources; // What the fields and the guard read, and its ids in the share.
    ARRAY(TaggedShare) tagged_shares; // Of the right input.
    const PlanNode *droppable_total;
    bool needs_order; // A node above takes the rows of the one in hand as they come.
} Domain;

static bool add_tag(Domain *domain, PlanNode **slot, Tag *tag);

// ---- Tags

static bool group_by_fields(const Domain *domain, PlanNode *aggregate, ExprList fields, Tag *tag) {
    const Planner *planner = domain->planner;
    assert(fields.count == domain->fields.count);
    *tag = (Tag){0};
    for (uint32_t i = 0; i < fields.count; i++) {
        const Expr *output = NULL;
        TRY(domain->fields.items[i].is_key
                ? aggregate_add_key(planner, aggregate, fields.items[i], &output)
                : aggregate_add_call(planner, aggregate, "any_value", fields.items[i], &output));
        TRY(PLAN_PUSH(planner, tag, output->column));
    }
    return true;
}

static bool field_exprs(const Domain *domain, ExprList *out) {
    *out = (ExprList){0};
    for (uint32_t i = 0; i < domain->fields.count; i++)
        TRY(PLAN_PUSH(domain->planner, out, domain->fields.items[i].expr));
    return true;
}

// One more reader of the domain.
static bool read_domain(const Domain *domain, PlanNode **out, Tag *tag) {
    const Planner *planner = domain->planner;
    PlanNode *node = reuse_new(planner, domain->share, domain->sources);
    TRY(node);
    Replacements reused = {.planner = planner};
    for (uint32_t i = 0; i < domain->wanted.count; i++)
        TRY(replacements_add(&reused, domain->wanted.items[i],
                             column_expr(planner, node->outputs.items[i], 0)));
    if (domain->guard) {
        TRY(node_wrap(planner, PLAN_FILTER, &node));
        TRY(add_conjuncts(planner, domain->guard, &node->filter.conditions));
        TRY(replace_in_node(&reused, node));
    }
    ExprList fields;
    TRY(field_exprs(domain, &fields));
    TRY(*out = node_new(planner, PLAN_AGGREGATE, node));
    for (uint32_t i = 0; i < fields.count; i++)
        TRY(replace_in_expr(&reused, &fields.items[i]));
    return group_by_fields(domain, *out, fields, tag);
}

// Makes the node's own expressions read the tag in place of the outer columns.
static bool read_tag(const Domain *domain, PlanNode *node, Tag tag) {
    assert(tag.count == domain->fields.count);
    Replacements replacements = {.planner = domain->planner};
    for (uint32_t i = 0; i < tag.count; i++) {
        const Expr *field = domain->fields.items[i].expr;
        if (field->kind == EXPR_COLUMN)
            TRY(replacements_add(&replacements, field->column,
                                 column_expr(domain->planner, tag.items[i], 0)));
    }
    return replace_in_node(&replacements, node);
}

// Puts the conditions that `fields` is the tag before the others, which they guard.
static bool match_tag(const Domain *domain, ExprList fields, Tag tag, ExprList *conditions) {
    assert(fields.items && fields.count == tag.count);
    const Planner *planner = domain->planner;
    ExprBuilder builder = planner_builder(planner, 0);
    ExprList all = {0}, others;
    TRY(column_exprs(planner, tag, &others));
    for (uint32_t i = 0; i < tag.count; i++) {
        if (!domain->fields.items[i].is_key) continue;
        const Expr *same =
            build_compare(&builder, COMPARE_NOT_DISTINCT, fields.items[i], others.items[i]);
        TRY(same && PLAN_PUSH(planner, &all, same));
    }
    TRY(add_conditions(planner, *conditions, &all));
    *conditions = all;
    return true;
}

static bool match_tags(const Domain *domain, Tag left, Tag right, ExprList *conditions) {
    ExprList fields;
    TRY(column_exprs(domain->planner, left, &fields));
    return match_tag(domain, fields, right, conditions);
}

static const TaggedShare *find_tagged_share(const Domain *domain, uint32_t id) {
    for (uint32_t i = 0; i < domain->tagged_shares.count; i++)
        if (domain->tagged_shares.items[i].id == id) return &domain->tagged_shares.items[i];
    return NULL;
}

static bool reuses_tagged_share(const Domain *domain, const PlanNode *node) {
    for (uint32_t i = 0; i < node->inputs.count; i++)
        if (reuses_tagged_share(domain, node->inputs.items[i])) return true;
    return node->kind == PLAN_REUSE && find_tagged_share(domain, node->reuse.id);
}

static bool is_dependent(const Domain *domain, PlanNode *node, bool *out) {
    *out = reuses_tagged_share(domain, node);
    return tree_reads(domain->planner, node, domain->outer, out);
}

// ---- One rule for each kind of node

static bool tag_independent(const Domain *domain, PlanNode **slot, Tag *tag) {
    PlanNode *rows = *slot;
    TRY(read_domain(domain, slot, tag));
    return join_dependent(domain->planner, (DependentJoin){.right = rows}, slot);
}

static bool tag_input(Domain *domain, PlanNode *node, Tag *tag) {
    TRY(add_tag(domain, &node->inputs.items[0], tag));
    return read_tag(domain, node, *tag);
}

static bool tag_ordered_input(Domain *domain, PlanNode *node, Tag *tag) {
    bool was_ordered = domain->needs_order;
    domain->needs_order = true;
    TRY(tag_input(domain, node, tag));
    domain->needs_order = was_ordered;
    return true;
}

static bool follows_order(const AggregatePlan *plan) {
    for (uint32_t i = 0; i < plan->aggregates.count; i++)
        if (plan->aggregates.items[i].call.flags & AGGREGATE_FOLLOWS_ORDER) return true;
    return false;
}

static bool tag_groups(Domain *domain, PlanNode *node, Tag *tag) {
    ExprList fields;
    TRY(follows_order(&node->aggregate) ? tag_ordered_input(domain, node, tag)
                                        : tag_input(domain, node, tag));
    TRY(column_exprs(domain->planner, *tag, &fields));
    return group_by_fields(domain, node, fields, tag);
}

// Every value of the domain needs its row, even if it has no group.
static bool tag_total(Domain *domain, PlanNode **slot, Tag *tag) {
    const Planner *planner = domain->planner;
    PlanNode *groups = *slot, *mend = NULL;
    Tag group_tag;
    TRY(set_counts_aside(planner, groups, &mend));
    TRY(tag_groups(domain, groups, &group_tag));
    TRY(read_domain(domain, slot, tag));
    JoinPlan join = {.kind = JOIN_LEFT};
    TRY(match_tags(domain, *tag, group_tag, &join.conditions));
    TRY(stack_join(planner, join, groups, slot));
    return stack_mend(planner, mend, slot);
}

// Brings the rows of each tag together, in the order that they had.
static bool sort_by_tag(const Domain *domain, Tag tag, PlanNode **slot) {
    const Planner *planner = domain->planner;
    if ((*slot)->kind != PLAN_SORT) TRY(stack_sort(planner, slot));
    SortPlan old = (*slot)->sort, sort = {.limit = NO_LIMIT};
    for (uint32_t i = 0; i < tag.count; i++)
        if (domain->fields.items[i].is_key)
            TRY(PLAN_PUSH(planner, &sort.keys, (SortKey){.column = tag.items[i]}));
    for (uint32_t i = 0; i < old.keys.count; i++)
        TRY(PLAN_PUSH(planner, &sort.keys, old.keys.items[i]));
    (*slot)->sort = sort;
    return true;
}

static bool tag_numbering(Domain *domain, PlanNode *node, Tag *tag) {
    const Planner *planner = domain->planner;
    TRY(tag_ordered_input(domain, node, tag));
    TRY(sort_by_tag(domain, *tag, &node->inputs.items[0]));
    for (uint32_t i = 0; i < tag->count; i++) {
        if (!domain->fields.items[i].is_key) continue;
        const Expr *key = column_expr(planner, tag->items[i], 0);
        TRY(key && PLAN_PUSH(planner, &node->numbering.keys, key));
    }
    return hand_on(planner, node, *tag);
}

static bool add_bound(const Planner *planner, ColumnId number, CompareOp op, uint64_t bound,
                      ExprList *conditions) {
    ExprBuilder builder = planner_builder(planner, 0);
    const Expr *column = column_expr(planner, number, 0);
    const Expr *constant = build_constant(&builder, value_integer(type_of(TYPE_INT64), bound));
    TRY(column && constant);
    const Expr *condition = build_compare(&builder, op, column, constant);
    return condition && PLAN_PUSH(planner, conditions, condition);
}

static bool tag_limit(Domain *domain, PlanNode **slot, Tag *tag) {
    const Planner *planner = domain->planner;
    LimitPlan limit = (*slot)->limit;
    *slot = node_input(*slot);
    ColumnId number = 0;
    TRY(stack_numbering(planner, slot, &number));
    TRY(tag_numbering(domain, *slot, tag));

    ExprList conditions = {0};
    if (limit.offset > 0)
        TRY(add_bound(planner, number, COMPARE_GREATER, limit.offset, &conditions));
    if (limit.limit < INT64_MAX - limit.offset)
        TRY(add_bound(planner, number, COMPARE_LESS_EQUAL, limit.offset + limit.limit,
                      &conditions));
    return stack_filter(planner, conditions, slot);
}

// A row of a full join has its tag from whichever side it has.
static bool merge_tags(const Domain *domain, const Tag *sides, PlanNode **slot, Tag *tag) {
    const Planner *planner = domain->planner;
    ExprBuilder builder = planner_builder(planner, 0);
    TRY(hand_on(planner, *slot, sides[SIDE_LEFT]));
    TRY(hand_on(planner, *slot, sides[SIDE_RIGHT]));
    TRY(add_pass_through(planner, slot));
    *tag = (Tag){0};
    for (uint32_t i = 0; i < domain->fields.count; i++) {
        const Expr *args[] = {column_expr(planner, sides[SIDE_LEFT].items[i], 0),
                              column_expr(planner, sides[SIDE_RIGHT].items[i], 0)};
        ColumnId merged = 0;
        TRY(args[0] && args[1] && column_like(planner, args[0]->column, &merged));
        TRY(project_column(planner, *slot, merged, build_coalesce(&builder, args, 2)));
        TRY(PLAN_PUSH(planner, tag, merged));
    }
    return true;
}

// The side that all the join's rows come from is always tagged, and the other if it has to be.
static bool tag_join(Domain *domain, PlanNode **slot, Tag *tag) {
    PlanNode *node = *slot;
    JoinKind kind = node->join.kind;
    bool needs_tag[2];
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        TRY(is_dependent(domain, node->inputs.items[side], &needs_tag[side]));
    bool right_leads = kind == JOIN_RIGHT || (kind == JOIN_INNER && needs_tag[SIDE_RIGHT]);
    Side leader = right_leads ? SIDE_RIGHT : SIDE_LEFT, other = side_opposite(leader);

    Tag tags[2];
    TRY(add_tag(domain, &node->inputs.items[leader], &tags[leader]));
    TRY(read_tag(domain, node, tags[leader]));
    if (needs_tag[other] || kind == JOIN_FULL) {
        TRY(add_tag(domain, &node->inputs.items[other], &tags[other]));
        TRY(match_tags(domain, tags[SIDE_LEFT], tags[SIDE_RIGHT], &node->join.conditions));
        if (kind == JOIN_FULL) return merge_tags(domain, tags, slot, tag);
    }
    *tag = tags[leader];
    return hand_on(domain->planner, node, *tag);
}

static bool tag_share(Domain *domain, PlanNode *node, Tag *tag) {
    bool keeps_dependent_rows = false;
    TRY(is_dependent(domain, node->inputs.items[1], &keeps_dependent_rows));
    if (keeps_dependent_rows) {
        TaggedShare share = {.id = node->share.id};
        TRY(add_tag(domain, &node->inputs.items[1], &share.tag));
        TRY(PLAN_PUSH(domain->planner, &domain->tagged_shares, share));
    }
    TRY(add_tag(domain, &node->inputs.items[0], tag));
    return node_set_outputs(domain->planner, node, node_input(node)->outputs);
}

static bool tag_window(Domain *domain, PlanNode *node, Tag *tag) {
    TRY(tag_ordered_input(domain, node, tag));
    for (uint32_t i = 0; i < tag->count; i++)
        if (domain->fields.items[i].is_key)
            TRY(PLAN_PUSH(domain->planner, &node->window.partition, tag->items[i]));
    return hand_on(domain->planner, node, *tag);
}

// Gives the node more outputs, for a tag that has new ids.
static bool add_own_tag(const Domain *domain, PlanNode *node, Tag model, Tag *tag) {
    *tag = (Tag){0};
    for (uint32_t i = 0; i < model.count; i++) {
        ColumnId output = 0;
        TRY(column_like(domain->planner, model.items[i], &output));
        TRY(PLAN_PUSH(domain->planner, tag, output));
    }
    return column_list_append(domain->planner, &node->outputs, *tag);
}

static bool tag_reuse(const Domain *domain, PlanNode *node, Tag *tag) {
    Tag kept = find_tagged_share(domain, node->reuse.id)->tag;
    return column_list_append(domain->planner, &node->reuse.sources, kept) &&
           add_own_tag(domain, node, kept, tag);
}

static bool tag_union(Domain *domain, PlanNode *node, Tag *tag) {
    Tag below = {0};
    for (uint32_t i = 0; i < node->inputs.count; i++) {
        TRY(add_tag(domain, &node->inputs.items[i], &below));
        TRY(column_list_append(domain->planner, &node->union_all.sources.items[i], below));
    }
    return add_own_tag(domain, node, below, tag);
}

// The tag goes round with the rows, so the recursions of all values run as one.
static bool tag_recursion(Domain *domain, PlanNode *node, Tag *tag) {
    RecursionPlan *plan = &node->recursion;
    Tag below;
    TRY(add_tag(domain, &node->inputs.items[RECURSION_START], &below));
    TRY(column_list_append(domain->planner, &plan->sources[RECURSION_START], below));
    TRY(add_own_tag(domain, node, below, tag));
    TRY(column_list_append(domain->planner, &plan->columns, *tag));
    TRY(PLAN_PUSH(domain->planner, &domain->tagged_shares, ((TaggedShare){plan->id, *tag})));
    TRY(add_tag(domain, &node->inputs.items[RECURSION_STEP], &below));
    return column_list_append(domain->planner, &plan->sources[RECURSION_STEP], below);
}

// Whether its rows have an order, which a join with the domain would lose.
static bool is_sorted(const PlanNode *node) {
    while (node->kind == PLAN_PROJECT || node->kind == PLAN_FILTER || node->kind == PLAN_LIMIT)
        node = node_input(node);
    return node->kind == PLAN_SORT;
}

// Makes `*slot` give its rows for every value of the domain.
static bool add_tag(Domain *domain, PlanNode **slot, Tag *tag) {
    PlanNode *node = *slot;
    bool needs_domain = false;
    TRY(is_dependent(domain, node, &needs_domain));
    if (!needs_domain && !(domain->needs_order && is_sorted(node)))
        return tag_independent(domain, slot, tag);
    switch (node->kind) {
    case PLAN_SCAN:
    case PLAN_RECEIVE:
    case PLAN_VALUES: break; // Never dependent.
    case PLAN_FILTER:
    case PLAN_PROJECT:
    case PLAN_EXPAND:
    case PLAN_SORT: return tag_input(domain, node, tag) && hand_on(domain->planner, node, *tag);
    case PLAN_AGGREGATE:
        if (node_is_total(node) && node != domain->droppable_total)
            return tag_total(domain, slot, tag);
        return tag_groups(domain, node, tag);
    case PLAN_LIMIT: return tag_limit(domain, slot, tag);
    case PLAN_NUMBER: return tag_numbering(domain, node, tag);
    case PLAN_WINDOW: return tag_window(domain, node, tag);
    case PLAN_UNION: return tag_union(domain, node, tag);
    case PLAN_RECURSION: return tag_recursion(domain, node, tag);
    case PLAN_JOIN: return tag_join(domain, slot, tag);
    case PLAN_SHARE: return tag_share(domain, node, tag);
    case PLAN_REUSE: return tag_reuse(domain, node, tag);
    }
    __builtin_unreachable();
}

// ---- The join

static bool add_field(Domain *domain, const Expr *expr, bool is_key) {
    DomainField field = {.expr = expr, .is_key = is_key};
    return expr && PLAN_PUSH(domain->planner, &domain->fields, field);
}

// A cast would cut a char's padding off. concat keeps it, but has to be told of a NULL.
static const Expr *exact_text(const ExprBuilder *builder, const Expr *value) {
    if (value->type.id != TYPE_CHAR)
        return build_cast(builder, value, type_of(TYPE_TEXT), CAST_EXPLICIT);
    const Expr *args[] = {build_is_null(builder, value), value};
    return args[0] ? build_call(builder, "concat", args, COUNT_OF(args)) : NULL;
}

static bool find_fields(Domain *domain, PlanNode *right) {
    const Planner *planner = domain->planner;
    ExprBuilder builder = planner_builder(planner, 0);
    ColumnList free_columns;
    TRY(plan_free_columns(planner, right, &free_columns));
    for (uint32_t i = 0; i < free_columns.count; i++) {
        if (!column_set_has(domain->outer, free_columns.items[i])) continue;
        const Expr *column = column_expr(planner, free_columns.items[i], 0);
        TRY(column);
        bool is_key = equal_means_identical(column->type);
        TRY(add_field(domain, column, is_key));
        if (!is_key) TRY(add_field(domain, exact_text(&builder, column), true));
    }
    return true;
}

// Finds the columns of the shared left input that the domain is made from.
static bool find_sources(Domain *domain, const PlanNode *reader) {
    const Planner *planner = domain->planner;
    ExprList exprs;
    ColumnList read;
    ColumnSet is_read;
    TRY(field_exprs(domain, &exprs));
    if (domain->guard) TRY(PLAN_PUSH(planner, &exprs, domain->guard));
    TRY(exprs_read_columns(planner, exprs, &read));
    TRY(column_set_of(planner, read, &is_read));
    domain->share = reader->reuse.id;
    for (uint32_t i = 0; i < reader->outputs.count; i++) {
        ColumnId column = reader->outputs.items[i], source = reader->reuse.sources.items[i];
        if (!column_set_has(is_read, column)) continue;
        TRY(PLAN_PUSH(planner, &domain->wanted, column));
        TRY(PLAN_PUSH(planner, &domain->sources, source));
    }
    return true;
}

bool join_through_domain(const Planner *planner, ColumnSet outer, DependentJoin join,
                         PlanNode **left) {
    Domain domain = {.planner = planner,
                     .outer = outer,
                     .guard = join.guard,
                     .droppable_total = join.may_drop_total ? join.right : NULL};
    PlanNode *shared = *left;
    TRY(find_fields(&domain, join.right));
    assert(domain.fields.count > 0);
    TRY(begin_share(planner, shared, left));
    TRY(find_sources(&domain, *left));
    Tag tag;
    ExprList fields;
    TRY(add_tag(&domain, &join.right, &tag));
    TRY(field_exprs(&domain, &fields));
    TRY(match_tag(&domain, fields, tag, &join.join.conditions));
    TRY(stack_join(planner, join.join, join.right, left));
    return share_wrap(planner, domain.share, shared, left);
}
