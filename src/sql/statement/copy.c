// COPY, with its options in parentheses or in PostgreSQL's older form without them.
#include "sql/statement/statement.h"

// ---- Options

static bool parse_scalar(Parser *p, AstCopyOption *out) {
    const Token *token = peek(p, 0);
    out->kind = AST_COPY_TEXT;
    if (token_is_name(token, WORD_RESERVED)) {
        out->text = token->spelling;
        advance(p);
        return true;
    }
    if (token->kind == TOKEN_STRING || at(p, "*")) {
        out->text = take_text(p);
        return true;
    }
    bool has_sign = at(p, "+") || at(p, "-");
    if (peek(p, has_sign)->kind == TOKEN_INTEGER) out->kind = AST_COPY_INTEGER;
    return parse_signed_number(p, &out->text);
}

static bool parse_scalars(Parser *p, AstCopyOption *out) {
    out->kind = AST_COPY_LIST;
    do {
        AstCopyOption member = {0};
        TRY(parse_scalar(p, &member));
        member.kind = AST_COPY_TEXT;
        TRY(ARRAY_PUSH(p->arena, &out->members, member, p->err));
    } while (take_comma(p));
    return true;
}

static bool parse_option_value(Parser *p, AstCopyOption *out) {
    if (take(p, "(")) return parse_scalars(p, out) && expect(p, ")");
    if (take(p, "[")) return parse_scalars(p, out) && expect(p, "]");
    if (!take(p, "{")) return parse_scalar(p, out);
    out->kind = AST_COPY_STRUCT;
    TRY(parser_enter(p));
    do {
        AstCopyOption key = {0};
        AstCopyOption member = {.name.position = here(p)};
        TRY(parse_scalar(p, &key) && expect(p, ":") && parse_option_value(p, &member));
        member.name.text = member.name.spelling = key.text;
        TRY(ARRAY_PUSH(p->arena, &out->members, member, p->err));
    } while (take_comma(p));
    parser_leave(p);
    return expect(p, "}");
}

static bool parse_options(Parser *p, AstCopyOptionList *out) {
    do {
        AstCopyOption option = {0};
        TRY(parse_name(p, WORD_RESERVED, &option.name));
        if (!at(p, ",") && !at(p, ")")) TRY(parse_option_value(p, &option));
        TRY(ARRAY_PUSH(p->arena, out, option, p->err));
    } while (take_comma(p));
    return expect(p, ")");
}

static bool parse_old_force(Parser *p, AstCopyOption *out) {
    if (take(p, "quote")) {
        out->name.text = "force_quote";
    } else {
        out->name.text = take(p, "not") ? "force_not_null" : "force_null";
        TRY(expect(p, "null"));
    }
    return parse_scalars(p, out);
}

static bool parse_old_option(Parser *p, AstCopyOption *out) {
    static const char *const with_string[] = {"delimiter", "null",     "quote",
                                              "escape",    "encoding", NULL};
    out->name = (AstName){.text = peek(p, 0)->text, .position = here(p)};
    if (take(p, "header") || take(p, "freeze")) return true;
    if (take(p, "force")) return parse_old_force(p, out);
    if (at(p, "csv") || at(p, "binary")) {
        out->name.text = "format";
        return parse_scalar(p, out);
    }
    if (!token_is_any(peek(p, 0), with_string)) return syntax_error(p);
    advance(p);
    take(p, "as");
    return at_kind(p, TOKEN_STRING) ? parse_scalar(p, out) : syntax_error(p);
}

// Only PostgreSQL's users write this form, so it has a header only if it asks for one.
static bool parse_old_options(Parser *p, AstCopyOptionList *out) {
    bool has_header = false, is_csv = false;
    while (!at_statement_end(p) && !at(p, "where")) {
        has_header |= at(p, "header");
        is_csv |= at(p, "csv");
        AstCopyOption option = {0};
        TRY(parse_old_option(p, &option) && ARRAY_PUSH(p->arena, out, option, p->err));
    }
    AstCopyOption no_header = {.name.text = "header", .kind = AST_COPY_TEXT, .text = "false"};
    return has_header || !is_csv || ARRAY_PUSH(p->arena, out, no_header, p->err);
}

// ---- The statement

static bool select_columns(Parser *p, AstStatement *statement) {
    TRY(parser_select_from(p, statement->target, &statement->query));
    AstSelectList *items = &statement->query->select.items;
    if (statement->names.count > 0) items->count = 0;
    for (uint32_t i = 0; i < statement->names.count; i++) {
        AstName name = statement->names.items[i];
        AstSelectItem item = {0};
        TRY(parser_new_column(p, name, name.position, &item.expr));
        TRY(ARRAY_PUSH(p->arena, items, item, p->err));
    }
    return true;
}

static bool parse_source(Parser *p, AstStatement *statement) {
    TRY(parse_body(p, statement));
    const AstStatement *body = statement->body;
    if (ast_changes_rows(body))
        return body->returning.count > 0 ||
               FAIL_AT(p->err, body->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "COPY query must have a RETURNING clause");
    if (body->kind != AST_STATEMENT_QUERY) return unsupported(p, "COPY (SELECT INTO)");
    statement->query = body->query;
    statement->holds_query = body->holds_query;
    statement->parameter_count = body->parameter_count;
    statement->body = NULL;
    return true;
}

static bool parse_subject(Parser *p, AstStatement *statement) {
    statement->kind = AST_STATEMENT_COPY_TO;
    if (take(p, "(")) return parse_source(p, statement) && expect(p, ")") && expect(p, "to");
    TRY(parse_table_name(p, &statement->target));
    if (at(p, "(")) TRY(parse_name_list(p, &statement->names));
    if (!take(p, "from")) return expect(p, "to") && select_columns(p, statement);
    statement->kind = AST_STATEMENT_COPY_FROM;
    return true;
}

static bool parse_path_parameter(Parser *p, AstStatement *statement) {
    int32_t position = here(p);
    TRY(parse_operand(p, &statement->path_parameter));
    if (statement->path_parameter->kind != AST_PARAMETER)
        return FAIL_AT(p->err, position, SQLSTATE_SYNTAX_ERROR,
                       "the path of COPY cannot be a part of a parameter");
    uint32_t number = statement->path_parameter->parameter;
    statement->parameter_count = MAX(statement->parameter_count, number);
    statement->path = arena_format(p->arena, p->err, "$%u", number);
    return statement->path != NULL;
}

bool parse_copy(Parser *p, AstStatement *statement) {
    // These two are from before PostgreSQL 7.3, and it still takes them.
    AstCopyOption binary = {.name.text = "format", .kind = AST_COPY_TEXT, .text = "binary"};
    AstCopyOption delimiter = {.name.text = "delimiter"};
    if (take(p, "binary")) TRY(ARRAY_PUSH(p->arena, &statement->copy_options, binary, p->err));
    TRY(parse_subject(p, statement));
    if (at(p, "program"))
        return FAIL_AT(p->err, here(p), SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "COPY cannot run a program");
    if (at_kind(p, TOKEN_STRING) || at_kind(p, TOKEN_QUOTED_NAME))
        statement->path = take_text(p);
    else if (at_kind(p, TOKEN_PARAMETER) && statement->kind == AST_STATEMENT_COPY_TO)
        TRY(parse_path_parameter(p, statement));
    else
        TRY(take(p, "stdin") || expect(p, "stdout"));
    if (statement->body && statement->path) return unsupported(p, "COPY of a change to a file");
    if (take(p, "using") || at(p, "delimiters")) {
        TRY(expect(p, "delimiters") && parse_scalar(p, &delimiter));
        TRY(ARRAY_PUSH(p->arena, &statement->copy_options, delimiter, p->err));
    }
    take(p, "with");
    TRY(take(p, "(") ? parse_options(p, &statement->copy_options)
                     : parse_old_options(p, &statement->copy_options));
    bool has_condition = statement->kind == AST_STATEMENT_COPY_FROM && take(p, "where");
    return !has_condition || parse_expr(p, &statement->where);
}
