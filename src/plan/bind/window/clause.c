// Binds the definition of a window, in a WINDOW clause or after OVER.
#include "plan/bind/window/window.h"

bool windows_init(const Planner *planner, AstWindowList named, const PlanNode *input,
                  Windows *out) {
    *out = (Windows){.input = input, .named = named};
    for (uint32_t i = 0; i < named.count; i++) {
        const AstName *name = &named.items[i]->name;
        if (named_columns_match(&out->names, name).quality == MATCH_FOLDED)
            return FAIL_AT(planner->err, named.items[i]->position, SQLSTATE_WINDOWING_ERROR,
                           "window \"%s\" is already defined", name->text);
        TRY(named_columns_add(planner, &out->names, (NamedColumn){.name = name->text}));
    }
    return true;
}

static bool bind_definition(const Clause *clause, const AstWindow *ast, uint32_t visible,
                            BoundWindow *out);

static bool bind_first_named(const Clause *clause, uint32_t count) {
    Windows *windows = clause->windows;
    for (uint32_t i = windows->bound.count; i < count; i++) {
        BoundWindow window;
        TRY(bind_definition(clause, windows->named.items[i], i, &window));
        TRY(PLAN_PUSH(clause->binder->planner, &windows->bound, window));
    }
    return true;
}

// A definition sees only the first `visible` of the named windows.
static bool find_base(const Clause *clause, const AstWindow *ast, uint32_t visible,
                      BoundWindow *out) {
    const Windows *windows = clause->windows;
    const NamedColumn *name = named_columns_match(&windows->names, &ast->base).column;
    uint32_t index = name ? (uint32_t)(name - windows->names.columns.items) : visible;
    if (index >= visible)
        return FAIL_AT(clause->binder->err, ast->position, SQLSTATE_UNDEFINED_OBJECT,
                       "window \"%s\" does not exist", ast->base.text);
    TRY(bind_first_named(clause, index + 1));
    *out = windows->bound.items[index];
    return true;
}

static bool check_inheritance(const AstWindow *ast, const BoundWindow *base, Error *err) {
    const char *overridden = NULL;
    if (ast->order_by.count > 0 && base->order.count > 0) overridden = "ORDER BY";
    if (ast->partition_by.count > 0) overridden = "PARTITION BY";
    if (overridden)
        return FAIL_AT(err, ast->position, SQLSTATE_WINDOWING_ERROR,
                       "cannot override %s clause of window \"%s\"", overridden, ast->base.text);
    if (!base->has_frame) return true;
    error_set(err, ast->position, SQLSTATE_WINDOWING_ERROR,
              "cannot copy window \"%s\" because it has a frame clause", ast->base.text);
    if (!ast->name.text && ast->order_by.count == 0 && ast->frame.unit == AST_FRAME_DEFAULT)
        error_hint(err, "Leave out the parentheses after OVER.");
    return false;
}

static bool bind_keys(const Clause *clause, const AstWindow *ast, BoundWindow *window) {
    const Planner *planner = clause->binder->planner;
    Clause inner = *clause;
    inner.name = "window definitions";
    inner.windows = NULL;
    inner.allows_sets = true;
    for (uint32_t i = 0; i < ast->partition_by.count; i++) {
        const Expr *key = NULL;
        TRY(bind_value(&inner, ast->partition_by.items[i], &key));
        TRY(check_key(clause->binder, key, false));
        TRY(PLAN_PUSH(planner, &window->partition, key));
    }
    for (uint32_t i = 0; i < ast->order_by.count; i++) {
        OrderKey key = order_key_of(&ast->order_by.items[i]);
        TRY(bind_value(&inner, ast->order_by.items[i].expr, &key.expr));
        TRY(check_key(clause->binder, key.expr, true));
        TRY(PLAN_PUSH(planner, &window->order, key));
    }
    return true;
}

static bool bind_edge(const Clause *clause, FrameUnit unit, AstFrameBound ast, FrameEdge *out) {
    static const FrameEdgeKind kinds[] = {
        [AST_BOUND_UNBOUNDED_PRECEDING] = FRAME_UNBOUNDED_PRECEDING,
        [AST_BOUND_PRECEDING] = FRAME_PRECEDING,
        [AST_BOUND_CURRENT_ROW] = FRAME_CURRENT_ROW,
        [AST_BOUND_FOLLOWING] = FRAME_FOLLOWING,
        [AST_BOUND_UNBOUNDED_FOLLOWING] = FRAME_UNBOUNDED_FOLLOWING,
    };
    static const char *const names[] = {[FRAME_RANGE] = "window RANGE",
                                        [FRAME_ROWS] = "window ROWS",
                                        [FRAME_GROUPS] = "window GROUPS"};
    *out = (FrameEdge){.kind = kinds[ast.kind]};
    if (!ast.offset) return true;
    Clause inner = {.binder = clause->binder, .scope = clause->scope, .name = names[unit]};
    TRY(bind_expr(&inner, ast.offset, &out->offset));
    return check_no_variables(&inner, out->offset, clause->windows->input);
}

static bool cast_offset(const Binder *binder, FrameUnit unit, Type key_type, FrameEdge *edge) {
    if (!edge->offset) return true;
    ExprBuilder builder = builder_at(binder, edge->offset->position);
    edge->offset = build_frame_offset(&builder, unit, edge->offset, key_type);
    return edge->offset != NULL;
}

static bool bind_frame(const Clause *clause, const AstWindow *ast, BoundWindow *window) {
    static const FrameUnit units[] = {[AST_FRAME_DEFAULT] = FRAME_RANGE,
                                      [AST_FRAME_ROWS] = FRAME_ROWS,
                                      [AST_FRAME_RANGE] = FRAME_RANGE,
                                      [AST_FRAME_GROUPS] = FRAME_GROUPS};
    static const FrameExclusion exclusions[] = {[AST_EXCLUDE_NO_OTHERS] = FRAME_EXCLUDE_NOTHING,
                                                [AST_EXCLUDE_CURRENT_ROW] =
                                                    FRAME_EXCLUDE_CURRENT_ROW,
                                                [AST_EXCLUDE_GROUP] = FRAME_EXCLUDE_GROUP,
                                                [AST_EXCLUDE_TIES] = FRAME_EXCLUDE_TIES};
    const Binder *binder = clause->binder;
    Frame *frame = &window->frame;
    *frame = (Frame){.unit = units[ast->frame.unit], .exclusion = exclusions[ast->frame.exclusion]};
    window->has_frame = ast->frame.unit != AST_FRAME_DEFAULT;

    bool reads_key =
        frame->unit == FRAME_RANGE && (ast->frame.start.offset || ast->frame.end.offset);
    if (reads_key && window->order.count != 1)
        return FAIL_AT(
            binder->err, ast->position, SQLSTATE_WINDOWING_ERROR,
            "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column");
    if (frame->unit == FRAME_GROUPS && window->order.count == 0)
        return FAIL_AT(binder->err, ast->position, SQLSTATE_WINDOWING_ERROR,
                       "GROUPS mode requires an ORDER BY clause");
    TRY(bind_edge(clause, frame->unit, ast->frame.start, &frame->start));
    TRY(bind_edge(clause, frame->unit, ast->frame.end, &frame->end));

    Type key_type = reads_key ? window->order.items[0].expr->type : type_of(TYPE_UNKNOWN);
    return cast_offset(binder, frame->unit, key_type, &frame->start) &&
           cast_offset(binder, frame->unit, key_type, &frame->end);
}

static bool bind_definition(const Clause *clause, const AstWindow *ast, uint32_t visible,
                            BoundWindow *out) {
    *out = (BoundWindow){0};
    if (ast->base.text) {
        TRY(find_base(clause, ast, visible, out));
        if (ast->is_reference) return true;
        TRY(check_inheritance(ast, out, clause->binder->err));
    }
    return bind_keys(clause, ast, out) && bind_frame(clause, ast, out);
}

bool bind_window(const Clause *clause, const AstWindow *ast, BoundWindow *out) {
    return bind_definition(clause, ast, clause->windows->named.count, out);
}

bool check_named_windows(const Clause *clause) {
    return bind_first_named(clause, clause->windows->named.count);
}
