#include "cli/command/catalog_options.h"

#include <stdlib.h>

// The first value for a key stands. An empty one is none.
static void add(CatalogOptions *options, const char *key, const char *value) {
    LakeProperties *properties = &options->rest.properties;
    if (value && *value && !lake_property(*properties, key))
        properties->items[properties->count++] = (LakeProperty){key, value};
}

// Flags win over variables, and a later flag over an earlier one.
bool catalog_options_read(const Arguments *arguments, CatalogOptions *out, Error *err) {
    out->rest = (RestOptions){.uri = arguments->location,
                              .properties.items = out->properties,
                              .uri_setting = "the URL",
                              .warehouse_setting = "--warehouse",
                              .login_setting = "--property"};
    add(out, "warehouse", arguments->warehouse);
    for (uint32_t i = arguments->properties.count; i-- > 0;) {
        const char *flag = arguments->properties.items[i], *equals = strchr(flag, '=');
        out->keys[i] = strndup(flag, (size_t)(equals - flag));
        if (!out->keys[i]) return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "could not read --property");
        add(out, out->keys[i], equals + 1);
    }
    if (!lake_property(out->rest.properties, "token") &&
        !lake_property(out->rest.properties, "credential")) {
        add(out, "token", getenv("PIVOT_ICEBERG_TOKEN"));
        add(out, "credential", getenv("PIVOT_ICEBERG_CREDENTIAL"));
        out->rest.login_setting = "PIVOT_ICEBERG_TOKEN or PIVOT_ICEBERG_CREDENTIAL";
    }
    add(out, "oauth2-server-uri", getenv("PIVOT_ICEBERG_OAUTH2_SERVER_URI"));
    add(out, "scope", getenv("PIVOT_ICEBERG_OAUTH2_SCOPE"));
    if (rest_options_check(&out->rest, err)) return true;
    error_hint(err, "Check --property and the PIVOT_ICEBERG_* variables.");
    return false;
}

void catalog_options_free(CatalogOptions *options) {
    for (size_t i = 0; i < COUNT_OF(options->keys); i++)
        free(options->keys[i]);
}
