#include "expr/functions/json/simple_path.h"

#include "expr/functions/hooks.h"

static void enter_member(Search *search, TextCursor key) {
    search->found = search->found && json_member(search->value, key, true, &search->value);
}

static void enter_element(Search *search, int64_t index) {
    search->found = search->found && json_element(search->value, index, &search->value);
}

static bool fail_path(const Search *search) {
    return FAIL(search->err, SQLSTATE_INVALID_PARAMETER_VALUE, "invalid JSON path at \"%.*s\"",
                QUOTED(search->path));
}

static bool is_in_bare_key(char character) {
    return character != '.' && character != '[';
}

static bool is_in_quoted_key(char character) {
    return character != '"';
}

static bool follow_key(Search *search) {
    TextCursor *path = &search->path;
    bool is_quoted = cursor_accept(path, '"');
    TextCursor key =
        is_quoted ? cursor_take(path, is_in_quoted_key) : cursor_take(path, is_in_bare_key);
    if (is_quoted ? !cursor_accept(path, '"') : cursor_done(&key)) return fail_path(search);
    enter_member(search, key);
    return true;
}

// [n], or [-n] or [#-n] from the end.
static bool follow_index(Search *search) {
    TextCursor *path = &search->path;
    if (cursor_peek(path, 1) == '-') cursor_accept(path, '#');
    int64_t sign = cursor_accept(path, '-') ? -1 : 1;
    Int128 index;
    if (cursor_take_number(path, &index) == 0 || !cursor_accept(path, ']'))
        return fail_path(search);
    enter_element(search, sign * (int64_t)MIN(index, INT32_MAX));
    return true;
}

static bool follow_steps(Search *search);

// Follows the rest of the path from each item, and then from none.
static bool follow_wildcard(Search *search, JsonKind container) {
    if (!search->matches)
        return FAIL(search->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "a wildcard is supported only in a constant path that extracts");
    if (search->found && json_kind(search->value) == container) {
        for (JsonItems items = json_items(search->value); json_next(&items);) {
            Search branch = *search;
            branch.value = items.value;
            TRY(follow_steps(&branch) && simple_path_collect(&branch));
        }
    }
    search->found = false;
    return true;
}

static bool follow_steps(Search *search) {
    TextCursor *path = &search->path;
    while (!cursor_done(path)) {
        if (cursor_accept_text(path, ".*"))
            TRY(follow_wildcard(search, JSON_OBJECT));
        else if (cursor_accept_text(path, "[*]"))
            TRY(follow_wildcard(search, JSON_ARRAY));
        else if (cursor_accept(path, '.'))
            TRY(follow_key(search));
        else
            TRY(cursor_accept(path, '[') ? follow_index(search) : fail_path(search));
    }
    return true;
}

// In a step of a JSON pointer, ~0 stands for a tilde and ~1 for a slash.
static bool follow_pointer(Search *search) {
    TextCursor *path = &search->path;
    char *text = arena_bytes(search->call->scratch, cursor_left(path), search->err);
    TRY(text);
    while (cursor_accept(path, '/')) {
        char *end = text;
        while (!cursor_done(path) && *path->at != '/') {
            char character = *path->at++;
            if (character == '~' && !cursor_accept(path, '0') && cursor_accept(path, '1'))
                character = '/';
            *end++ = character;
        }
        int64_t index;
        TextCursor step = {text, end};
        if (json_kind(search->value) == JSON_ARRAY && json_path_index(step, &index) && index >= 0)
            enter_element(search, index);
        else
            enter_member(search, step);
    }
    return true;
}

bool simple_path_follow(Search *search) {
    TextCursor *path = &search->path;
    if (cursor_peek(path, 0) == '/') return follow_pointer(search);
    if (cursor_accept(path, '$') || cursor_done(path)) return follow_steps(search);
    enter_member(search, *path);
    return true;
}

// ---- Lists of parts

bool simple_path_collect(const Search *search) {
    if (!search->found) return true;
    const Call *call = search->call;
    TypeId type = type_element(call->result->type).id;
    TextCursor value = search->value;
    if (type != TYPE_JSONB && !json_is_scalar(value)) {
        Buffer compact = buffer_new(call->scratch);
        TRY(json_compact(value, false, &compact, call->err) && buffer_check(&compact, call->err));
        value = (TextCursor){compact.data, compact.data + compact.length};
    }
    String part;
    bool is_null;
    TRY(json_part_as(call, type, value, &part, &is_null));
    list_builder_add(search->matches, is_null ? NULL : &part);
    return true;
}

static bool parts_list(const Call *call, size_t row, ListBuilder *out) {
    const Search start = {
        .call = call, .value = call_json(call, 0, row), .found = true, .err = call->err};
    Search search = start;
    if (call->args[1].type.id != TYPE_LIST) {
        search.path = call_text(call, 1, row);
        search.matches = out;
        return simple_path_follow(&search);
    }
    PackedList paths = call_list(call, 1, row);
    for (uint32_t i = 0; i < paths.count; i++) {
        search = start;
        search.path = list_text(&paths, i);
        search.found = !packed_list_is_null(&paths, i);
        TRY(simple_path_follow(&search));
        search.matches = out;
        if (!search.found) list_builder_add(out, NULL);
        TRY(simple_path_collect(&search));
    }
    return true;
}
LIST_KERNEL(parts)

bool simple_path_list(const Call *call) {
    return parts(call);
}

static bool has_wildcard(const Expr *path) {
    if (path->kind != EXPR_CONSTANT || path->value.is_null || path->type.id != TYPE_TEXT)
        return false;
    Error error = {0};
    Search search = {.path = string_cursor(&path->value.as.string), .err = &error};
    return cursor_accept(&search.path, '$') && !follow_steps(&search) &&
           error_is(&error, SQLSTATE_FEATURE_NOT_SUPPORTED);
}

bool simple_path_bind(BIND_PARAMETERS) {
    TRY(json_bind_document(builder, function, args, count, result));
    if (args[1]->type.id != TYPE_LIST && !has_wildcard(args[1])) return true;
    return type_list(*result, builder->arena, result, builder->err);
}
