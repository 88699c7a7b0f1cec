// \copy is COPY with STDIN or STDOUT in the place of a file, which the shell then reads or writes.
// So its defaults are those of psql, whatever the file's name.
#include "cli/backslash/backslash.h"
#include "io/paths.h"
#include "vector/text/text_cursor.h"

typedef struct CopyCall {
    bool is_from;
    const char *file;
    bool is_quoted;
    const char *sql;
} CopyCall;

static bool is_word(Token token, const char *word) {
    return token.kind == TOKEN_WORD && strcmp(token.text, word) == 0;
}

static bool fail_with_usage(Error *err) {
    error_set(err, 0, SQLSTATE_SYNTAX_ERROR, "\\copy needs FROM or TO, and then a file");
    error_hint(err, "Write \\copy t FROM 'file' WITH (FORMAT csv), or \\copy (query) TO 'file'.");
    return false;
}

static bool find_direction(Lexer *lexer, Token *out, Error *err) {
    for (int depth = 0;;) {
        *out = lexer_next(lexer);
        if (out->kind == TOKEN_END || out->kind == TOKEN_ERROR) return fail_with_usage(err);
        if (depth == 0 && (is_word(*out, "from") || is_word(*out, "to"))) return true;
        depth += (*out->start == '(') - (*out->start == ')');
    }
}

static bool is_not_space(char character) {
    return !ascii_is_space(character);
}

static bool read_call(const BackslashCall *call, CopyCall *out, Error *err) {
    Lexer lexer;
    Token direction;
    TRY(lexer_init(&lexer, call->rest, strlen(call->rest), call->arena, err));
    TRY(find_direction(&lexer, &direction, err));
    TextCursor rest = cursor_trim(cursor_over(direction.end));
    *out = (CopyCall){.is_from = is_word(direction, "from"),
                      .is_quoted = cursor_peek(&rest, 0) == '\''};
    if (out->is_quoted) {
        Token file = lexer_next(&lexer);
        if (file.kind != TOKEN_STRING) return fail_with_usage(err);
        out->file = file.text;
        rest.at = file.end;
    } else {
        TextCursor file = cursor_take(&rest, is_not_space);
        TRY(out->file = arena_text(call->arena, file.at, cursor_left(&file), err));
    }
    if (!*out->file) return fail_with_usage(err);
    TRY(path_expand_home(&out->file, call->arena, err));
    out->sql = arena_format(call->arena, err, "COPY %.*s %s%s", (int)(direction.end - call->rest),
                            call->rest, out->is_from ? "STDIN" : "STDOUT", rest.at);
    return out->sql != NULL;
}

static bool names(const CopyCall *copy, const char *word) {
    return !copy->is_quoted && cursor_is_word(cursor_over(copy->file), word);
}

static bool open_ends(const BackslashCall *call, const CopyCall *copy, CopyEnds *out, Error *err) {
    if (names(copy, "program"))
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "\\copy cannot run a program");
    if (names(copy, "stdin") || names(copy, "stdout")) return true;
    if (names(copy, "pstdin") || names(copy, "pstdout")) {
        *out = (CopyEnds){&call->shell->standard_input, &call->shell->standard_output};
        return true;
    }
    if (!copy->is_from) return output_create(NULL, copy->file, call->arena, &out->file, err);
    TRY(out->input = arena_alloc(call->arena, sizeof(Input), err));
    return input_of_file(copy->file, call->arena, out->input, err);
}

bool copy_with_file(BackslashCall *call, Error *err) {
    CopyCall copy;
    CopyEnds ends = {0};
    return read_call(call, &copy, err) && open_ends(call, &copy, &ends, err) &&
           shell_run_copy(call->shell, copy.sql, ends, err);
}
