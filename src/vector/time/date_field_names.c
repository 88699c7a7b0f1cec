#include "vector/time/date_field_names.h"

static const char *const names[FIELD_UNKNOWN][8] = {
    [FIELD_MICROSECOND] = {"microsecond", "microseconds", "us", "usec", "usecs", "usecond",
                           "useconds"},
    [FIELD_MILLISECOND] = {"millisecond", "milliseconds", "ms", "msec", "msecs", "msecond",
                           "mseconds"},
    [FIELD_SECOND] = {"second", "seconds", "s", "sec", "secs"},
    [FIELD_MINUTE] = {"minute", "minutes", "m", "min", "mins"},
    [FIELD_HOUR] = {"hour", "hours", "h", "hr", "hrs"},
    [FIELD_DAY] = {"day", "days", "d"},
    [FIELD_WEEK] = {"week", "weeks", "w"},
    [FIELD_MONTH] = {"month", "months", "mon", "mons"},
    [FIELD_QUARTER] = {"quarter", "quarters", "qtr"},
    [FIELD_YEAR] = {"year", "years", "y", "yr", "yrs"},
    [FIELD_DECADE] = {"decade", "decades", "dec", "decs"},
    [FIELD_CENTURY] = {"century", "centuries", "c", "cent"},
    [FIELD_MILLENNIUM] = {"millennium", "millenniums", "millennia", "mil", "mils"},
    [FIELD_DAY_OF_WEEK] = {"dow", "dayofweek", "weekday"},
    [FIELD_ISO_DAY_OF_WEEK] = {"isodow"},
    [FIELD_DAY_OF_YEAR] = {"doy", "dayofyear"},
    [FIELD_ISO_YEAR] = {"isoyear"},
    [FIELD_JULIAN] = {"julian", "j", "jd"},
    [FIELD_EPOCH] = {"epoch"},
    [FIELD_ZONE] = {"timezone"},
    [FIELD_ZONE_HOUR] = {"timezone_hour", "timezone_h"},
    [FIELD_ZONE_MINUTE] = {"timezone_minute", "timezone_m"},
};

DateField date_field_named(TextCursor word) {
    for (DateField field = 0; field < FIELD_UNKNOWN; field++)
        for (const char *const *name = names[field]; *name; name++)
            if (cursor_is_word(word, *name)) return field;
    return FIELD_UNKNOWN;
}
