#include "cli/input/complete.h"

#include <stdlib.h>
#include <strings.h>

#include "base/utf8.h"
#include "cli/backslash/backslash.h"
#include "cli/input/complete_context.h"
#include "cli/lookup.h"
#include "engine/local.h"
#include "io/paths.h"
#include "sql/identifier.h"
#include "vector/text/text_cursor.h"

// Those that the parser does not restrict, and so does not list.
static const char *const plain_keywords[] = {
    "add",     "by",          "cascade",   "cube",      "current", "date",  "double",
    "exclude", "first",       "following", "format",    "if",      "jsonb", "last",
    "matched", "nulls",       "partition", "preceding", "qualify", "range", "recursive",
    "rename",  "replace",     "rollup",    "rows",      "schema",  "set",   "temporary",
    "text",    "timestamptz", "unbounded", "view",
};

typedef struct Choice {
    const char *text;
    const char *ending; // What follows it once it is the only one.
    bool is_name;       // It may need double quotes.
} Choice;

typedef struct Completer {
    Connection *connection;
    CompletionContext context;
    ARRAY(Choice) choices;
    Arena *arena;
    Error *err;
} Completer;

// ---- Gathering choices

// Only the case of a file's name matters.
static bool are_alike(const Completer *completer, char a, char b) {
    return completer->context.wanted == WANT_FILE ? a == b : ascii_lower(a) == ascii_lower(b);
}

static bool offer(Completer *completer, Choice choice) {
    TextCursor word = completer->context.word;
    for (size_t i = 0; i < cursor_left(&word); i++)
        if (!are_alike(completer, word.at[i], choice.text[i])) return true;
    return ARRAY_PUSH(completer->arena, &completer->choices, choice, completer->err);
}

// In the case of what has been typed.
static bool offer_keyword(Completer *completer, const char *keyword) {
    char *text = arena_text(completer->arena, keyword, strlen(keyword), completer->err);
    TRY(text);
    char first = cursor_peek(&completer->context.word, 0);
    bool is_lower = first && first == ascii_lower(first);
    for (char *at = text; *at; at++)
        if (ascii_is_letter(*at)) *at = (char)(ascii_lower(*at) + (is_lower ? 0 : 'A' - 'a'));
    return offer(completer, (Choice){text, " "});
}

// A query that fails, as for a table that is misspelt, only offers nothing.
static bool offer_rows(Completer *completer, Lookup lookup, const char *ending, bool are_names) {
    TextList cells;
    Error ignored;
    if (!lookup_cells(completer->connection, lookup, completer->arena, &cells, &ignored))
        return true;
    for (uint32_t i = 0; i < cells.count; i++)
        TRY(offer(completer, (Choice){cells.items[i], ending, are_names}));
    return true;
}

static bool offer_statements(Completer *completer) {
    for (const Syntax *syntax = syntaxes; syntax->name; syntax++)
        TRY(offer_keyword(completer, syntax->name));
    return offer_keyword(completer, "with") && offer_keyword(completer, "from");
}

static bool offer_keywords(Completer *completer) {
    for (const char *word = keyword_after(""); word; word = keyword_after(word))
        if (strncmp(word, "xml", strlen("xml")) != 0) TRY(offer_keyword(completer, word));
    for (size_t i = 0; i < COUNT_OF(plain_keywords); i++)
        TRY(offer_keyword(completer, plain_keywords[i]));
    return offer_statements(completer);
}

static bool offer_functions(Completer *completer, const char *ending) {
    Lookup functions = {"SELECT DISTINCT name FROM (" FUNCTIONS_BY_NAME
                        ") WHERE name ~ '^[a-z]\\w*$'"};
    return offer_rows(completer, functions, ending, false);
}

// The catalogs' many relations are offered only once "pg" has been typed.
static bool offer_relations(Completer *completer) {
    static const char *const readers[] = {"read_parquet", "read_csv", "read_json", "range",
                                          "generate_series"};
    const CompletionContext *context = &completer->context;
    bool has_begun = !cursor_done(&context->word);
    bool wants_catalogs =
        cursor_left(&context->word) > 1 && strncasecmp(context->word.at, "pg", 2) == 0;
    Lookup relations = {"SELECT c.relname FROM pg_catalog.pg_class c"
                        " JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace"
                        " WHERE coalesce(lower(n.nspname) = lower($1), pg_table_is_visible(c.oid)"
                        " AND (n.nspname <> 'pg_catalog' OR $2 IS NOT NULL))",
                        {context->qualifier, wants_catalogs ? "yes" : NULL}};
    TRY(offer_rows(completer, relations, " ", true));
    if (context->qualifier || !has_begun) return true;
    for (size_t i = 0; i < COUNT_OF(readers) && !context->quote; i++)
        TRY(offer(completer, (Choice){readers[i], "("}));
    Lookup schemas = {"SELECT nspname FROM pg_catalog.pg_namespace"};
    return offer_rows(completer, schemas, ".", true);
}

static bool answers_to(const Mention *mention, const char *qualifier) {
    return !qualifier ||
           strcasecmp(mention->alias ? mention->alias : mention->name, qualifier) == 0;
}

static bool offer_columns(Completer *completer, const Mention *mention) {
    // Looking into a pipe would use it up.
    PathKind kind = PATH_FILE;
    Error ignored;
    const char *path = mention->name;
    if (mention->is_file) TRY(path_expand_home(&path, completer->arena, completer->err));
    if (mention->is_file && (!path_kind(NULL, path, &kind, &ignored) || kind >= PATH_PIPE))
        return true;
    Lookup columns = {arena_format(completer->arena, completer->err,
                                   "SELECT column_name FROM (DESCRIBE %s)", mention->sql)};
    return columns.sql && offer_rows(completer, columns, "", true);
}

static bool offer_expressions(Completer *completer) {
    const CompletionContext *context = &completer->context;
    for (uint32_t i = 0; i < context->mentions.count; i++)
        if (answers_to(&context->mentions.items[i], context->qualifier))
            TRY(offer_columns(completer, &context->mentions.items[i]));
    if (context->qualifier || context->quote || cursor_done(&context->word)) return true;
    return offer_keywords(completer) && offer_functions(completer, "(");
}

static bool offer_files(Completer *completer) {
    TextCursor *word = &completer->context.word;
    const char *slash = memrchr(word->at, '/', cursor_left(word));
    size_t folder_bytes = slash ? (size_t)(slash + 1 - word->at) : 0;
    const char *folder = arena_text(completer->arena, word->at, folder_bytes, completer->err);
    FolderEntries entries;
    TRY(folder && path_expand_home(&folder, completer->arena, completer->err));
    TRY(path_list(NULL, slash ? folder : ".", completer->arena, &entries, completer->err));
    word->at += folder_bytes;
    for (uint32_t i = 0; i < entries.count; i++) {
        FolderEntry entry = entries.items[i];
        if ((*entry.name == '.' && cursor_done(word)) ||
            !utf8_is_valid(entry.name, strlen(entry.name)))
            continue;
        const char *path = path_join(folder, entry.name, completer->arena, completer->err);
        Error ignored;
        TRY(path);
        if (entry.kind == PATH_OTHER && !path_kind(NULL, path, &entry.kind, &ignored)) continue;
        const char *ending = entry.kind == PATH_FOLDER ? "/" : completer->context.quote ? "'" : "";
        TRY(offer(completer, (Choice){entry.name, ending}));
    }
    return true;
}

static bool offer_for_sql(Completer *completer, TextCursor sql, const char *cursor) {
    TRY(completion_context(sql, cursor, completer->arena, &completer->context, completer->err));
    switch (completer->context.wanted) {
    case WANT_NOTHING: return true;
    case WANT_STATEMENT: return offer_statements(completer);
    case WANT_RELATION: return offer_relations(completer);
    case WANT_SETTING:
        return offer_rows(completer, (Lookup){"SELECT name FROM pg_catalog.pg_settings"}, " ",
                          false);
    case WANT_EXPRESSION: return offer_expressions(completer);
    case WANT_FILE: return offer_files(completer);
    }
    __builtin_unreachable();
}

// As if `opening` stood before the text, which ends at the cursor.
static bool offer_after(Completer *completer, const char *opening, TextCursor text) {
    const char *sql = arena_format(completer->arena, completer->err, "%s%.*s", opening,
                                   (int)cursor_left(&text), text.at);
    return sql && offer_for_sql(completer, cursor_over(sql), sql + strlen(sql));
}

// `text` runs from after the backslash to the cursor.
static bool offer_for_command(Completer *completer, TextCursor text) {
    TextCursor name = cursor_take(&text, ascii_is_letter);
    if (cursor_done(&text)) {
        completer->context.word = name;
        for (const Backslash *command = backslashes; command->name; command++)
            TRY(offer(completer, (Choice){command->name, " "}));
        return true;
    }
    const char *spelling =
        arena_text(completer->arena, name.at, cursor_left(&name), completer->err);
    TRY(spelling);
    const Backslash *command = backslash_find(spelling);
    cursor_accept(&text, '+');
    cursor_skip_spaces(&text);
    completer->context.word = text;
    switch (command ? command->operand : OPERAND_TEXT) {
    case OPERAND_FILE:
        if (cursor_peek(&text, 0) == '\'') return offer_after(completer, "", text);
        completer->context.wanted = WANT_FILE;
        return offer_files(completer);
    case OPERAND_FORMAT:
        for (OutputFormat format = 0; format < FORMAT_COUNT; format++)
            TRY(offer(completer, (Choice){format_names[format], ""}));
        return true;
    case OPERAND_SQL: return offer_after(completer, "COPY ", text);
    case OPERAND_RELATION: return offer_after(completer, "FROM ", text);
    case OPERAND_TOPIC: return offer_statements(completer) && offer_functions(completer, "");
    case OPERAND_FUNCTION: return offer_functions(completer, "");
    default: return true;
    }
}

// ---- Choosing

static int compare_choices(const void *a, const void *b) {
    const char *left = ((const Choice *)a)->text, *right = ((const Choice *)b)->text;
    int order = strcasecmp(left, right);
    return order ? order : strcmp(left, right);
}

// How many bytes all the choices start with.
static size_t common_length(const Completer *completer) {
    const char *first = completer->choices.items[0].text;
    size_t length = strlen(first);
    for (uint32_t i = 1; i < completer->choices.count; i++) {
        size_t same = 0;
        while (same < length &&
               are_alike(completer, first[same], completer->choices.items[i].text[same]))
            same++;
        length = same;
    }
    while (length > 0 && utf8_is_continuation(first[length]))
        length--;
    return length;
}

// Names resolve in any case, so capitals alone need no quotes. Nor does the start of a name need
// them for being a keyword.
static bool needs_quotes(TextCursor name, bool is_whole, Arena *arena) {
    Buffer folded = buffer_new(arena), written = buffer_new(arena);
    for (const char *at = name.at; at < name.end; at++)
        buffer_append_char(&folded, (char)((uint8_t)*at >= 0x80 ? '_' : ascii_lower(*at)));
    if (!is_whole) buffer_append_char(&folded, '_');
    if (folded.failed) return true;
    identifier_write((TextCursor){folded.data, folded.data + folded.length}, &written);
    return written.length != folded.length;
}

static bool write_replacement(const Completer *completer, TextCursor text, bool is_whole,
                              Completion *out) {
    const CompletionContext *context = &completer->context;
    const Choice *first = &completer->choices.items[0];
    Buffer written = buffer_new(completer->arena);
    char quote = context->quote;
    out->replaced_bytes = cursor_left(&context->word);
    if (!quote && first->is_name && needs_quotes(text, is_whole, completer->arena)) {
        quote = '"';
        buffer_append_char(&written, quote);
    }
    for (; !cursor_done(&text); text.at++) {
        if (*text.at == quote) buffer_append_char(&written, quote);
        buffer_append_char(&written, *text.at);
    }
    if (is_whole) buffer_format(&written, "%s%s", quote == '"' ? "\"" : "", first->ending);
    out->replacement = buffer_text(&written, completer->err);
    return out->replacement != NULL;
}

static bool choose(Completer *completer, Completion *out) {
    if (completer->choices.count == 0) return true;
    Choice *choices = completer->choices.items;
    qsort(choices, completer->choices.count, sizeof *choices, compare_choices);
    for (uint32_t i = 0; i < completer->choices.count; i++)
        if (i == 0 || strcmp(choices[i].text, choices[i - 1].text) != 0)
            TRY(ARRAY_PUSH(completer->arena, &out->choices, choices[i].text, completer->err));
    TextCursor common = {choices->text, choices->text + common_length(completer)};
    bool is_only = out->choices.count == 1;
    if (!is_only && cursor_left(&common) <= cursor_left(&completer->context.word)) return true;
    return write_replacement(completer, common, is_only, out);
}

bool complete_line(Shell *shell, TextCursor line, const char *cursor, Arena *arena, Completion *out,
                   Error *err) {
    *out = (Completion){0};
    Completer completer = {shell->connection, .arena = arena, .err = err};
    // A query that failed would fail the user's transaction, so that is left alone.
    if (shell->connection->status != TRANSACTION_IDLE)
        TRY(local_connection_open(shell->connection->database, arena, &completer.connection, err));
    TextCursor typed = {line.at, cursor};
    cursor_skip_spaces(&typed);
    if (!shell->splitter->closer && cursor_accept(&typed, '\\'))
        return offer_for_command(&completer, typed) && choose(&completer, out);

    Piece before = splitter_unfinished(shell->splitter);
    Buffer sql = buffer_new(arena);
    if (before.kind != PIECE_NONE) buffer_append(&sql, before.text.at, cursor_left(&before.text));
    buffer_append_char(&sql, '\n');
    size_t offset = sql.length + (size_t)(cursor - line.at);
    buffer_append(&sql, line.at, cursor_left(&line));
    TRY(buffer_text(&sql, err));
    return offer_for_sql(&completer, cursor_over(sql.data), sql.data + offset) &&
           choose(&completer, out);
}
