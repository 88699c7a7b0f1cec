// The names of time zones, with how their clocks are set now.
#include <ctype.h>

#include "base/transient.h"
#include "catalog/pg/tables.h"
#include "io/paths.h"
#include "vector/zone/abbreviations.h"
#include "vector/zone/database.h"

#define HALF_YEAR_MICROSECONDS (182 * 86400000000LL)

enum { MAX_ZONE_FOLDER_DEPTH = 3 };

static Value offset_cell(int64_t microseconds) {
    return (Value){.type = type_of(TYPE_INTERVAL), .as.interval = {.microseconds = microseconds}};
}

static bool find_zone(const char *name, const TimeZone **out, Error *err) {
    return time_zone_find(cursor_over(name), out, err);
}

// The rules keep no flag, so it is summer time if the clocks are behind this both before and after.
static bool is_summer_time(const TimeZone *zone, int64_t now) {
    int64_t offset = time_zone_state(zone, now)->offset;
    bool was_behind = false, will_be_behind = false;
    for (int64_t span = HALF_YEAR_MICROSECONDS / 2; span <= 2 * HALF_YEAR_MICROSECONDS;
         span += HALF_YEAR_MICROSECONDS / 2) {
        was_behind |= time_zone_state(zone, now - span)->offset < offset;
        will_be_behind |= time_zone_state(zone, now + span)->offset < offset;
    }
    return was_behind && will_be_behind;
}

// A zone that has been read stays in memory, so none is read for its name alone.
static bool add_zone(const Walk *walk, const char *name) {
    SystemRows *rows = walk->rows;
    bool may_pass;
    TRY(system_rows_may_pass(rows, NAMED_CELLS({"name", system_text(name)}), &may_pass, walk->err));
    if (!may_pass) return true;
    if (system_rows_need(rows, "abbrev") || system_rows_need(rows, "utc_offset") ||
        system_rows_need(rows, "is_dst")) {
        const TimeZone *zone;
        if (!find_zone(name, &zone, walk->err)) return !error_is_transient(walk->err);
        int64_t now = instant_now();
        const ZoneState *state = time_zone_state(zone, now);
        TRY(SET_CELLS(walk, {"abbrev", system_text(state->label)},
                      {"utc_offset", offset_cell(state->offset)},
                      {"is_dst", value_bool(is_summer_time(zone, now))}));
    }
    return ADD_ROW(walk, {"name", system_text(name)});
}

// Zones and their folders start with a capital, unlike the database's other files.
static bool add_zones_in(const Walk *walk, const char *folder, uint32_t depth) {
    FolderEntries entries;
    TRY(path_list(NULL, folder, walk->scratch, &entries, walk->err));
    for (uint32_t i = 0; i < entries.count; i++) {
        if (!isupper((unsigned char)entries.items[i].name[0])) continue;
        const char *path = path_join(folder, entries.items[i].name, walk->scratch, walk->err);
        PathKind kind;
        TRY(path && path_kind(NULL, path, &kind, walk->err));
        const char *name = path + strlen(zone_database_folder());
        if (kind == PATH_FILE) TRY(add_zone(walk, name + strspn(name, "/")));
        if (kind == PATH_FOLDER && depth < MAX_ZONE_FOLDER_DEPTH)
            TRY(add_zones_in(walk, path, depth + 1));
    }
    return true;
}

static bool add_zones(const Walk *walk) {
    return add_zones_in(walk, zone_database_folder(), 0);
}

static bool abbreviates_summer_time(const char *name) {
    static const char names[] =
        " ACDT ACSST ADT AEDT AESST AKDT ALMST AWSST AZOST BDST BRST BST CADT CDT CEST CETDST "
        "CHADT CLST CLT EASST EAST EDT EEST EETDST EGST FJST FNST IDT KDT KGST LHDT MDT MEST MESZ"
        " METDST MSD MUST NDT NZDT PDT PKST PMDT PYST SADT ULAST UYST UZST WADT WDT WETDST WGST "
        "YEKST ";
    for (const char *found = names; (found = strstr(found, name)); found++)
        if (found[-1] == ' ' && found[strlen(name)] == ' ') return true;
    return false;
}

static bool add_abbreviations(const Walk *walk) {
    const ZoneAbbreviation *known;
    for (size_t i = 0; (known = zone_abbreviation_at(i)); i++) {
        const TimeZone *zone;
        TextCursor name = {known->name, known->name + strlen(known->name)};
        if (!time_zone_find_any(name, &zone, walk->err)) {
            TRY(!error_is_transient(walk->err));
            continue;
        }
        TRY(ADD_ROW(walk, {"abbrev", system_text(known->name)},
                    {"utc_offset", offset_cell(time_zone_state(zone, instant_now())->offset)},
                    {"is_dst", value_bool(abbreviates_summer_time(known->name))}));
    }
    return true;
}

const PgTable pg_time_zone_tables[] = {
    {"pg_timezone_names", 0, "name text, abbrev text, utc_offset interval, is_dst bool",
     .add_rows = add_zones},
    {"pg_timezone_abbrevs", 0, "abbrev text, utc_offset interval, is_dst bool",
     .add_rows = add_abbreviations},
    {0},
};
