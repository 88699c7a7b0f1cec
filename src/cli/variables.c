#include "cli/variables.h"

#include <ctype.h>

#include "sql/identifier.h"
#include "sql/lexer/lexer.h"

static Variable *find(const Variables *variables, const char *name) {
    for (uint32_t i = 0; i < variables->list.count; i++)
        if (strcmp(variables->list.items[i].name, name) == 0) return &variables->list.items[i];
    return NULL;
}

static bool is_valid_name(const char *name) {
    for (const char *at = name; *at; at++)
        TRY(isalnum((uint8_t)*at) || *at == '_' || (uint8_t)*at >= 0x80);
    return name[0] && !isdigit((uint8_t)name[0]);
}

bool variables_set(Variables *variables, const char *name, const char *value, Error *err) {
    if (!is_valid_name(name))
        return FAIL(err, SQLSTATE_INVALID_NAME, "invalid variable name \"%s\"", name);
    if (!find(variables, name)) {
        Variable added = {name, buffer_new(variables->arena)};
        TRY(arena_keep_text(variables->arena, &added.name, err) &&
            ARRAY_PUSH(variables->arena, &variables->list, added, err));
    }
    Variable *variable = find(variables, name);
    variable->is_set = false;
    if (!value) return true;
    buffer_clear(&variable->value);
    buffer_append_text(&variable->value, value);
    variable->is_set = buffer_text(&variable->value, err) != NULL;
    return variable->is_set;
}

const char *variables_get(const Variables *variables, const char *name) {
    const Variable *variable = find(variables, name);
    if (!variable || !variable->is_set) return NULL;
    return variable->value.length > 0 ? variable->value.data : "";
}

// The value of the variable that the token names, if it follows a colon at once.
static const char *value_named(const Variables *variables, const Token *before,
                               const Token *token) {
    if (before->kind != TOKEN_PUNCTUATION || strcmp(before->text, ":") != 0 ||
        before->end != token->start)
        return NULL;
    if (token->kind == TOKEN_WORD) return variables_get(variables, token->spelling);
    bool is_quoted = *token->start == '\'' || *token->start == '"';
    return is_quoted ? variables_get(variables, token->text) : NULL;
}

// After E or U&, a string would be read with escapes, and so could end within the value.
static void append_quoted(const char *value, char quote, Buffer *out) {
    char last = out->length > 0 ? out->data[out->length - 1] : ' ';
    if (isalpha((uint8_t)last) || last == '&') buffer_append_char(out, ' ');
    sql_quote(cursor_over(value), quote, out);
}

bool variables_expand(const Variables *variables, const char **sql, Arena *arena, Error *err) {
    if (variables->list.count == 0 || !strchr(*sql, ':')) return true;
    Lexer lexer;
    TRY(lexer_init(&lexer, *sql, strlen(*sql), arena, err));
    Buffer out = buffer_new(arena);
    const char *copied = *sql;
    Token before = {0}, token = lexer_next(&lexer);
    for (; token.kind != TOKEN_END && token.kind != TOKEN_ERROR; token = lexer_next(&lexer)) {
        const char *value = value_named(variables, &before, &token);
        if (value) {
            buffer_append(&out, copied, (size_t)(before.start - copied));
            if (token.kind == TOKEN_WORD)
                buffer_append_text(&out, value);
            else
                append_quoted(value, *token.start, &out);
            copied = token.end;
        }
        before = token;
    }
    if (token.kind == TOKEN_ERROR) return true; // The parser reports it.
    buffer_append_text(&out, copied);
    return (*sql = buffer_text(&out, err)) != NULL;
}
