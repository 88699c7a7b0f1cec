// The configuration's tree, with each of its texts tried as every kind of value. It is not loaded
// as a whole, which would read the files that it names.
#include "base/logger.h"
#include "catalog/users/verifier.h"
#include "engine/config/value.h"
#include "engine/config/yaml/tree.h"
#include "target.h"

static void read_verifier(const char *text, Arena *arena) {
    Error err = {0};
    Verifier verifier = {.iterations = 1, .salt_bytes = 1};
    require_success(verifier_set_password(&verifier, text, arena, &err), &err);
    if (!verifier_parse(text, &verifier, &err)) {
        require_clear_error(&err);
        return;
    }
    Buffer written = buffer_new(arena);
    verifier_write(&verifier, &written);
    require_success(buffer_text(&written, &err) && verifier_parse(written.data, &verifier, &err),
                    &err);
}

static void read_value(const char *text) {
    Error err = {0};
    size_t bytes;
    uint32_t count;
    uint64_t milliseconds;
    bool flag;
    if (!config_parse_memory(text, &bytes, &err)) require_clear_error(&err);
    if (config_parse_count(text, 1, 1000, &count, &err)) REQUIRE(count >= 1 && count <= 1000);
    if (config_parse_interval(text, &milliseconds, &err)) REQUIRE(milliseconds > 0);
    if (!config_parse_bool(text, &flag, &err)) require_clear_error(&err);
    if (!config_parse_address(text, &(BindAddress){0}, &err)) require_clear_error(&err);
    if (!log_parse_levels(text, &(LogOptions){0}, &err)) require_clear_error(&err);
}

static void read_node(const YamlNode *node, Arena *arena) {
    if (node->kind == YAML_TEXT) {
        read_value(node->text);
        read_verifier(node->text, arena);
    }
    for (uint32_t i = 0; i < node->children.count; i++)
        read_node(node->children.items[i], arena);
}

FUZZ_TARGET(config) {
    Error err = {0};
    YamlNode *root;
    if (yaml_tree_parse("config", (const char *)data, bytes, arena, &root, &err))
        read_node(root, arena);
    else
        require_clear_error(&err);
}
