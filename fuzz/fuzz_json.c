// Whatever reads as a jsonb must be valid json, be normalised once and for all, and stay the same
// when it is compacted. The scanner must keep within any text, and any text may be tried as a path.
#include "base/utf8.h"
#include "expr/functions/json/path.h"
#include "target.h"
#include "vector/json/json.h"

static void scan(TextCursor value, Arena *arena) {
    Error err;
    TextCursor part;
    Buffer compact = buffer_new(arena);
    if (!json_compact(value, true, &compact, &err)) require_clear_error(&err);
    if (json_member(value, cursor_over("a"), false, &part) || json_element(value, -1, &part))
        REQUIRE(value.at < part.at && part.end < value.end);
}

static void search(TextCursor text, Arena *arena) {
    Error err;
    PathSearch search = {.root = cursor_over("{\"a\": [1, {\"b\": \"x\"}, [null]], \"b\": true}"),
                         .variables = cursor_over("{\"a\": 1}"),
                         .arena = arena,
                         .err = &err};
    if (!json_path_parse(text, arena, &search.path, &err) || !json_path_search(&search))
        require_clear_error(&err);
}

static void require_same_jsonb(TextCursor text, const String *expected, Arena *arena) {
    Error err;
    String jsonb;
    if (jsonb_parse(text.at, cursor_left(&text), arena, &jsonb, &err))
        REQUIRE(string_equal(&jsonb, expected));
    else
        REQUIRE(error_is(&err, SQLSTATE_OUT_OF_MEMORY));
}

FUZZ_TARGET(json) {
    TextCursor text = {(const char *)data, (const char *)data + bytes};
    if (!utf8_is_valid(text.at, bytes)) return; // SQL and files are checked before they get here.
    scan(cursor_trim(text), arena);
    search(text, arena);

    Error err;
    String jsonb;
    if (!jsonb_parse(text.at, bytes, arena, &jsonb, &err)) {
        require_clear_error(&err);
        return;
    }
    REQUIRE(json_validate(text.at, bytes, &err));
    require_same_jsonb(string_cursor(&jsonb), &jsonb, arena);

    Buffer compact = buffer_new(arena), key = buffer_new(arena);
    if (json_compact(cursor_trim(text), false, &compact, &err) && buffer_check(&compact, &err))
        require_same_jsonb((TextCursor){compact.data, compact.data + compact.length}, &jsonb,
                           arena);
    jsonb_order_key_append(&jsonb, &key);
}
