#include "engine/settings/settings.h"

#include <stdlib.h>
#include <strings.h>

// Every change copies all that has been set, so that must stay small.
#define MAX_SETTINGS_BYTES MIB

static void hold(Settings *settings, const SettingsVersion *version) {
    if (version) shared_retain(version->shared);
    if (settings->version) shared_release(settings->version->shared);
    settings->version = version;
}

void settings_copy(Settings *to, const Settings *from) {
    hold(to, from->version);
}

void settings_release(Settings *settings) {
    hold(settings, NULL);
}

// Gives the draft's texts to its own arena, and makes it the version that `settings` holds.
static bool publish(SettingsVersion *draft, Arena *scratch, Settings *settings, Error *err) {
    TRY(draft->shared = shared_new(scratch, err));
    Arena *arena = &draft->shared->arena;
    size_t bytes = sizeof *draft + draft->named_count * sizeof(NamedSetting);
    SettingsVersion *version = arena_copy(arena, draft, bytes, err);
    TRY(version);
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        bytes += strlen(version->values[id].text);
        TRY(arena_keep_text(arena, &version->values[id].text, err));
    }
    for (uint32_t i = 0; i < version->named_count; i++) {
        NamedSetting *named = &version->named[i];
        bytes += strlen(named->name) + strlen(named->text);
        TRY(arena_keep_text(arena, &named->name, err) && arena_keep_text(arena, &named->text, err));
    }
    if (bytes > MAX_SETTINGS_BYTES)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                    "a connection's settings cannot take more than 1 MiB");
    hold(settings, version);
    return true;
}

static bool make_initial(Settings *out, const char *user, Arena *scratch, Error *err) {
    SettingsVersion draft = {0};
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        const char *text = id == SETTING_SESSION_AUTHORIZATION ? user : setting_table[id].initial;
        TRY(setting_parse(setting_key(id), text, scratch, &draft.values[id], err));
    }
    return publish(&draft, scratch, out, err);
}

bool settings_init(Settings *out, const char *user, Account *account, Error *err) {
    Arena scratch;
    arena_init(&scratch, account);
    bool ok = make_initial(out, user, &scratch, err);
    arena_release(&scratch);
    return ok;
}

// The count of them, if there is none of that name.
static uint32_t find_named(const SettingsVersion *version, const char *name) {
    uint32_t i = 0;
    while (i < version->named_count && strcasecmp(version->named[i].name, name) != 0)
        i++;
    return i;
}

static bool make_changed(Settings *settings, SettingKey key, const SettingValue *value,
                         Arena *scratch, Error *err) {
    const SettingsVersion *old = settings->version;
    size_t bytes = sizeof *old + old->named_count * sizeof(NamedSetting);
    SettingsVersion *draft = arena_alloc(scratch, bytes + sizeof(NamedSetting), err);
    TRY(draft);
    memcpy(draft, old, bytes);
    if (key.id < SETTING_COUNT) {
        draft->values[key.id] = *value;
    } else {
        uint32_t i = find_named(old, key.name);
        if (i == old->named_count) draft->named[draft->named_count++].name = key.name;
        draft->named[i].text = value->text;
    }
    return publish(draft, scratch, settings, err);
}

bool settings_parse_change(const Settings *settings, const Settings *defaults, SettingKey key,
                           const char *text, Arena *arena, SettingValue *out, Error *err) {
    if (key.id != SETTING_DATE_STYLE) return setting_parse(key, text, arena, out, err);
    return date_style_parse(text, settings_number(settings, key.id),
                            settings_number(defaults, key.id), arena, out, err);
}

TextStyle settings_text_style(const Settings *settings) {
    int32_t date_style = settings_number(settings, SETTING_DATE_STYLE);
    int32_t extra_digits = settings_number(settings, SETTING_EXTRA_FLOAT_DIGITS);
    return (TextStyle){.zone = settings_zone(settings),
                       .dates = (DateStyle)(date_style % DATE_STYLE_ORDER_UNIT),
                       .order = (FieldOrder)(date_style / DATE_STYLE_ORDER_UNIT),
                       .intervals =
                           (IntervalStyle)settings_number(settings, SETTING_INTERVAL_STYLE),
                       .rounds_floats = extra_digits <= 0,
                       .dropped_float_digits = (uint8_t)MAX(-extra_digits, 0)};
}

bool settings_put(Settings *settings, SettingKey key, const SettingValue *value, Error *err) {
    const char *old = settings_get(settings, key).text;
    if (old && strcmp(old, value->text) == 0) return true;
    Arena scratch;
    arena_init(&scratch, settings->version->shared->arena.account);
    bool ok = make_changed(settings, key, value, &scratch, err);
    arena_release(&scratch);
    return ok;
}

SettingValue settings_get(const Settings *settings, SettingKey key) {
    const SettingsVersion *version = settings->version;
    if (key.id < SETTING_COUNT) return version->values[key.id];
    uint32_t i = find_named(version, key.name);
    if (i < version->named_count) return (SettingValue){.text = version->named[i].text};
    return (SettingValue){.text = key.setting ? key.setting->initial : NULL};
}

bool settings_read(const Settings *settings, const char *name, NamedSetting *out, Error *err) {
    SettingKey key;
    if (!setting_find(name, &key, err)) return setting_fail_unknown(name, err);
    *out = (NamedSetting){key.name, settings_get(settings, key).text};
    return out->text || setting_fail_unknown(name, err);
}

static int compare_names(const void *a, const void *b) {
    const ListedSetting *left = a, *right = b;
    return strcasecmp(left->setting->name, right->setting->name);
}

bool settings_list(const Settings *settings, Arena *arena, SettingList *out, Error *err) {
    *out = (SettingList){0};
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        ListedSetting listed = {&setting_table[id], settings->version->values[id]};
        TRY(ARRAY_PUSH(arena, out, listed, err));
    }
    for (const Setting *setting = inert_settings; setting->name; setting++) {
        SettingKey key = {SETTING_COUNT, setting->name, setting};
        ListedSetting listed = {.setting = setting};
        TRY(setting_parse(key, settings_get(settings, key).text, arena, &listed.value, err));
        TRY(ARRAY_PUSH(arena, out, listed, err));
    }
    qsort(out->items, out->count, sizeof *out->items, compare_names);
    return true;
}
