#include "cli/input/splitter.h"

#include "base/utf8.h"

bool splitter_init(Splitter *splitter, Arena *arena, Error *err) {
    *splitter = (Splitter){.text = buffer_new(arena), .tokens = arena_child(arena, NULL, err)};
    return splitter->tokens != NULL;
}

void splitter_clear(Splitter *splitter) {
    buffer_clear(&splitter->text);
    *splitter = (Splitter){.text = splitter->text, .tokens = splitter->tokens};
}

static void drop_finished_text(Splitter *splitter) {
    Buffer *text = &splitter->text;
    if (splitter->start == 0) return;
    memmove(text->data, text->data + splitter->start, text->length - splitter->start);
    text->length -= splitter->start;
    splitter->resume -= splitter->start;
    splitter->start = 0;
}

bool splitter_add_line(Splitter *splitter, TextCursor line, uint64_t number, Error *err) {
    Buffer *text = &splitter->text;
    size_t length = cursor_left(&line);
    TRY(utf8_check_text(line.at, length, err));
    drop_finished_text(splitter);
    splitter->line_start = text->length;
    splitter->line = number;
    buffer_append(text, line.at, length);
    if (length == 0 || line.end[-1] != '\n') buffer_append_char(text, '\n');
    TRY(buffer_text(text, err));

    // This spares a string of many lines from being lexed again for each.
    splitter->is_lexing = !splitter->closer || memchr(line.at, splitter->closer, length);
    if (!splitter->is_lexing) return true;
    splitter->closer = '\0';
    arena_reset(splitter->tokens);
    return lexer_init(&splitter->lexer, text->data + splitter->resume,
                      text->length - splitter->resume, splitter->tokens, err);
}

static size_t offset_of(const Splitter *splitter, const char *place) {
    return (size_t)(place - splitter->text.data);
}

static uint64_t line_of(const Splitter *splitter, size_t offset) {
    uint64_t line = splitter->line;
    for (; offset < splitter->line_start; offset++)
        line -= splitter->text.data[offset] == '\n';
    return line;
}

static void begin_statement(Splitter *splitter, const char *place) {
    if (splitter->has_statement) return;
    splitter->has_statement = true;
    splitter->start = splitter->resume = offset_of(splitter, place);
    splitter->start_line = line_of(splitter, splitter->start);
}

static Piece statement_until(const Splitter *splitter, size_t end) {
    const char *text = splitter->text.data;
    uint64_t line =
        splitter->has_statement ? splitter->start_line : line_of(splitter, splitter->start);
    return (Piece){PIECE_STATEMENT, {text + splitter->start, text + end}, line};
}

static Piece end_statement(Splitter *splitter, const char *end) {
    Piece piece = statement_until(splitter, offset_of(splitter, end));
    splitter->has_statement = false;
    splitter->start = splitter->resume = offset_of(splitter, end);
    return piece;
}

// The text so far has no open quote or comment, and none of it is left to lex.
static void end_line(Splitter *splitter) {
    splitter->is_lexing = false;
    if (!splitter->has_statement) splitter->start = splitter->resume = splitter->text.length;
}

// A command takes the rest of its line. A statement that has begun goes on after it.
static bool take_command(Splitter *splitter, const char *backslash, Piece *out, Error *err) {
    size_t length = (size_t)(splitter->lexer.end - backslash);
    const char *command = arena_text(splitter->tokens, backslash, length, err);
    TRY(command);
    *out = (Piece){PIECE_COMMAND, {command, command + length}, splitter->line};
    splitter->text.length = offset_of(splitter, backslash);
    buffer_append_char(&splitter->text, '\n');
    end_line(splitter);
    return true;
}

// Every line has its line feed, so only an open quote or comment fails at the very end. After any
// other fault the statement is handed on at once, for the parser to report.
static bool handle_fault(Splitter *splitter, Piece *out, Error *err) {
    const Lexer *lexer = &splitter->lexer;
    splitter->is_lexing = false;
    if (error_is(&lexer->error, SQLSTATE_OUT_OF_MEMORY)) {
        *err = lexer->error;
        return false;
    }
    const char *opening = lexer->counted;
    bool is_comment = *opening == '/';
    if (!is_comment) begin_statement(splitter, opening);
    if (lexer->next < lexer->end) {
        *out = end_statement(splitter, lexer->end);
        return true;
    }
    const char *quote = memchr(opening, '"', MIN((size_t)(lexer->end - opening), sizeof "U&"));
    bool is_name = quote && !memchr(opening, '\'', (size_t)(quote - opening));
    splitter->closer = (char)(is_comment ? '*' : *opening == '$' ? '$' : is_name ? '"' : '\'');
    return true;
}

bool splitter_next(Splitter *splitter, Piece *out, Error *err) {
    *out = (Piece){PIECE_NONE};
    while (splitter->is_lexing) {
        Token token = lexer_next(&splitter->lexer);
        if (token.kind == TOKEN_ERROR) return handle_fault(splitter, out, err);
        if (token.kind == TOKEN_END) {
            end_line(splitter);
            break;
        }
        bool is_dotted = *token.start == '.' && !splitter->has_statement;
        if (*token.start == '\\' || is_dotted) return take_command(splitter, token.start, out, err);
        begin_statement(splitter, token.start);
        if (*token.start == ';') {
            *out = end_statement(splitter, token.end);
            break;
        }
        // A string may be continued on the next line, with the same rules for its escapes.
        splitter->resume =
            offset_of(splitter, token.kind == TOKEN_STRING ? token.start : token.end);
    }
    return true;
}

Piece splitter_unfinished(const Splitter *splitter) {
    if (!splitter->has_statement && !splitter->closer) return (Piece){PIECE_NONE};
    return statement_until(splitter, splitter->text.length - 1); // Without the last line feed.
}
