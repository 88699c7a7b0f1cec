// DECLARE, FETCH, MOVE and CLOSE.
#include "sql/statement/statement.h"

static bool set_scrolling(Parser *p, AstScrolling scrolling, AstCursorModes *modes) {
    if (modes->scrolling != AST_SCROLL_DEFAULT && modes->scrolling != scrolling)
        return FAIL(p->err, SQLSTATE_INVALID_CURSOR_DEFINITION,
                    "cannot specify both SCROLL and NO SCROLL");
    modes->scrolling = scrolling;
    return true;
}

static bool parse_modes(Parser *p, AstCursorModes *modes) {
    while (!take(p, "cursor")) {
        if (take(p, "binary"))
            modes->is_binary = true;
        else if (take(p, "scroll"))
            TRY(set_scrolling(p, AST_SCROLL_ALWAYS, modes));
        else if (take(p, "no"))
            TRY(expect(p, "scroll") && set_scrolling(p, AST_SCROLL_NEVER, modes));
        else
            TRY(take(p, "asensitive") || expect(p, "insensitive")); // All cursors are.
    }
    modes->holds = take(p, "with");
    return !(modes->holds || take(p, "without")) || expect(p, "hold");
}

static bool parse_declare(Parser *p, AstStatement *statement) {
    statement->kind = AST_STATEMENT_DECLARE;
    TRY(parse_name(p, WORD_COLUMN, &statement->cursor.name));
    TRY(parse_modes(p, &statement->cursor.modes) && expect(p, "for"));
    return parse_query(p, &statement->query);
}

static bool at_count(const Parser *p) {
    return at_kind(p, TOKEN_INTEGER) || at(p, "-") || at(p, "+");
}

static bool parse_count(Parser *p, int64_t *out) {
    bool is_negative = !take(p, "+") && take(p, "-");
    int32_t count;
    TRY(parse_int32(p, &count));
    *out = is_negative ? -(int64_t)count : count;
    return true;
}

// The words of a direction are not reserved, so the last word is always the cursor's name.
static bool take_direction_word(Parser *p, const char *word) {
    return !token_ends_statement(peek(p, 1)) && take(p, word);
}

static bool parse_direction(Parser *p, AstCursor *cursor) {
    static const struct {
        const char *word;
        AstFetchDirection direction;
        int64_t count; // 0 if one has to follow.
    } fixed[] = {{"next", AST_FETCH_FORWARD, 1},      {"prior", AST_FETCH_BACKWARD, 1},
                 {"first", AST_FETCH_ABSOLUTE, 1},    {"last", AST_FETCH_ABSOLUTE, -1},
                 {"absolute", AST_FETCH_ABSOLUTE, 0}, {"relative", AST_FETCH_RELATIVE, 0}};
    for (size_t i = 0; i < COUNT_OF(fixed); i++) {
        if (!take_direction_word(p, fixed[i].word)) continue;
        cursor->direction = fixed[i].direction;
        cursor->count = fixed[i].count;
        return cursor->count != 0 || parse_count(p, &cursor->count);
    }
    bool is_backward = !take_direction_word(p, "forward") && take_direction_word(p, "backward");
    cursor->direction = is_backward ? AST_FETCH_BACKWARD : AST_FETCH_FORWARD;
    if (at_count(p)) return parse_count(p, &cursor->count);
    cursor->count = take(p, "all") ? AST_FETCH_ALL : 1;
    return true;
}

bool parser_at_cursor_statement(const Parser *p) {
    return at(p, "declare") || at(p, "fetch") || at(p, "move") || at(p, "close");
}

bool parse_cursor_statement(Parser *p, AstStatement *statement) {
    AstCursor *cursor = &statement->cursor;
    if (take(p, "declare")) return parse_declare(p, statement);
    if (take(p, "close")) {
        statement->kind = AST_STATEMENT_CLOSE;
        return take(p, "all") || parse_name(p, WORD_COLUMN, &cursor->name);
    }
    statement->kind = AST_STATEMENT_FETCH;
    cursor->only_moves = at(p, "move");
    advance(p);
    TRY(parse_direction(p, cursor));
    if (!take(p, "from")) take(p, "in");
    return parse_name(p, WORD_COLUMN, &cursor->name);
}
