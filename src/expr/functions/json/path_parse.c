// Reads a path by recursive descent.
#include "expr/functions/json/path.h"
#include "vector/json/json.h"

// Of nodes and parentheses together. It bounds the recursion here and in a search.
enum { PATH_MAX_PARTS = 1000 };

typedef struct PathParser {
    TextCursor text;
    unsigned parts, filter_depth;
    Arena *arena;
    Error *err;
} PathParser;

static bool is_in_name(char character) {
    return ascii_is_letter(character) || ascii_is_digit(character) || character == '_' ||
           (uint8_t)character >= 0x80;
}

static char peek(PathParser *p) {
    cursor_skip_spaces(&p->text);
    return cursor_peek(&p->text, 0);
}

static bool take(PathParser *p, const char *symbol) {
    cursor_skip_spaces(&p->text);
    return cursor_accept_text(&p->text, symbol);
}

static bool take_word(PathParser *p, const char *word) {
    cursor_skip_spaces(&p->text);
    TextCursor ahead = p->text;
    if (!cursor_is_word(cursor_take(&ahead, is_in_name), word)) return false;
    p->text = ahead;
    return true;
}

static bool unsupported(const PathParser *p, const char *feature) {
    return FAIL(p->err, SQLSTATE_FEATURE_NOT_SUPPORTED, "%s in a jsonpath is not supported yet",
                feature);
}

static bool syntax_error(PathParser *p) {
    if (peek(p) == '\0')
        return FAIL(p->err, SQLSTATE_SYNTAX_ERROR, "syntax error at end of jsonpath input");
    if (strchr("+-*/%", peek(p))) return unsupported(p, "arithmetic");
    return FAIL(p->err, SQLSTATE_SYNTAX_ERROR, "syntax error at or near \"%.*s\" of jsonpath input",
                QUOTED(p->text));
}

static bool expect(PathParser *p, const char *symbol) {
    return take(p, symbol) || syntax_error(p);
}

static bool count_part(PathParser *p) {
    return ++p->parts <= PATH_MAX_PARTS || FAIL(p->err, SQLSTATE_STATEMENT_TOO_COMPLEX,
                                                "jsonpath has more than %d parts", PATH_MAX_PARTS);
}

// What `*node` held becomes the new node's `left`.
static bool new_node(PathParser *p, PathKind kind, PathNode **node) {
    PathNode *left = *node;
    TRY(count_part(p) && (*node = arena_alloc(p->arena, sizeof **node, p->err)));
    **node = (PathNode){.kind = kind, .left = left};
    return true;
}

// ---- Literals and names

static bool is_in_number(char character) {
    return ascii_is_digit(character) || character == '.';
}

static TextCursor take_literal(PathParser *p) {
    TextCursor *text = &p->text;
    const char *start = text->at;
    if (cursor_accept(text, '"')) {
        while (!cursor_done(text) && !cursor_accept(text, '"'))
            text->at += *text->at == '\\' && cursor_left(text) > 1 ? 2 : 1;
    } else if (cursor_accept(text, '-') || ascii_is_digit(cursor_peek(text, 0))) {
        cursor_take(text, is_in_number);
        if (cursor_accept(text, 'e') || cursor_accept(text, 'E')) cursor_take_minus(text);
        cursor_take(text, ascii_is_digit);
    } else {
        cursor_take(text, is_in_name);
    }
    return (TextCursor){start, text->at};
}

static bool parse_literal(PathParser *p, TextCursor *out) {
    TextCursor literal = take_literal(p);
    if (!json_validate(literal.at, cursor_left(&literal), p->err)) {
        p->text.at = literal.at;
        return syntax_error(p);
    }
    Buffer jsonb = buffer_new(p->arena);
    TRY(jsonb_append(literal.at, cursor_left(&literal), &jsonb, p->err));
    *out = (TextCursor){jsonb.data, jsonb.data + jsonb.length};
    return true;
}

static bool parse_name(PathParser *p, TextCursor *out) {
    if (peek(p) == '"') return parse_literal(p, out) && json_unquote(*out, p->arena, out, p->err);
    *out = cursor_take(&p->text, is_in_name);
    return !cursor_done(out) || syntax_error(p);
}

// ---- Chains

static bool parse_disjunction(PathParser *p, PathNode **out);

static bool require(PathParser *p, const PathNode *node, bool is_predicate) {
    return path_is_predicate(node) == is_predicate || syntax_error(p);
}

static bool parse_group(PathParser *p, bool is_predicate, PathNode **out) {
    return expect(p, "(") && parse_disjunction(p, out) && require(p, *out, is_predicate) &&
           expect(p, ")");
}

static bool parse_index(PathParser *p, PathIndex *out) {
    *out = (PathIndex){.from_last = take_word(p, "last")};
    bool negative = take(p, "-");
    if (out->from_last && !negative) return true;
    if (peek(p) == ']' || peek(p) == '\0') return syntax_error(p);
    Int128 number;
    if (cursor_take_number(&p->text, &number) == 0 || number > INT32_MAX || peek(p) == '.')
        return unsupported(p, "a subscript that is not a plain integer");
    out->offset = (int64_t)(negative ? -number : number);
    return true;
}

static bool parse_subscripts(PathParser *p, PathNode **out) {
    if (take(p, "*")) return new_node(p, PATH_ALL_ELEMENTS, out) && expect(p, "]");
    TRY(new_node(p, PATH_ELEMENTS, out));
    do {
        PathRange range;
        TRY(parse_index(p, &range.first));
        range.last = range.first;
        if (take_word(p, "to")) TRY(parse_index(p, &range.last));
        TRY(ARRAY_PUSH(p->arena, &(*out)->ranges, range, p->err));
    } while (take(p, ","));
    return expect(p, "]");
}

static bool parse_member(PathParser *p, PathNode **out) {
    if (take(p, "**")) return unsupported(p, "the accessor .**");
    if (take(p, "*")) return new_node(p, PATH_ALL_MEMBERS, out);
    TRY(new_node(p, PATH_MEMBER, out) && parse_name(p, &(*out)->text));
    if (!take(p, "(")) return true;
    bool is_size = cursor_is_word((*out)->text, "size");
    if (!is_size && !cursor_is_word((*out)->text, "type"))
        return unsupported(p, "a method other than size() and type()");
    (*out)->kind = is_size ? PATH_SIZE : PATH_TYPE;
    return expect(p, ")");
}

static bool parse_filter(PathParser *p, PathNode **out) {
    p->filter_depth++;
    TRY(count_part(p) && parse_group(p, true, out));
    p->filter_depth--;
    return new_node(p, PATH_FILTER, out);
}

static bool parse_start(PathParser *p, PathNode **out) {
    if (take(p, "(")) return count_part(p) && parse_disjunction(p, out) && expect(p, ")");
    if (take(p, "@")) {
        if (p->filter_depth > 0) return new_node(p, PATH_CURRENT, out);
        return FAIL(p->err, SQLSTATE_SYNTAX_ERROR, "@ is not allowed in root expressions");
    }
    if (!take(p, "$")) return new_node(p, PATH_LITERAL, out) && parse_literal(p, &(*out)->text);
    char next = cursor_peek(&p->text, 0);
    if (!is_in_name(next) && next != '"') return new_node(p, PATH_ROOT, out);
    return new_node(p, PATH_VARIABLE, out) && parse_name(p, &(*out)->text);
}

static bool parse_chain(PathParser *p, PathNode **out) {
    TRY(parse_start(p, out));
    if (path_is_predicate(*out)) return true;
    for (PathNode *last = *out;;) {
        while (last->next)
            last = last->next;
        if (take(p, "."))
            TRY(parse_member(p, &last->next));
        else if (take(p, "["))
            TRY(parse_subscripts(p, &last->next));
        else if (take(p, "?"))
            TRY(parse_filter(p, &last->next));
        else
            return true;
    }
}

// ---- Predicates. Each rule gives a plain chain if no operator follows it.

static unsigned take_comparison(PathParser *p) {
    if (take(p, "==")) return PATH_EQUAL;
    if (take(p, "!=") || take(p, "<>")) return PATH_LESS | PATH_GREATER;
    if (take(p, "<=")) return PATH_LESS | PATH_EQUAL;
    if (take(p, ">=")) return PATH_GREATER | PATH_EQUAL;
    if (take(p, "<")) return PATH_LESS;
    return take(p, ">") ? PATH_GREATER : 0;
}

static bool parse_exists(PathParser *p, PathNode **out) {
    return count_part(p) && parse_group(p, false, out) && new_node(p, PATH_EXISTS, out);
}

static bool parse_test(PathParser *p, PathNode **out) {
    if (take(p, "!")) {
        TRY(count_part(p));
        TRY(take_word(p, "exists") ? parse_exists(p, out) : parse_group(p, true, out));
        return new_node(p, PATH_NOT, out);
    }
    if (take_word(p, "exists")) return parse_exists(p, out);
    TRY(parse_chain(p, out));
    if (path_is_predicate(*out)) {
        if (!take_word(p, "is")) return true;
        return take_word(p, "unknown") ? new_node(p, PATH_IS_UNKNOWN, out) : syntax_error(p);
    }
    if (take_word(p, "like_regex")) return unsupported(p, "like_regex");
    bool is_prefix = take_word(p, "starts");
    if (is_prefix && !take_word(p, "with")) return syntax_error(p);
    unsigned accepted = is_prefix ? PATH_EQUAL : take_comparison(p);
    if (accepted == 0) return true;
    TRY(new_node(p, is_prefix ? PATH_STARTS_WITH : PATH_COMPARE, out));
    (*out)->accepted = accepted;
    return parse_chain(p, &(*out)->right) && require(p, (*out)->right, false);
}

static bool parse_conjunction(PathParser *p, PathNode **out) {
    TRY(parse_test(p, out));
    while (path_is_predicate(*out) && take(p, "&&")) {
        TRY(new_node(p, PATH_AND, out));
        TRY(parse_test(p, &(*out)->right) && require(p, (*out)->right, true));
    }
    return true;
}

static bool parse_disjunction(PathParser *p, PathNode **out) {
    TRY(parse_conjunction(p, out));
    while (path_is_predicate(*out) && take(p, "||")) {
        TRY(new_node(p, PATH_OR, out));
        TRY(parse_conjunction(p, &(*out)->right) && require(p, (*out)->right, true));
    }
    return true;
}

bool json_path_parse(TextCursor text, Arena *arena, JsonPath *out, Error *err) {
    PathParser parser = {.text = text, .arena = arena, .err = err}, *p = &parser;
    if (peek(p) == '\0')
        return fail_input_syntax(SQLSTATE_INVALID_TEXT_REPRESENTATION, "jsonpath", text, err);
    *out = (JsonPath){.is_strict = !take_word(p, "lax") && take_word(p, "strict")};
    return parse_disjunction(p, &out->start) && (peek(p) == '\0' || syntax_error(p));
}
