// The values of TYPE_OPAQUE: how they are laid out in a string, and their text.
#pragma once

#include "base/buffer.h"
#include "vector/system_type.h"
#include "vector/text/text_cursor.h"
#include "vector/value.h"
#include "vector/zone/time_zone.h"

// A regclass or one of its kin. It carries its name, so printing it needs no catalog. Input gives
// only the number or only the name, and the cast of expr/cast/reg_cast.h finds the other.
typedef struct Reg {
    uint32_t oid;
    TextCursor name; // If it is empty, the number is printed.
} Reg;

// The name borrows from `*value`.
Reg reg_unpack(const String *value);
MUST_USE bool reg_pack(Reg reg, Arena *arena, String *out, Error *err);

typedef struct TimeTz {
    int64_t microseconds; // Since midnight on the zone's clock.
    int32_t seconds_west;
} TimeTz;

TimeTz timetz_unpack(const String *value);
String timetz_pack(TimeTz time);

typedef struct Inet {
    uint8_t length; // Of the address: 4 or 16.
    uint8_t mask_bits;
    uint8_t address[16];
} Inet;

Inet inet_unpack(const String *value);
MUST_USE bool inet_pack(const Inet *inet, Arena *arena, String *out, Error *err);

// The mask of a single host is left out, unless `always_masks`.
void inet_format(const Inet *inet, bool always_masks, Buffer *out);

// A void is the empty string.

void opaque_format(Type type, const String *value, Buffer *out);
MUST_USE bool opaque_parse(Type type, TextCursor text, const TimeZone *zone, Arena *arena,
                           String *out, Error *err);
