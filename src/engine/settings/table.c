// The settings that the engine consults, and the checks for those that it honours only in part.
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "engine/database.h"
#include "engine/settings/settings.h"
#include "exec/query.h"
#include "plan/stages/stages.h"
#include "vector/text/datetime_text.h"
#include "vector/time/calendar.h"

static bool is_one_of(const char *text, const char *const *choices) {
    for (; *choices; choices++)
        if (strcasecmp(text, *choices) == 0) return true;
    return false;
}

static bool respell(SettingValue *value, const char *text) {
    value->text = text;
    return text != NULL;
}

// PostgreSQL keeps a name's first bytes, and only printable ASCII.
static bool check_application_name(const Setting *setting, SettingValue *value, Arena *arena,
                                   Error *err) {
    UNUSED(setting);
    char *name = arena_text(arena, value->text, strnlen(value->text, NAME_MAX_BYTES), err);
    TRY(name);
    for (char *at = name; *at; at++)
        if (*at < ' ' || *at > '~') *at = '?';
    return respell(value, name);
}

// Only letters and digits count in an encoding's name. SQL_ASCII asks for no conversion.
static bool check_encoding(const Setting *setting, SettingValue *value, Arena *arena, Error *err) {
    char *name = arena_alloc(arena, strlen(value->text) + 1, err);
    TRY(name);
    size_t length = 0;
    for (const char *at = value->text; *at; at++)
        if (isalnum((unsigned char)*at)) name[length++] = *at;
    if (is_one_of(name, SETTING_CHOICES("utf8", "unicode"))) return respell(value, "UTF8");
    if (strcasecmp(name, "sqlascii") == 0) return respell(value, "SQL_ASCII");
    return setting_refuse(setting, value, "UTF8", err);
}

static bool check_date_style(const Setting *setting, SettingValue *value, Arena *arena,
                             Error *err) {
    UNUSED(setting);
    return date_style_parse(value->text, 0, 0, arena, value, err);
}

static const char interval_prefix[] = "interval '";

static bool is_interval(const char *text) {
    return strncasecmp(text, interval_prefix, strlen(interval_prefix)) == 0;
}

// Reads a number of hours or INTERVAL '...', both of which count eastwards.
static bool read_zone_offset(const char *text, double *seconds) {
    char *end;
    *seconds = strtod(text, &end) * 3600;
    if (end != text && *end == '\0') return true;
    TRY(is_interval(text));
    TextCursor quoted = {text + strlen(interval_prefix), strrchr(text, '\'')};
    Interval interval;
    Error ignored;
    TRY(quoted.at <= quoted.end && quoted.end[1] == '\0' &&
        interval_parse(quoted, INTERVALS_POSTGRES, &interval, &ignored));
    *seconds = (double)interval.microseconds / MICROSECONDS_PER_SECOND;
    return interval.months == 0 && interval.days == 0;
}

// An offset becomes a POSIX specification, whose own sign is the opposite of its label's.
static bool check_time_zone(const Setting *setting, SettingValue *value, Arena *arena, Error *err) {
    const char *name = value->text;
    double seconds;
    if (read_zone_offset(value->text, &seconds) &&
        fabs(seconds) * MICROSECONDS_PER_SECOND < TIME_ZONE_REACH) {
        char label[sizeof "+hhh:mm:ss"];
        *zone_offset_write(label, (int64_t)seconds * MICROSECONDS_PER_SECOND) = '\0';
        name = arena_format(arena, err, "<%s>%c%s", label, label[0] == '+' ? '-' : '+', label + 1);
        TRY(name);
    } else if (is_interval(value->text)) {
        return setting_fail_invalid(setting, value->text, err);
    }
    if (time_zone_find((TextCursor){name, name + strlen(name)}, &value->zone, err))
        return respell(value, time_zone_name(value->zone));
    error_context(err, "invalid value for parameter \"%s\"", setting->name);
    return false;
}

static const char *const strategies[] = {
    [AGGREGATE_AUTO] = "auto", [AGGREGATE_HASH] = "hash", [AGGREGATE_RADIX] = "radix", NULL};
static const char *const prefetch_modes[] = {
    [JOIN_PREFETCH_AUTO] = "auto", [JOIN_PREFETCH_ON] = "on", [JOIN_PREFETCH_OFF] = "off", NULL};
static const char *const isolations[] = {[ISOLATION_SERIALIZABLE] = "serializable",
                                         "repeatable read",
                                         "read committed",
                                         "read uncommitted",
                                         NULL};
static const char *const message_levels[] = {"debug5", "debug4",  "debug3",
                                             "debug2", "debug1",  "log",
                                             "notice", "warning", [MESSAGE_LEVEL_ERROR] = "error",
                                             NULL};
static const char *const bytea_formats[] = {"escape", "hex", NULL};
static const char *const interval_styles[] = {[INTERVALS_POSTGRES] = "postgres",
                                              [INTERVALS_VERBOSE] = "postgres_verbose",
                                              [INTERVALS_SQL_STANDARD] = "sql_standard",
                                              [INTERVALS_ISO_8601] = "iso_8601",
                                              NULL};

_Static_assert(BATCH_MAX_ROWS == 2048 && DEFAULT_MORSEL_ROWS == 131072,
               "the table spells out these defaults");

// clang-format off
const Setting setting_table[SETTING_COUNT] = {
    [SETTING_AGGREGATE_STRATEGY] = {"aggregate_strategy", SETTING_TYPE_CHOICE, "auto",
        "How GROUP BY runs: adapting to the data, in one hash table, or in radix partitions.",
        .choices = strategies},
    [SETTING_APPLICATION_NAME] = {"application_name", SETTING_TYPE_TEXT, "",
        "The client's name for itself.", .check = check_application_name, .reported = true},
    [SETTING_BATCH_ROWS] = {"batch_rows", SETTING_TYPE_INTEGER, "2048",
        "The most rows that operators hand on at a time.", .min = 1, .max = BATCH_MAX_ROWS},
    [SETTING_BYTEA_OUTPUT] = {"bytea_output", SETTING_TYPE_CHOICE, "hex",
        "The text format of bytea.", .choices = bytea_formats, .check = setting_check_unchanged},
    [SETTING_CLIENT_ENCODING] = {"client_encoding", SETTING_TYPE_TEXT, "UTF8",
        "The encoding of the client's text.", .check = check_encoding, .reported = true},
    [SETTING_CLIENT_MIN_MESSAGES] = {"client_min_messages", SETTING_TYPE_CHOICE, "notice",
        "The least severe kind of message that the client gets.", .choices = message_levels},
    [SETTING_COLUMN_CACHE] = {"column_cache", SETTING_TYPE_BOOL, "on",
        "Whether scans use and fill the column cache."},
    [SETTING_DATE_STYLE] = {"DateStyle", SETTING_TYPE_TEXT, "ISO, MDY",
        "The text format of dates, and the order in which their fields are read.", .check = check_date_style, .reported = true},
    [SETTING_DEFAULT_TRANSACTION_DEFERRABLE] = {"default_transaction_deferrable",
        SETTING_TYPE_BOOL, "off", "Whether new transactions are deferrable."},
    [SETTING_DEFAULT_TRANSACTION_ISOLATION] = {"default_transaction_isolation",
        SETTING_TYPE_CHOICE, "read committed", "The isolation level of new transactions.",
        .choices = isolations},
    [SETTING_DEFAULT_TRANSACTION_READ_ONLY] = {"default_transaction_read_only", SETTING_TYPE_BOOL,
        "off", "Whether new transactions may only read.", .reported = true},
    [SETTING_EXPLAIN_COSTS] = {"explain_costs", SETTING_TYPE_BOOL, "off",
        "Whether EXPLAIN's text shows costs when it has no option COSTS."},
    [SETTING_EXTRA_FLOAT_DIGITS] = {"extra_float_digits", SETTING_TYPE_INTEGER, "1",
        "Above zero, floats print as the shortest text that reads back exactly.",
        .min = -15, .max = 3},
    [SETTING_HASH_SEED] = {"hash_seed", SETTING_TYPE_INTEGER, "0",
        "Fixes the seed of the hashes that group and join rows. 0 draws one for each query.",
        .max = INT32_MAX},
    [SETTING_IDLE_IN_TRANSACTION_SESSION_TIMEOUT] = {"idle_in_transaction_session_timeout",
        SETTING_TYPE_DURATION, "0",
        "How long a client may be idle in a transaction; 0 means no limit.", .max = INT32_MAX},
    [SETTING_IDLE_SESSION_TIMEOUT] = {"idle_session_timeout", SETTING_TYPE_DURATION, "0",
        "How long a client may be idle outside a transaction; 0 means no limit.", .max = INT32_MAX},
    [SETTING_IGNORE_KEYS] = {"ignore_keys", SETTING_TYPE_BOOL, "off",
        "Whether a table's keys, which tarn does not enforce, give a warning instead of an error."},
    [SETTING_IN_HOT_STANDBY] = {"in_hot_standby", SETTING_TYPE_BOOL, "off",
        "Whether the server is a replica.", .read_only = true, .reported = true},
    [SETTING_INTEGER_DATETIMES] = {"integer_datetimes", SETTING_TYPE_BOOL, "on",
        "Whether times are held as integers.", .read_only = true, .reported = true},
    [SETTING_INTEGER_DIVISION] = {"integer_division", SETTING_TYPE_BOOL, "on",
        "Whether / of two integers gives an integer, or a double precision."},
    [SETTING_INTERVAL_STYLE] = {"IntervalStyle", SETTING_TYPE_CHOICE, "postgres",
        "The text format of intervals.",
        .choices = interval_styles, .reported = true},
    [SETTING_IS_SUPERUSER] = {"is_superuser", SETTING_TYPE_BOOL, "on",
        "Whether the user is an administrator.", .read_only = true, .reported = true},
    [SETTING_JOIN_PREFETCH] = {"join_prefetch", SETTING_TYPE_CHOICE, "auto",
        "Whether hash joins prefetch: when the table outgrows the cache, always, or never.",
        .choices = prefetch_modes},
    [SETTING_MAX_PARALLEL_WORKERS_PER_GATHER] = {"max_parallel_workers_per_gather",
        SETTING_TYPE_INTEGER, "1024", "A query uses at most one worker more than this.",
        .max = MAX_WORKERS},
    [SETTING_MAX_WORKERS] = {"max_workers", SETTING_TYPE_INTEGER, "0",
        "The most workers that one query uses; 0 means all.", .max = MAX_WORKERS},
    [SETTING_MORSEL_ROWS] = {"morsel_rows", SETTING_TYPE_INTEGER, "131072",
        "About how many rows of a table a worker claims at a time.", .min = 1, .max = INT32_MAX},
    [SETTING_OPERATOR_MEMORY] = {"operator_memory", SETTING_TYPE_MEMORY, "0",
        "How much one operator may hold before it spills. 0 leaves that to the budget.",
        .max = INT32_MAX},
    [SETTING_PARTITION_MIN_ROWS] = {"partition_min_rows", SETTING_TYPE_INTEGER, "100000",
        "Where a query runs in stages, so few rows are left to one task. 0 spreads all.",
        .max = INT32_MAX},
    [SETTING_PARTITIONS] = {"partitions", SETTING_TYPE_INTEGER, "0",
        "For tests: runs queries in stages of this many tasks, all in this process. 0 means off.",
        .max = MAX_PARTITIONS},
    [SETTING_PIVOT_STATS] = {"pivot_stats", SETTING_TYPE_BOOL, "off",
        "Whether each query ends with a notice of what it took."},
    [SETTING_PRUNING] = {"pruning", SETTING_TYPE_BOOL, "on",
        "Whether scans skip the rows that statistics and indexes rule out."},
    [SETTING_REWRITES] = {"rewrites", SETTING_TYPE_BOOL, "on",
        "Whether a query is improved or runs as it is written."},
    [SETTING_ROLE] = {"role", SETTING_TYPE_TEXT, "none",
        "The role that SET ROLE has chosen.", .read_only = true},
    [SETTING_SEARCH_PATH] = {"search_path", SETTING_TYPE_TEXT, "\"$user\", public",
        "The schemas in which table names are looked up."},
    [SETTING_SERVER_ENCODING] = {"server_encoding", SETTING_TYPE_TEXT, "UTF8",
        "The encoding of stored text.", .read_only = true, .reported = true},
    [SETTING_SERVER_VERSION] = {"server_version", SETTING_TYPE_TEXT,
        POSTGRES_VERSION " (tarn " TARN_VERSION ")",
        "The version of PostgreSQL that tarn follows, and its own.",
        .read_only = true, .reported = true},
    [SETTING_SERVER_VERSION_NUM] = {"server_version_num", SETTING_TYPE_INTEGER,
        POSTGRES_VERSION_NUMBER, "The version of PostgreSQL that tarn follows, as a number.",
        .max = INT32_MAX, .read_only = true},
    [SETTING_SESSION_AUTHORIZATION] = {"session_authorization", SETTING_TYPE_TEXT, "",
        "The user who connected, or whom SET SESSION AUTHORIZATION has chosen.", .read_only = true, .reported = true},
    [SETTING_STANDARD_CONFORMING_STRINGS] = {"standard_conforming_strings", SETTING_TYPE_BOOL,
        "on", "Whether a backslash in a plain string literal is an ordinary character.",
        .check = setting_check_unchanged, .reported = true},
    [SETTING_STATEMENT_TIMEOUT] = {"statement_timeout", SETTING_TYPE_DURATION, "0",
        "How long a statement may run; 0 means no limit.", .max = INT32_MAX},
    [SETTING_TIME_ZONE] = {"TimeZone", SETTING_TYPE_TEXT, "UTC",
        "The zone in which times are read and shown.", .check = check_time_zone, .reported = true},
    [SETTING_TRANSACTION_DEFERRABLE] = {"transaction_deferrable", SETTING_TYPE_BOOL, "off",
        "Has no effect: a transaction never waits for its snapshot.", .per_transaction = true},
    [SETTING_TRANSACTION_ISOLATION] = {"transaction_isolation", SETTING_TYPE_CHOICE,
        "read committed", "The isolation level of this transaction.",
        .choices = isolations, .per_transaction = true},
    [SETTING_TRANSACTION_READ_ONLY] = {"transaction_read_only", SETTING_TYPE_BOOL, "off",
        "Whether this transaction may only read.", .per_transaction = true},
};
// clang-format on
