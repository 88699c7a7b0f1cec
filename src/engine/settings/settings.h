// What SET changes and SHOW reads. A setting that the engine consults has an id and a row in
// table.c. PostgreSQL's others (inert.c) and the user's own `a.b` go by name.
// Ownership: a Settings holds a version of all values, which never changes and may have other
// holders. So a transaction saves one, and goes back to it, without allocating.
// Threads: any may read a version; its holders belong to one at a time.
#pragma once

#include "base/array.h"
#include "table/shared.h"
#include "vector/text/text_style.h"

// The version of PostgreSQL whose behaviour tarn follows. Clients choose their queries by it.
#define POSTGRES_VERSION "15.18"
#define POSTGRES_VERSION_NUMBER "150018"

typedef enum SettingId {
    SETTING_AGGREGATE_STRATEGY,
    SETTING_APPLICATION_NAME,
    SETTING_BATCH_ROWS,
    SETTING_BYTEA_OUTPUT,
    SETTING_CLIENT_ENCODING,
    SETTING_CLIENT_MIN_MESSAGES,
    SETTING_COLUMN_CACHE,
    SETTING_DATE_STYLE,
    SETTING_DEFAULT_TRANSACTION_DEFERRABLE,
    SETTING_DEFAULT_TRANSACTION_ISOLATION,
    SETTING_DEFAULT_TRANSACTION_READ_ONLY,
    SETTING_EXPLAIN_COSTS,
    SETTING_EXTRA_FLOAT_DIGITS,
    SETTING_HASH_SEED,
    SETTING_IDLE_IN_TRANSACTION_SESSION_TIMEOUT,
    SETTING_IDLE_SESSION_TIMEOUT,
    SETTING_IGNORE_KEYS,
    SETTING_IN_HOT_STANDBY,
    SETTING_INTEGER_DATETIMES,
    SETTING_INTEGER_DIVISION,
    SETTING_INTERVAL_STYLE,
    SETTING_IS_SUPERUSER,
    SETTING_JOIN_PREFETCH,
    SETTING_MAX_PARALLEL_WORKERS_PER_GATHER,
    SETTING_MAX_WORKERS,
    SETTING_MORSEL_ROWS,
    SETTING_OPERATOR_MEMORY,
    SETTING_PARTITION_MIN_ROWS,
    SETTING_PARTITIONS,
    SETTING_PIVOT_STATS,
    SETTING_PRUNING,
    SETTING_REWRITES,
    SETTING_ROLE,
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
    SETTING_COUNT
} SettingId;

typedef enum SettingType {
    SETTING_TYPE_BOOL,
    SETTING_TYPE_INTEGER,
    SETTING_TYPE_REAL,     // Has only its text.
    SETTING_TYPE_DURATION, // Milliseconds.
    SETTING_TYPE_MEMORY,   // Kilobytes.
    SETTING_TYPE_CHOICE,   // A position in `choices`.
    SETTING_TYPE_TEXT,
} SettingType;

// The choices of client_min_messages that hold back notices, and warnings too.
enum { MESSAGE_LEVEL_WARNING = 7, MESSAGE_LEVEL_ERROR = 8 };

enum { ISOLATION_SERIALIZABLE = 0 };

// A name, such as a user's, has at most 63 bytes, as in PostgreSQL.
enum { NAME_MAX_BYTES = 63 };

// DateStyle's number is its style, plus this times its order.
enum { DATE_STYLE_ORDER_UNIT = DATES_GERMAN + 1 };

typedef struct SettingValue {
    int32_t number;
    const char *text;     // As SHOW gives it.
    const TimeZone *zone; // Of TimeZone.
} SettingValue;

typedef struct Setting {
    const char *name;
    SettingType type;
    const char *initial;
    const char *doc;
    int32_t min, max;
    const char *const *choices; // Ends with NULL.
    // Optional. Refuses a value that tarn cannot honour, and may respell one that it can.
    bool (*check)(const struct Setting *setting, SettingValue *value, Arena *arena, Error *err);
    bool read_only;
    bool reported;        // Clients are told its value at the start and whenever it changes.
    bool per_transaction; // Lasts to the end of the transaction even without LOCAL.
} Setting;

#define SETTING_CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

extern const Setting setting_table[SETTING_COUNT];
extern const Setting inert_settings[]; // Ends with a row that has no name.

// Names any setting.
typedef struct SettingKey {
    SettingId id; // SETTING_COUNT if it goes by name.
    const char *name;
    const Setting *setting; // NULL for one of the user's own.
} SettingKey;

typedef struct NamedSetting {
    const char *name, *text;
} NamedSetting;

typedef struct SettingsVersion {
    SharedArena *shared;
    SettingValue values[SETTING_COUNT];
    uint32_t named_count;
    NamedSetting named[]; // Only those that have been set.
} SettingsVersion;

typedef struct Settings {
    const SettingsVersion *version; // NULL while it holds none.
} Settings;

// ---- Names and values (value.c)

static inline SettingKey setting_key(SettingId id) {
    return (SettingKey){id, setting_table[id].name, &setting_table[id]};
}

// Ignores case, and may borrow `name`. Fails with 42704, or 42602 for a malformed `a.b`.
MUST_USE bool setting_find(const char *name, SettingKey *out, Error *err);
bool setting_fail_unknown(const char *name, Error *err);

// Fails with 22023 for a bad value, and 0A000 for one that only PostgreSQL could honour.
// The result may borrow `text`.
MUST_USE bool setting_parse(SettingKey key, const char *text, Arena *arena, SettingValue *out,
                            Error *err);

// A `check` that refuses all but the initial value.
MUST_USE bool setting_check_unchanged(const Setting *setting, SettingValue *value, Arena *arena,
                                      Error *err);
// Fails with 22023.
bool setting_fail_invalid(const Setting *setting, const char *text, Error *err);
// Fails with 0A000.
bool setting_refuse(const Setting *setting, const SettingValue *value, const char *supported,
                    Error *err);

// PostgreSQL's spellings of a boolean: on, true, yes, 1, their opposites and their prefixes.
MUST_USE bool boolean_parse(const char *text, bool *out);

// What `text` leaves out stays as in the number `current`, and the word DEFAULT stands for `reset`.
MUST_USE bool date_style_parse(const char *text, int32_t current, int32_t reset, Arena *arena,
                               SettingValue *out, Error *err);

// ---- Versions (settings.c)

MUST_USE bool settings_init(Settings *out, const char *user, Account *account, Error *err);
void settings_copy(Settings *to, const Settings *from);
void settings_release(Settings *settings);

// setting_parse for a change to `settings`, which may keep a part of the old value.
MUST_USE bool settings_parse_change(const Settings *settings, const Settings *defaults,
                                    SettingKey key, const char *text, Arena *arena,
                                    SettingValue *out, Error *err);

TextStyle settings_text_style(const Settings *settings);

// Makes a new version, with a copy of `value`.
MUST_USE bool settings_put(Settings *settings, SettingKey key, const SettingValue *value,
                           Error *err);

// The text is NULL for a setting of the user's own that has never been set.
SettingValue settings_get(const Settings *settings, SettingKey key);

// By name, as SHOW does. Fails with 42704.
MUST_USE bool settings_read(const Settings *settings, const char *name, NamedSetting *out,
                            Error *err);

typedef struct ListedSetting {
    const Setting *setting;
    SettingValue value;
} ListedSetting;

typedef ARRAY(ListedSetting) SettingList;

// All but the user's own, in the order of their names. The texts belong to the version.
MUST_USE bool settings_list(const Settings *settings, Arena *arena, SettingList *out, Error *err);

static inline int32_t settings_number(const Settings *settings, SettingId id) {
    return settings->version->values[id].number;
}

static inline const char *settings_text(const Settings *settings, SettingId id) {
    return settings->version->values[id].text;
}

static inline const TimeZone *settings_zone(const Settings *settings) {
    return settings->version->values[SETTING_TIME_ZONE].zone;
}
