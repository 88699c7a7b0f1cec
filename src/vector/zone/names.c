// Finds a zone by name: among the abbreviations, in the system's database, or by reading the name
// as a POSIX specification. Each is loaded once. Zones are only ever added to the cache, so reading
// it takes no lock.
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "vector/zone/abbreviations.h"
#include "vector/zone/database.h"
#include "vector/zone/rules.h"

enum { CACHE_CHAINS = 256, FILE_MAX_BYTES = 64 * KIB };

// There is no end of specifications, and none is ever freed.
enum { MAX_SPECIFICATIONS = 4096 };

typedef struct Entry {
    const struct Entry *next;
    const TimeZone *zone;
    bool is_abbreviation;
    char key[ZONE_NAME_MAX_BYTES + 1]; // In upper case.
} Entry;

static _Atomic(const Entry *) cache[CACHE_CHAINS];
static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
static size_t specification_count; // Under `loading`.

// What is too large for the stack.
typedef struct Loader {
    ZoneRules rules;
    uint8_t bytes[FILE_MAX_BYTES];
    ZoneFile file;
    const char *name; // As it will be shown.
} Loader;

static bool not_recognized(TextCursor name, Error *err) {
    return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "time zone \"%.*s\" not recognized",
                QUOTED(name));
}

static void lock_loading(void) {
    pthread_mutex_lock(&loading);
}

static void unlock_loading(void) {
    pthread_mutex_unlock(&loading);
}

// Otherwise the child of a program that embeds the engine could inherit the lock held.
__attribute__((constructor)) static void hold_lock_across_forks(void) {
    pthread_atfork(lock_loading, unlock_loading, unlock_loading);
}

// ---- Loading

static bool read_file(Loader *loader, Error *err) {
    loader->name = loader->file.name;
    FILE *file = fopen(loader->file.path, "rbe");
    if (!file)
        return FAIL(err, SQLSTATE_IO_ERROR, "could not open time zone file \"%s\": %s",
                    loader->file.path, strerror(errno));
    size_t size = fread(loader->bytes, 1, sizeof loader->bytes, file);
    fclose(file);
    if (zone_rules_from_tzif(loader->bytes, size, &loader->rules)) return true;
    error_set(err, 0, SQLSTATE_INVALID_PARAMETER_VALUE, "time zone \"%s\" not recognized",
              loader->name);
    error_hint(err, "Its file is damaged, counts leap seconds or does not describe a zone.");
    return false;
}

static bool load_name(Loader *loader, const char *name, Error *err) {
    if (zone_file_find(name, &loader->file)) return read_file(loader, err);
    TRY(zone_rules_from_posix(cursor_over(name), &loader->rules));
    if (specification_count == MAX_SPECIFICATIONS)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                    "cannot use more than %d different time zone specifications",
                    MAX_SPECIFICATIONS);
    specification_count++;
    return true;
}

// Gives each period the meaning that the label last had, or before its first use that meaning.
// Rules that never use the label stay as they are.
static void keep_to_label(ZoneRules *rules, const char *label) {
    size_t unset = 0;
    for (size_t i = 0; i < rules->period_count; i++) {
        if (strcmp(rules->states[rules->period_states[i]].label, label) == 0) {
            memset(rules->period_states + unset, rules->period_states[i], i - unset);
            unset = i + 1;
        } else if (unset > 0) {
            rules->period_states[i] = rules->period_states[i - 1];
            unset = i + 1;
        }
    }
}

static bool load_abbreviation(Loader *loader, const ZoneAbbreviation *abbreviation, Error *err) {
    ZoneRules *rules = &loader->rules;
    if (abbreviation->zone) {
        TRY(load_name(loader, abbreviation->zone, err));
        keep_to_label(rules, abbreviation->name);
        return true;
    }
    ZoneState *state = &rules->states[rules->state_count++];
    state->offset = abbreviation->minutes * MICROSECONDS_PER_MINUTE;
    snprintf(state->label, sizeof state->label, "%s", abbreviation->name);
    zone_rules_add_period(rules, TIMESTAMP_MINUS_INFINITY, 0);
    return true;
}

// Puts the zone at the head of `chain`.
static const TimeZone *load(const Entry *wanted, const ZoneAbbreviation *abbreviation,
                            _Atomic(const Entry *) *chain, Error *err) {
    Loader *loader = malloc(sizeof *loader);
    Entry *entry = malloc(sizeof *entry);
    const TimeZone *zone = NULL;
    if (loader && entry) {
        loader->name = wanted->key;
        memset(&loader->rules, 0, sizeof loader->rules);
        if (abbreviation ? load_abbreviation(loader, abbreviation, err)
                         : load_name(loader, wanted->key, err))
            zone = time_zone_create(loader->name, &loader->rules, err);
    } else {
        error_set(err, 0, SQLSTATE_OUT_OF_MEMORY, "out of memory for a time zone");
    }
    free(loader);
    if (!zone) {
        free(entry);
        return NULL;
    }
    *entry = *wanted;
    entry->zone = zone;
    entry->next = atomic_load(chain);
    atomic_store(chain, entry);
    return zone;
}

// ---- The cache

static const TimeZone *find_in_chain(const Entry *entry, const Entry *wanted) {
    for (; entry; entry = entry->next)
        if (entry->is_abbreviation == wanted->is_abbreviation &&
            strcmp(entry->key, wanted->key) == 0)
            return entry->zone;
    return NULL;
}

static bool find(TextCursor name, const ZoneAbbreviation *abbreviation, const TimeZone **out,
                 Error *err) {
    *out = NULL;
    if (cursor_is_word(name, "utc")) return true;
    size_t length = cursor_left(&name);
    if (length > ZONE_NAME_MAX_BYTES) return not_recognized(name, err);
    Entry wanted = {.is_abbreviation = abbreviation != NULL};
    uint32_t hash = 0;
    for (size_t i = 0; i < length; i++) {
        if (name.at[i] < ' ' || name.at[i] > '~') return not_recognized(name, err);
        wanted.key[i] = (char)(ascii_is_letter(name.at[i]) ? name.at[i] & ~' ' : name.at[i]);
        hash = hash * 31 + (uint8_t)wanted.key[i];
    }
    _Atomic(const Entry *) *chain = &cache[hash % CACHE_CHAINS];
    *out = find_in_chain(atomic_load(chain), &wanted);
    if (*out) return true;

    Error cause; // Loading replaces it if it knows more.
    not_recognized(name, &cause);
    pthread_mutex_lock(&loading);
    *out = find_in_chain(atomic_load(chain), &wanted);
    if (!*out) *out = load(&wanted, abbreviation, chain, &cause);
    pthread_mutex_unlock(&loading);
    if (!*out) *err = cause;
    return *out != NULL;
}

bool time_zone_find(TextCursor name, const TimeZone **out, Error *err) {
    return find(name, NULL, out, err);
}

bool time_zone_find_any(TextCursor name, const TimeZone **out, Error *err) {
    return find(name, zone_abbreviation_find(name), out, err);
}
