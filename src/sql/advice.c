#include "sql/advice.h"

#include "sql/grammar.h"

// The tokens around an error, within its statement.
typedef struct Surroundings {
    Token earlier, previous, culprit, next;
    bool has_backtick;
} Surroundings;

// What to do in place of a feature that tarn lacks, by the word at which the parser refuses it.
static const struct {
    const char *const *words;
    const char *hint;
} substitutes[] = {
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
    {WORDS("attach", "detach"),
     "Tables are kept in a folder: run \"tarn open FOLDER\", or name datastores in the server's "
     "configuration."},
    {WORDS("export", "import"), "COPY moves one table, and \"tarn backup\" copies them all."},
    {WORDS("pragma"), "Use DESCRIBE, SHOW TABLES, SET, or the tables of the schema \"system\"."},
    {WORDS("use"), "SET search_path chooses the schemas in which names are sought."},
    {WORDS("variable"),
     "Write SET my.name = 'value', and read it with current_setting('my.name')."},
    {WORDS("secret"), "Credentials come from the standard variables, such as AWS_ACCESS_KEY_ID, or "
                      "from \"secrets\" in the server's configuration."},
    {WORDS("materialized", "refresh"), "CREATE OR REPLACE TABLE ... AS stores a query's rows."},
    {WORDS("serial", "smallserial", "bigserial", "sequence"),
     "Number rows with row_number() OVER (), or declare a column uuid DEFAULT gen_random_uuid()."},
    {WORDS("glob"), "Use LIKE, or ~ with a regular expression."},
    {WORDS("positional"), "Join on row_number() OVER () of each side."},
#undef WORDS
};

static bool survey(const char *text, size_t length, int32_t position, Arena *arena,
                   Surroundings *out) {
    Lexer lexer;
    Error ignored;
    TRY(lexer_init(&lexer, text, length, arena, &ignored));
    *out = (Surroundings){0};
    do {
        if (token_is(&out->culprit, ";")) *out = (Surroundings){0};
        out->earlier = out->previous;
        out->previous = out->culprit;
        out->culprit = lexer_next(&lexer);
        TRY(out->culprit.kind != TOKEN_ERROR);
        out->has_backtick |= out->culprit.kind == TOKEN_OPERATOR && strchr(out->culprit.text, '`');
    } while (out->culprit.position < position && out->culprit.kind != TOKEN_END);
    out->next = lexer_next(&lexer);
    return true;
}

// Whether a reserved word stands where a name could, and is one that data has for a name.
static bool is_reserved_name(const Token *before, const Token *word) {
    static const char *const before_names[] = {"select", "from",  "join", "table", "into",
                                               "by",     "where", "and",  "or",    "on",
                                               ",",      "(",     NULL};
    static const char *const names[] = {"order",  "group",   "table", "column", "end",
                                        "desc",   "to",      "limit", "offset", "check",
                                        "window", "primary", NULL};
    return token_is_any(before, before_names) && token_is_any(word, names);
}

static void advise_on_syntax(const Surroundings *at, Error *err) {
    const Token *culprit = &at->culprit, *reserved = NULL;
    if (is_reserved_name(&at->earlier, &at->previous) && !token_is(culprit, "by"))
        reserved = &at->previous;
    if (is_reserved_name(&at->previous, culprit) && !token_is(&at->next, "by")) reserved = culprit;
    bool may_be_label = culprit->kind == TOKEN_WORD && culprit->word_class != WORD_RESERVED &&
                        keyword_needs_as(culprit->text) && token_ends_item(&at->next);
    if (at->has_backtick)
        error_hint(err, "Put a name in double quotes, not in backticks.");
    else if (token_is(&at->previous, "top") && culprit->kind == TOKEN_INTEGER)
        error_hint(err, "End the query with LIMIT %s instead of TOP.", culprit->text);
    else if (reserved)
        error_hint(err, "If \"%s\" is a name or starts one, put the name in double quotes.",
                   reserved->spelling);
    else if (may_be_label)
        error_hint(err, "To call a column \"%s\", write AS before that.", culprit->text);
}

void sql_advise(const char *text, size_t length, Arena *arena, Error *err) {
    bool is_syntax = error_is(err, SQLSTATE_SYNTAX_ERROR);
    if (err->hint[0] || err->position == 0) return;
    if (!is_syntax && !error_is(err, SQLSTATE_FEATURE_NOT_SUPPORTED)) return;
    Surroundings at;
    if (!survey(text, length, err->position, arena, &at)) return;
    if (is_syntax) advise_on_syntax(&at, err);
    for (size_t i = 0; !is_syntax && i < COUNT_OF(substitutes); i++)
        if (token_is_any(&at.culprit, substitutes[i].words))
            error_hint(err, "%s", substitutes[i].hint);
}
