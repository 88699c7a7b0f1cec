// Finds settings by name, and reads and spells their values by PostgreSQL's rules.
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "engine/settings/settings.h"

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

bool setting_fail_invalid(const Setting *setting, const char *text, Error *err) {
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
    // Where on and off are choices, so are their other spellings.
    bool flag;
    const char *word = !boolean_parse(text, &flag) ? text : flag ? "on" : "off";
    char list[sizeof err->hint / 2] = "";
    for (int32_t i = 0; setting->choices[i]; i++) {
        if (strcasecmp(word, setting->choices[i]) == 0) {
            out->number = i;
            out->text = setting->choices[i];
            return true;
        }
        append_item(list, sizeof list, setting->choices[i]);
    }
    setting_fail_invalid(setting, text, err);
    error_hint(err, "Available values: %s.", list);
    return false;
}

static bool parse_amount(const Setting *setting, const char *text, double *amount, Error *err) {
    char *suffix;
    *amount = strtod(text, &suffix);
    if (suffix == text || !isfinite(*amount)) return setting_fail_invalid(setting, text, err);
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
    setting_fail_invalid(setting, text, err);
    if (*list) error_hint(err, "The units for this parameter are %s.", list);
    return false;
}

static bool parse_number(const Setting *setting, const char *text, Arena *arena, SettingValue *out,
                         Error *err) {
    double amount;
    TRY(parse_amount(setting, text, &amount, err));
    if (setting->type != SETTING_TYPE_REAL) amount = rint(amount);
    if (amount < setting->min || amount > setting->max)
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "%s is outside the valid range for parameter \"%s\" (%d .. %d)", text,
                    setting->name, setting->min, setting->max);
    if (setting->type == SETTING_TYPE_REAL) {
        out->text = arena_format(arena, err, "%g", amount);
        return out->text != NULL;
    }
    out->number = (int32_t)amount;

    // It is shown in the largest unit that divides it.
    const Unit *unit = out->number <= 0 ? no_units : units_of(setting);
    while (out->number % (int32_t)unit->size != 0)
        unit++;
    out->text = arena_format(arena, err, "%d%s", out->number / (int32_t)unit->size, unit->name);
    return out->text != NULL;
}

bool setting_parse(SettingKey key, const char *text, Arena *arena, SettingValue *out, Error *err) {
    const Setting *setting = key.setting;
    *out = (SettingValue){.text = text};
    if (!setting) return true;
    switch (setting->type) {
    case SETTING_TYPE_BOOL: TRY(parse_bool(setting, text, out, err)); break;
    case SETTING_TYPE_CHOICE: TRY(parse_choice(setting, text, out, err)); break;
    case SETTING_TYPE_TEXT: break;
    default: TRY(parse_number(setting, text, arena, out, err)); break;
    }
    return !setting->check || setting->check(setting, out, arena, err);
}

bool setting_refuse(const Setting *setting, const SettingValue *value, const char *supported,
                    Error *err) {
    error_set(err, 0, SQLSTATE_FEATURE_NOT_SUPPORTED,
              "value \"%s\" for parameter \"%s\" is not supported", value->text, setting->name);
    error_hint(err, "tarn supports only %s.", supported);
    return false;
}

bool setting_check_unchanged(const Setting *setting, SettingValue *value, Arena *arena,
                             Error *err) {
    UNUSED(arena);
    return strcmp(value->text, setting->initial) == 0 ||
           setting_refuse(setting, value, setting->initial, err);
}

// Plain names with dots between them.
static bool is_custom_name(const char *name) {
    bool starts_part = true;
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        bool is_letter = isalpha(*at) || *at == '_' || *at > '~';
        if (!is_letter && (starts_part || !strchr("0123456789$.", *at))) return false;
        starts_part = *at == '.';
    }
    return !starts_part;
}

bool setting_fail_unknown(const char *name, Error *err) {
    error_set(err, 0, SQLSTATE_UNDEFINED_OBJECT, "unrecognized configuration parameter \"%s\"",
              name);
    if (strcasecmp(name, "memory_limit") == 0 || strcasecmp(name, "temp_directory") == 0)
        error_hint(err,
                   "Choose it as tarn starts: \"memory\" and \"spill_directory\" are options of "
                   "the command, of tarn.connect and of the server.");
    else
        error_hint(err, "SHOW ALL lists the parameters.");
    return false;
}

bool setting_find(const char *name, SettingKey *out, Error *err) {
    if (strchr(name, '.')) {
        *out = (SettingKey){.id = SETTING_COUNT, .name = name};
        return is_custom_name(name) || FAIL(err, SQLSTATE_INVALID_NAME,
                                            "invalid configuration parameter name \"%s\"", name);
    }
    if (strcasecmp(name, "threads") == 0)
        name = setting_table[SETTING_MAX_WORKERS].name; // DuckDB's.
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        *out = setting_key(id);
        if (strcasecmp(name, out->name) == 0) return true;
    }
    for (const Setting *setting = inert_settings; setting->name; setting++) {
        *out = (SettingKey){SETTING_COUNT, setting->name, setting};
        if (strcasecmp(name, out->name) == 0) return true;
    }
    return setting_fail_unknown(name, err);
}
