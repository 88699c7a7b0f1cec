// PostgreSQL's settings that clients read or set, and that the engine never consults.
#include "engine/settings/settings.h"

static const char fact[] = "As in PostgreSQL, for the clients that ask.";
static const char fixed[] = "tarn supports only this value.";
static const char no_effect[] = "Accepted, and has no effect in tarn.";

// These locales write numbers and the names of months alike.
static bool check_locale(const Setting *setting, SettingValue *value, Arena *arena, Error *err) {
    UNUSED(arena);
    static const char *const locales[] = {"C", "POSIX", "en_US"};
    size_t length = strcspn(value->text, ".");
    for (size_t i = 0; i < COUNT_OF(locales); i++)
        if (strlen(locales[i]) == length && memcmp(value->text, locales[i], length) == 0)
            return true;
    return setting_refuse(setting, value, "C, POSIX and en_US", err);
}

// clang-format off
#define FACT(name, type, value) \
    {name, SETTING_TYPE_##type, value, fact, .max = INT32_MAX, .read_only = true}
#define FIXED(name, type, value) \
    {name, SETTING_TYPE_##type, value, fixed, .check = setting_check_unchanged}
#define FLAG(name, initial) {name, SETTING_TYPE_BOOL, initial, no_effect}
#define AMOUNT(name, type, initial, least) \
    {name, SETTING_TYPE_##type, initial, no_effect, .min = (least), .max = INT32_MAX}
#define CHOICE(name, initial, ...) \
    {name, SETTING_TYPE_CHOICE, initial, no_effect, \
     .choices = SETTING_CHOICES(initial, __VA_ARGS__)}

const Setting inert_settings[] = {
    // Facts that clients ask for.
    FACT("block_size", INTEGER, "8192"),
    FACT("max_function_args", INTEGER, "100"),
    FACT("max_identifier_length", INTEGER, "63"),
    FACT("max_index_keys", INTEGER, "32"),
    FACT("max_prepared_transactions", INTEGER, "0"),
    FACT("data_checksums", BOOL, "off"),
    FACT("debug_assertions", BOOL, "off"),
    FACT("lc_collate", TEXT, "C"),
    FACT("lc_ctype", TEXT, "C.UTF-8"),
    FACT("shared_preload_libraries", TEXT, ""),
    FACT("wal_level", TEXT, "minimal"),

    // Another value would change what a statement means.
    FIXED("array_nulls", BOOL, "on"),
    FIXED("default_table_access_method", TEXT, "heap"),
    FIXED("default_with_oids", BOOL, "off"),
    FIXED("quote_all_identifiers", BOOL, "off"),
    FIXED("timezone_abbreviations", TEXT, "Default"),
    FIXED("transform_null_equals", BOOL, "off"),
    {"lc_monetary", SETTING_TYPE_TEXT, "C", fixed, .check = check_locale},
    {"lc_numeric", SETTING_TYPE_TEXT, "C", fixed, .check = check_locale},
    {"lc_time", SETTING_TYPE_TEXT, "C", fixed, .check = check_locale},

    // The tuning of PostgreSQL's planner and executor.
    FLAG("enable_async_append", "on"),
    FLAG("enable_bitmapscan", "on"),
    FLAG("enable_gathermerge", "on"),
    FLAG("enable_hashagg", "on"),
    FLAG("enable_hashjoin", "on"),
    FLAG("enable_incremental_sort", "on"),
    FLAG("enable_indexonlyscan", "on"),
    FLAG("enable_indexscan", "on"),
    FLAG("enable_material", "on"),
    FLAG("enable_memoize", "on"),
    FLAG("enable_mergejoin", "on"),
    FLAG("enable_nestloop", "on"),
    FLAG("enable_parallel_append", "on"),
    FLAG("enable_parallel_hash", "on"),
    FLAG("enable_partition_pruning", "on"),
    FLAG("enable_seqscan", "on"),
    FLAG("enable_sort", "on"),
    FLAG("enable_tidscan", "on"),
    FLAG("enable_partitionwise_aggregate", "off"),
    FLAG("enable_partitionwise_join", "off"),
    FLAG("geqo", "on"),
    FLAG("jit", "off"),
    FLAG("parallel_leader_participation", "on"),
    FLAG("synchronize_seqscans", "on"),
    AMOUNT("cpu_index_tuple_cost", REAL, "0.005", 0),
    AMOUNT("cpu_operator_cost", REAL, "0.0025", 0),
    AMOUNT("cpu_tuple_cost", REAL, "0.01", 0),
    AMOUNT("cursor_tuple_fraction", REAL, "0.1", 0),
    AMOUNT("default_statistics_target", INTEGER, "100", 1),
    AMOUNT("effective_cache_size", MEMORY, "4GB", 8),
    AMOUNT("effective_io_concurrency", INTEGER, "1", 0),
    AMOUNT("from_collapse_limit", INTEGER, "8", 1),
    AMOUNT("geqo_threshold", INTEGER, "12", 2),
    AMOUNT("hash_mem_multiplier", REAL, "2", 1),
    AMOUNT("jit_above_cost", REAL, "100000", -1),
    AMOUNT("jit_inline_above_cost", REAL, "500000", -1),
    AMOUNT("jit_optimize_above_cost", REAL, "500000", -1),
    AMOUNT("join_collapse_limit", INTEGER, "8", 1),
    AMOUNT("maintenance_work_mem", MEMORY, "64MB", 1024),
    AMOUNT("max_parallel_maintenance_workers", INTEGER, "2", 0),
    AMOUNT("max_parallel_workers", INTEGER, "8", 0),
    AMOUNT("min_parallel_index_scan_size", MEMORY, "512kB", 0),
    AMOUNT("min_parallel_table_scan_size", MEMORY, "8MB", 0),
    AMOUNT("parallel_setup_cost", REAL, "1000", 0),
    AMOUNT("parallel_tuple_cost", REAL, "0.1", 0),
    AMOUNT("random_page_cost", REAL, "4", 0),
    AMOUNT("seq_page_cost", REAL, "1", 0),
    AMOUNT("temp_buffers", MEMORY, "8MB", 800),
    AMOUNT("work_mem", MEMORY, "4MB", 64),
    CHOICE("constraint_exclusion", "partition", "on", "off"),
    CHOICE("force_parallel_mode", "off", "on", "regress"),
    CHOICE("plan_cache_mode", "auto", "force_generic_plan", "force_custom_plan"),

    // DuckDB's. Order always survives, and only the shell has a bar.
    FLAG("enable_object_cache", "off"),
    FLAG("enable_progress_bar", "on"),
    FLAG("preserve_insertion_order", "on"),

    // Nobody waits for a lock, every commit is durable, and a lost client is always noticed.
    AMOUNT("client_connection_check_interval", DURATION, "0", 0),
    AMOUNT("deadlock_timeout", DURATION, "1s", 1),
    AMOUNT("lock_timeout", DURATION, "0", 0),
    CHOICE("synchronous_commit", "on", "off", "local", "remote_write", "remote_apply"),

    // These concern what tarn does not have.
    FLAG("check_function_bodies", "on"),
    FLAG("escape_string_warning", "on"),
    FLAG("row_security", "on"),
    CHOICE("backslash_quote", "safe_encoding", "on", "off"),
    CHOICE("default_toast_compression", "pglz", "lz4"),
    CHOICE("session_replication_role", "origin", "replica", "local"),
    CHOICE("xmlbinary", "base64", "hex"),
    CHOICE("xmloption", "content", "document"),
    {"default_tablespace", SETTING_TYPE_TEXT, "", no_effect},
    {"default_text_search_config", SETTING_TYPE_TEXT, "pg_catalog.simple", no_effect},
    {"lc_messages", SETTING_TYPE_TEXT, "C", no_effect},
    {"temp_tablespaces", SETTING_TYPE_TEXT, "", no_effect},
    {0},
};
// clang-format on
