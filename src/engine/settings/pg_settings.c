#include "engine/settings/pg_settings.h"

#include "engine/connection.h"

static const struct {
    const char *name, *unit;
    bool is_number; // Shown without its unit, unlike in SHOW.
} types[] = {
    [SETTING_TYPE_BOOL] = {"bool"},
    [SETTING_TYPE_INTEGER] = {"integer", NULL, true},
    [SETTING_TYPE_REAL] = {"real"},
    [SETTING_TYPE_DURATION] = {"integer", "ms", true},
    [SETTING_TYPE_MEMORY] = {"integer", "kB", true},
    [SETTING_TYPE_CHOICE] = {"enum"},
    [SETTING_TYPE_TEXT] = {"string"},
};

static bool set_number(SystemRows *rows, const char *column, int32_t number, Arena *scratch,
                       Error *err) {
    const char *text = arena_format(scratch, err, "%d", number);
    return text && system_rows_set(rows, NAMED_CELLS({column, system_text(text)}), err);
}

static bool set_value(SystemRows *rows, const char *column, const ListedSetting *listed,
                      Arena *scratch, Error *err) {
    if (types[listed->setting->type].is_number)
        return set_number(rows, column, listed->value.number, scratch, err);
    return system_rows_set(rows, NAMED_CELLS({column, system_text(listed->value.text)}), err);
}

static bool set_range(SystemRows *rows, const Setting *setting, Arena *scratch, Error *err) {
    if (types[setting->type].is_number && setting->min < setting->max)
        return set_number(rows, "min_val", setting->min, scratch, err) &&
               set_number(rows, "max_val", setting->max, scratch, err);
    if (setting->type != SETTING_TYPE_CHOICE) return true;
    size_t count = 0;
    while (setting->choices[count])
        count++;
    Value choices;
    return system_texts(setting->choices, count, scratch, &choices, err) &&
           system_rows_set(rows, NAMED_CELLS({"enumvals", choices}), err);
}

static bool add_setting(SystemRows *rows, const ListedSetting *now, const ListedSetting *reset,
                        Arena *scratch, Error *err) {
    const Setting *setting = now->setting;
    bool is_set = strcmp(now->value.text, reset->value.text) != 0;
    return set_value(rows, "setting", now, scratch, err) &&
           set_value(rows, "reset_val", reset, scratch, err) &&
           set_range(rows, setting, scratch, err) &&
           SYSTEM_ROW(rows, err, {"name", system_text(setting->name)},
                      {"unit", system_text(types[setting->type].unit)},
                      {"short_desc", system_text(setting->doc)},
                      {"context", system_text(setting->read_only ? "internal" : "user")},
                      {"vartype", system_text(types[setting->type].name)},
                      {"source", system_text(is_set ? "session" : "default")},
                      {"boot_val", system_text(setting->initial)});
}

static bool list_settings(void *context, const CatalogSession *session, Arena *scratch,
                          SystemRows *rows, Error *err) {
    UNUSED(context);
    SettingList now, reset;
    TRY(settings_list(&session->connection->settings, scratch, &now, err));
    TRY(settings_list(&session->connection->defaults, scratch, &reset, err));
    for (uint32_t i = 0; i < now.count; i++)
        TRY(add_setting(rows, &now.items[i], &reset.items[i], scratch, err));
    return true;
}

const SystemTable pg_settings_table = {
    .schema = PG_CATALOG,
    .name = "pg_settings",
    .layout = "name text, setting text, unit text, category text = Settings, short_desc text, "
              "extra_desc text, context text, vartype text, source text, min_val text, "
              "max_val text, enumvals text[], boot_val text, reset_val text, sourcefile text, "
              "sourceline int4, pending_restart bool = f",
    .list = list_settings};
