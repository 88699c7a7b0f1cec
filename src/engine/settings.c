// Reads and spells settings' values by PostgreSQL's rules.
#include "engine/settings.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

typedef struct Unit {
    const char *name;
    double size; // In the setting's own unit.
} Unit;

// Largest first, and ended by a unit with no name.
static const Unit duration_units[] = {{"d", 86400000}, {"h", 3600000}, {"min", 60000}, {"s", 1000},
                                      {"ms", 1},       {"us", 0.001},  {"", 1}};
static const Unit memory_units[] = {{"TB", 1 << 30}, {"GB", 1 << 20},   {"MB", 1 << 10},
                                    {"kB", 1},       {"B", 1.0 / 1024}, {"", 1}};
static const Unit no_units[] = {{"", 1}};

static const Unit *units_of(const Setting *setting) {
    if (setting->type == SETTING_TYPE_DURATION) return duration_units;
    return setting->type == SETTING_TYPE_MEMORY ? memory_units : no_units;
}

static bool fail_invalid(const Setting *setting, const char *text, Error *err) {
    return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "invalid value for parameter \"%s\": \"%s\"",
                setting->name, text);
}

static void append_item(char *list, size_t capacity, const char *item) {
    size_t length = strlen(list);
    (void)snprintf(list + length, capacity - length, "%s%s", length > 0 ? ", " : "", item);
}

bool boolean_parse(const char *text, bool *out) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    size_t length = strlen(text);
    if (length == 0 || strcasecmp(text, "o") == 0) return false;
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strncasecmp(text, words[i], length) != 0) continue;
        *out = i % 2 == 1;
        return true;
    }
    return false;
}

static bool parse_bool(const Setting *setting, const char *text, SettingValue *out, Error *err) {
    bool value;
    if (!boolean_parse(text, &value))
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "parameter \"%s\" requires a Boolean value", setting->name);
    *out = value ? (SettingValue){.number = 1, .text = "on"} : (SettingValue){.text = "off"};
    return true;
}

static bool parse_choice(const Setting *setting, const char *text, SettingValue *out, Error *err) {
    char list[sizeof err->hint / 2] = "";
    for (int32_t i = 0; setting->choices[i]; i++) {
        if (strcasecmp(text, setting->choices[i]) == 0) {
            out->number = i;
            (void)snprintf(out->text, sizeof out->text, "%s", setting->choices[i]);
            return true;
        }
        append_item(list, sizeof list, setting->choices[i]);
    }
    fail_invalid(setting, text, err);
    error_hint(err, "Available values: %s.", list);
    return false;
}

static bool parse_amount(const Setting *setting, const char *text, double *amount, Error *err) {
    char *suffix;
    *amount = strtod(text, &suffix);
    if (suffix == text || !isfinite(*amount)) return fail_invalid(setting, text, err);
    suffix += strspn(suffix, " ");
    size_t length = strlen(suffix);
    while (length > 0 && suffix[length - 1] == ' ')
        length--;
    if (length == 0) return true;

    char list[sizeof err->hint / 2] = "";
    for (const Unit *unit = units_of(setting); *unit->name; unit++) {
        if (strlen(unit->name) == length && memcmp(suffix, unit->name, length) == 0) {
            *amount *= unit->size;
            return true;
        }
        append_item(list, sizeof list, unit->name);
    }
    fail_invalid(setting, text, err);
    if (*list) error_hint(err, "The units for this parameter are %s.", list);
    return false;
}

static bool parse_number(const Setting *setting, const char *text, SettingValue *out, Error *err) {
    double amount;
    TRY(parse_amount(setting, text, &amount, err));
    amount = rint(amount);
    if (amount < setting->min || amount > setting->max)
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "%s is outside the valid range for parameter \"%s\" (%d .. %d)", text,
                    setting->name, setting->min, setting->max);
    out->number = (int32_t)amount;

    // It is shown in the largest unit that divides it.
    const Unit *unit = out->number == 0 ? no_units : units_of(setting);
    while (out->number % (int32_t)unit->size != 0)
        unit++;
    (void)snprintf(out->text, sizeof out->text, "%d%s", out->number / (int32_t)unit->size,
                   unit->name);
    return true;
}

static bool parse_text(SettingId id, const char *text, SettingValue *out, Error *err) {
    // Clients put whole command lines into application_name, so that one is cut short instead.
    if (strlen(text) >= sizeof out->text && id != SETTING_APPLICATION_NAME)
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "the value for parameter \"%s\" is longer than %zu bytes",
                    setting_table[id].name, sizeof out->text - 1);
    (void)snprintf(out->text, sizeof out->text, "%s", text);
    return true;
}

bool setting_parse(SettingId id, const char *text, SettingValue *out, Error *err) {
    const Setting *setting = &setting_table[id];
    SettingValue value = {0};
    switch (setting->type) {
    case SETTING_TYPE_BOOL: TRY(parse_bool(setting, text, &value, err)); break;
    case SETTING_TYPE_CHOICE: TRY(parse_choice(setting, text, &value, err)); break;
    case SETTING_TYPE_TEXT: TRY(parse_text(id, text, &value, err)); break;
    default: TRY(parse_number(setting, text, &value, err)); break;
    }
    if (setting->check) TRY(setting->check(setting, &value, err));
    *out = value;
    return true;
}

bool setting_find(const char *name, SettingId *out, Error *err) {
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        if (strcasecmp(name, setting_table[id].name) != 0) continue;
        *out = id;
        return true;
    }
    error_set(err, 0, SQLSTATE_UNDEFINED_OBJECT, "unrecognized configuration parameter \"%s\"",
              name);
    error_hint(err, "SHOW ALL lists the parameters.");
    return false;
}

bool settings_init(Settings *settings, const char *user, Error *err) {
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        const char *text = id == SETTING_SESSION_AUTHORIZATION ? user : setting_table[id].initial;
        TRY(setting_parse(id, text, &settings->values[id], err));
    }
    return true;
}
