// What SET changes and SHOW reads. Each setting is one row of the table in setting_table.c.
// A Settings is a plain value, so a transaction saves one by copying it.
#pragma once

#include "vector/time_zone.h"

// The version of PostgreSQL whose behaviour tarn follows. Clients choose their queries by it.
#define POSTGRES_VERSION "15.18"
#define POSTGRES_VERSION_NUMBER "150018"

// In the order of their names, which is the order of SHOW ALL.
typedef enum SettingId {
    SETTING_AGGREGATE_STRATEGY,
    SETTING_APPLICATION_NAME,
    SETTING_BATCH_ROWS,
    SETTING_BYTEA_OUTPUT,
    SETTING_CLIENT_ENCODING,
    SETTING_CLIENT_MIN_MESSAGES,
    SETTING_COLUMN_CACHE,
    SETTING_DATE_STYLE,
    SETTING_DEFAULT_TRANSACTION_ISOLATION,
    SETTING_DEFAULT_TRANSACTION_READ_ONLY,
    SETTING_EXTRA_FLOAT_DIGITS,
    SETTING_IN_HOT_STANDBY,
    SETTING_INTEGER_DATETIMES,
    SETTING_INTEGER_DIVISION,
    SETTING_INTERVAL_STYLE,
    SETTING_IS_SUPERUSER,
    SETTING_JOIN_PREFETCH,
    SETTING_MAX_PARALLEL_WORKERS_PER_GATHER,
    SETTING_MAX_WORKERS,
    SETTING_MORSEL_ROWS,
    SETTING_PRUNING,
    SETTING_REWRITES,
    SETTING_SEARCH_PATH,
    SETTING_SERVER_ENCODING,
    SETTING_SERVER_VERSION,
    SETTING_SERVER_VERSION_NUM,
    SETTING_SESSION_AUTHORIZATION,
    SETTING_STANDARD_CONFORMING_STRINGS,
    SETTING_STATEMENT_TIMEOUT,
    SETTING_TIME_ZONE,
    SETTING_TRANSACTION_DEFERRABLE,
    SETTING_TRANSACTION_ISOLATION,
    SETTING_TRANSACTION_READ_ONLY,
    SETTING_WORK_MEM,
    SETTING_COUNT
} SettingId;

typedef enum SettingType {
    SETTING_TYPE_BOOL,
    SETTING_TYPE_INTEGER,
    SETTING_TYPE_DURATION, // Milliseconds.
    SETTING_TYPE_MEMORY,   // Kilobytes.
    SETTING_TYPE_CHOICE,   // A position in `choices`.
    SETTING_TYPE_TEXT,
} SettingType;

// The choices of client_min_messages that hold back notices, and warnings too.
enum { MESSAGE_LEVEL_WARNING = 7, MESSAGE_LEVEL_ERROR = 8 };

// A name, such as a user's, has at most 63 bytes, as in PostgreSQL.
enum { NAME_MAX_BYTES = 63, SETTING_TEXT_BYTES = 124 };

typedef struct SettingValue {
    int32_t number;
    char text[SETTING_TEXT_BYTES]; // As SHOW gives it.
    const TimeZone *zone;          // Of TimeZone.
} SettingValue;

typedef struct Setting {
    const char *name;
    SettingType type;
    const char *initial;
    const char *doc;
    int32_t min, max;
    const char *const *choices; // Ends with NULL.
    // Optional. Refuses a value that tarn cannot honour, and may respell one that it can.
    bool (*check)(const struct Setting *setting, SettingValue *value, Error *err);
    bool read_only;
    bool reported;        // Clients are told its value at the start and whenever it changes.
    bool per_transaction; // Lasts to the end of the transaction even without LOCAL.
} Setting;

typedef struct Settings {
    SettingValue values[SETTING_COUNT];
} Settings;

extern const Setting setting_table[SETTING_COUNT];

MUST_USE bool settings_init(Settings *settings, const char *user, Error *err);

// Ignores case. Fails with 42704.
MUST_USE bool setting_find(const char *name, SettingId *out, Error *err);

// Fails with 22023 for a bad value, and 0A000 for one that only PostgreSQL could honour.
MUST_USE bool setting_parse(SettingId id, const char *text, SettingValue *out, Error *err);

// PostgreSQL's spellings of a boolean: on, true, yes, 1, their opposites and their prefixes.
MUST_USE bool boolean_parse(const char *text, bool *out);

static inline int32_t settings_number(const Settings *settings, SettingId id) {
    return settings->values[id].number;
}

static inline const char *settings_text(const Settings *settings, SettingId id) {
    return settings->values[id].text;
}
