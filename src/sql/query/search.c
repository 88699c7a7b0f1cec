// The SEARCH and CYCLE clauses that may follow a recursive query.
#include "sql/grammar.h"

// a, b SET name
static bool parse_columns_and_name(Parser *p, AstNameList *columns, AstName *name) {
    TRY(parse_names(p, WORD_COLUMN, columns));
    return expect(p, "set") && parse_name(p, WORD_COLUMN, name);
}

static bool parse_search(Parser *p, AstSearch **out) {
    AstSearch *search = *out = arena_alloc(p->arena, sizeof *search, p->err);
    TRY(search);
    search->depth_first = take(p, "depth");
    TRY((search->depth_first || expect(p, "breadth")) && expect(p, "first") && expect(p, "by"));
    return parse_columns_and_name(p, &search->by, &search->column);
}

static bool parse_marks(Parser *p, AstCycle *cycle, uint16_t *height) {
    if (take(p, "to"))
        return parse_expr_under(p, height, &cycle->value) && expect(p, "default") &&
               parse_expr_under(p, height, &cycle->otherwise);
    TRY(parser_new_expr(p, AST_BOOLEAN, cycle->mark.position, &cycle->value));
    cycle->value->boolean = true;
    return parser_new_expr(p, AST_BOOLEAN, cycle->mark.position, &cycle->otherwise);
}

bool parse_search_and_cycle(Parser *p, AstCte *cte) {
    if (take(p, "search")) TRY(parse_search(p, &cte->search));
    if (!take(p, "cycle")) return true;
    AstCycle *cycle = cte->cycle = arena_alloc(p->arena, sizeof *cycle, p->err);
    TRY(cycle && parse_columns_and_name(p, &cycle->by, &cycle->mark));
    TRY(parse_marks(p, cycle, &cte->query->height));
    return expect(p, "using") && parse_name(p, WORD_COLUMN, &cycle->path);
}
