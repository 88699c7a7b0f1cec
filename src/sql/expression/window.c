// Windows: what follows OVER, and the WINDOW clause.
#include "sql/grammar.h"

static bool parse_bound(Parser *p, AstFrameBound *bound, uint16_t *height) {
    if (take_both(p, "unbounded", "preceding")) {
        bound->kind = AST_BOUND_UNBOUNDED_PRECEDING;
    } else if (take_both(p, "unbounded", "following")) {
        bound->kind = AST_BOUND_UNBOUNDED_FOLLOWING;
    } else if (take_both(p, "current", "row")) {
        bound->kind = AST_BOUND_CURRENT_ROW;
    } else {
        TRY(parse_expr_under(p, height, &bound->offset));
        bound->kind = at(p, "preceding") ? AST_BOUND_PRECEDING : AST_BOUND_FOLLOWING;
        return take(p, "preceding") || expect(p, "following");
    }
    return true;
}

static bool fail_frame(Parser *p, int32_t position, const char *problem) {
    return FAIL_AT(p->err, position, SQLSTATE_WINDOWING_ERROR, "frame %s", problem);
}

static bool parse_extent(Parser *p, AstFrame *frame, uint16_t *height) {
    bool has_end = take(p, "between");
    int32_t start_position = here(p), end_position = start_position;
    TRY(parse_bound(p, &frame->start, height));
    if (has_end) {
        TRY(expect(p, "and"));
        end_position = here(p);
        TRY(parse_bound(p, &frame->end, height));
    }
    AstBoundKind start = frame->start.kind, end = frame->end.kind;
    if (start == AST_BOUND_UNBOUNDED_FOLLOWING)
        return fail_frame(p, start_position, "start cannot be UNBOUNDED FOLLOWING");
    if (end == AST_BOUND_UNBOUNDED_PRECEDING)
        return fail_frame(p, end_position, "end cannot be UNBOUNDED PRECEDING");
    if (start <= end) return true;
    if (start == AST_BOUND_CURRENT_ROW)
        return fail_frame(p, end_position, "starting from current row cannot have preceding rows");
    return fail_frame(p, end_position,
                      has_end ? "starting from following row cannot have preceding rows"
                              : "starting from following row cannot end with current row");
}

static bool parse_exclusion(Parser *p, AstFrameExclusion *out) {
    if (take(p, "current")) {
        *out = AST_EXCLUDE_CURRENT_ROW;
        return expect(p, "row");
    }
    if (take(p, "no")) return expect(p, "others");
    *out = at(p, "group") ? AST_EXCLUDE_GROUP : AST_EXCLUDE_TIES;
    return take(p, "group") || expect(p, "ties");
}

static AstFrameUnit frame_unit(const Parser *p) {
    if (at(p, "rows")) return AST_FRAME_ROWS;
    if (at(p, "range")) return AST_FRAME_RANGE;
    return at(p, "groups") ? AST_FRAME_GROUPS : AST_FRAME_DEFAULT;
}

static bool parse_frame(Parser *p, AstFrame *frame, uint16_t *height) {
    frame->unit = frame_unit(p);
    if (frame->unit == AST_FRAME_DEFAULT) return true;
    advance(p);
    TRY(parse_extent(p, frame, height));
    return !take(p, "exclude") || parse_exclusion(p, &frame->exclusion);
}

static bool new_window(Parser *p, AstWindow **out) {
    *out = arena_alloc(p->arena, sizeof **out, p->err);
    TRY(*out);
    (*out)->position = here(p);
    (*out)->frame.start.kind = AST_BOUND_UNBOUNDED_PRECEDING;
    (*out)->frame.end.kind = AST_BOUND_CURRENT_ROW;
    return true;
}

static bool parse_specification(Parser *p, AstWindow *window, uint16_t *height) {
    TRY(expect(p, "("));
    bool at_clause = at(p, "partition") || frame_unit(p) != AST_FRAME_DEFAULT;
    if (!at_clause && token_is_name(peek(p, 0), WORD_COLUMN))
        TRY(parse_name(p, WORD_COLUMN, &window->base));
    if (take(p, "partition"))
        TRY(expect(p, "by") && parse_exprs_under(p, height, &window->partition_by));
    TRY(parse_order_by(p, &window->order_by, height));
    return parse_frame(p, &window->frame, height) && expect(p, ")");
}

bool parse_over(Parser *p, AstExpr *call) {
    TRY(new_window(p, &call->call->over));
    AstWindow *window = call->call->over;
    if (at(p, "(")) return parse_specification(p, window, &call->height);
    window->is_reference = true;
    return parse_name(p, WORD_COLUMN, &window->base);
}

bool parse_window_clause(Parser *p, AstQuery *query) {
    do {
        AstName name;
        AstWindow *window;
        TRY(parse_name(p, WORD_COLUMN, &name) && expect(p, "as") && new_window(p, &window));
        window->name = name;
        TRY(parse_specification(p, window, &query->height));
        TRY(ARRAY_PUSH(p->arena, &query->select.windows, window, p->err));
    } while (take_comma(p));
    return true;
}
