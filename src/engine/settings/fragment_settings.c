#include "engine/settings/fragment_settings.h"

// Those that bear on how a finished plan runs. The time zone is also in the plan's session.
static const SettingId carried[] = {SETTING_AGGREGATE_STRATEGY,
                                    SETTING_BATCH_ROWS,
                                    SETTING_COLUMN_CACHE,
                                    SETTING_JOIN_PREFETCH,
                                    SETTING_MORSEL_ROWS,
                                    SETTING_OPERATOR_MEMORY,
                                    SETTING_PRUNING,
                                    SETTING_REWRITES,
                                    SETTING_TIME_ZONE};

bool fragment_take_settings(Fragment *fragment, const Settings *settings, Arena *arena,
                            Error *err) {
    for (size_t i = 0; i < COUNT_OF(carried); i++) {
        FragmentSetting setting = {setting_table[carried[i]].name,
                                   settings_text(settings, carried[i])};
        TRY(ARRAY_PUSH(arena, &fragment->settings, setting, err));
    }
    return true;
}

bool fragment_apply_settings(const Fragment *fragment, Settings *settings, Arena *arena,
                             Error *err) {
    for (uint32_t i = 0; i < fragment->settings.count; i++) {
        FragmentSetting sent = fragment->settings.items[i];
        for (size_t j = 0; j < COUNT_OF(carried); j++) {
            SettingKey key = setting_key(carried[j]);
            if (strcmp(key.name, sent.name) != 0 ||
                strcmp(settings_text(settings, key.id), sent.text) == 0)
                continue;
            SettingValue value;
            TRY(setting_parse(key, sent.text, arena, &value, err));
            TRY(settings_put(settings, key, &value, err));
        }
    }
    return true;
}
