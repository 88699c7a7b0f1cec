#include "vector/opaque.h"

#include <arpa/inet.h>

#include "vector/text/datetime_text.h"
#include "vector/text/number_text.h"
#include "vector/text/text_format.h"
#include "vector/time/calendar.h"

// Numbers are big-endian and never negative, so that their bytes order as they do.
static void store_number(char *out, uint64_t number, size_t bytes) {
    for (size_t i = bytes; i-- > 0; number >>= 8)
        out[i] = (char)number;
}

static uint64_t load_number(const char *in, size_t bytes) {
    uint64_t number = 0;
    for (size_t i = 0; i < bytes; i++)
        number = number << 8 | (uint8_t)in[i];
    return number;
}

// ---- regclass and its kin: the OID, then the name

Reg reg_unpack(const String *value) {
    const char *bytes = string_text(value);
    if (value->length < sizeof(uint32_t)) return (Reg){0, {bytes, bytes}};
    return (Reg){(uint32_t)load_number(bytes, sizeof(uint32_t)),
                 {bytes + sizeof(uint32_t), bytes + value->length}};
}

bool reg_pack(Reg reg, Arena *arena, String *out, Error *err) {
    size_t name_length = cursor_left(&reg.name);
    char room[STRING_INLINE_BYTES];
    size_t length = sizeof reg.oid + name_length;
    char *bytes = length <= sizeof room ? room : arena_bytes(arena, length, err);
    TRY(bytes);
    store_number(bytes, reg.oid, sizeof reg.oid);
    if (name_length > 0) memcpy(bytes + sizeof reg.oid, reg.name.at, name_length);
    *out = string_make(bytes, length);
    return true;
}

static void reg_format(Reg reg, Buffer *out) {
    if (!cursor_done(&reg.name))
        buffer_append(out, reg.name.at, cursor_left(&reg.name));
    else if (reg.oid != 0)
        buffer_format(out, "%u", reg.oid);
    else
        buffer_append_char(out, '-');
}

static bool reg_parse(TextCursor text, Arena *arena, String *out, Error *err) {
    if (cursor_done(&text)) return FAIL(err, SQLSTATE_INVALID_NAME, "invalid name syntax");
    TextCursor rest = text;
    cursor_take(&rest, ascii_is_digit);
    Int128 oid = 0;
    if (cursor_done(&rest))
        TRY(integer_parse(system_type(SYSTEM_OID), text, &oid, err));
    else if (!cursor_is_word(text, "-"))
        return reg_pack((Reg){.name = text}, arena, out, err);
    return reg_pack((Reg){.oid = (uint32_t)oid}, arena, out, err);
}

// ---- time with time zone: the time in UTC, then the zone, each moved on by a day

enum { DAY_SECONDS = 24 * 60 * 60 };

TimeTz timetz_unpack(const String *value) {
    const char *bytes = string_text(value);
    int64_t west = (int64_t)load_number(bytes + sizeof(int64_t), sizeof(int32_t));
    int64_t utc = (int64_t)load_number(bytes, sizeof(int64_t));
    return (TimeTz){utc - west * MICROSECONDS_PER_SECOND, (int32_t)(west - DAY_SECONDS)};
}

String timetz_pack(TimeTz time) {
    char bytes[sizeof(int64_t) + sizeof(int32_t)];
    static_assert(sizeof bytes <= STRING_INLINE_BYTES, "the string must not borrow the bytes");
    int64_t west = (int64_t)time.seconds_west + DAY_SECONDS;
    int64_t utc = time.microseconds + west * MICROSECONDS_PER_SECOND;
    store_number(bytes, (uint64_t)utc, sizeof(int64_t));
    store_number(bytes + sizeof(int64_t), (uint64_t)west, sizeof(int32_t));
    return string_make(bytes, sizeof bytes);
}

static void timetz_format(TimeTz time, Buffer *out) {
    char *room = buffer_room(out, TEXT_FIXED_MAX_BYTES);
    if (!room) return;
    char *end = zone_offset_write(time_write(room, time.microseconds),
                                  -time.seconds_west * MICROSECONDS_PER_SECOND);
    out->length += (size_t)(end - room);
}

static bool timetz_parse(TextCursor text, const TimeZone *zone, String *out, Error *err) {
    int64_t time;
    int64_t offset;
    TRY(time_with_offset_parse(text, zone, &time, &offset, err));
    *out = timetz_pack((TimeTz){time, (int32_t)(-offset / MICROSECONDS_PER_SECOND)});
    return true;
}

// ---- inet: the length, the network, the mask's bits, then the whole address

enum { IPV4_BYTES = 4, IPV6_BYTES = 16 };

Inet inet_unpack(const String *value) {
    const uint8_t *bytes = (const uint8_t *)string_text(value);
    Inet inet = {.length = bytes[0], .mask_bits = bytes[1 + bytes[0]]};
    memcpy(inet.address, bytes + 2 + inet.length, inet.length);
    return inet;
}

bool inet_pack(const Inet *inet, Arena *arena, String *out, Error *err) {
    size_t length = 2 + 2 * (size_t)inet->length;
    char *bytes = arena_bytes(arena, length, err);
    TRY(bytes);
    bytes[0] = (char)inet->length;
    for (int i = 0; i < inet->length; i++) {
        int kept_bits = MAX(0, MIN(inet->mask_bits - 8 * i, 8));
        bytes[1 + i] = (char)(inet->address[i] & 0xFF00 >> kept_bits);
    }
    bytes[1 + inet->length] = (char)inet->mask_bits;
    memcpy(bytes + 2 + inet->length, inet->address, inet->length);
    *out = string_make(bytes, length);
    return true;
}

void inet_format(const Inet *inet, bool always_masks, Buffer *out) {
    char text[INET6_ADDRSTRLEN] = "";
    inet_ntop(inet->length == IPV4_BYTES ? AF_INET : AF_INET6, inet->address, text, sizeof text);
    buffer_append_text(out, text);
    if (always_masks || inet->mask_bits < 8 * inet->length)
        buffer_format(out, "/%d", inet->mask_bits);
}

static bool is_not_slash(char character) {
    return character != '/';
}

static bool read_inet(TextCursor text, Inet *out) {
    TextCursor written = cursor_take(&text, is_not_slash);
    char address[INET6_ADDRSTRLEN] = "";
    TRY(cursor_left(&written) < sizeof address);
    memcpy(address, written.at, cursor_left(&written));
    out->length = strchr(address, ':') ? IPV6_BYTES : IPV4_BYTES;
    TRY(inet_pton(out->length == IPV4_BYTES ? AF_INET : AF_INET6, address, out->address) == 1);
    int all_bits = 8 * out->length;
    Int128 bits = all_bits;
    if (cursor_accept(&text, '/')) TRY(cursor_take_number(&text, &bits) > 0);
    out->mask_bits = (uint8_t)bits;
    return bits <= all_bits && cursor_done(&text);
}

// ---- All of them

void opaque_format(Type type, const String *value, Buffer *out) {
    if (type_is_reg(type)) {
        reg_format(reg_unpack(value), out);
    } else if (type.system == SYSTEM_TIMETZ) {
        timetz_format(timetz_unpack(value), out);
    } else if (type.system == SYSTEM_INET) {
        Inet inet = inet_unpack(value);
        inet_format(&inet, false, out);
    }
}

bool opaque_parse(Type type, TextCursor text, const TimeZone *zone, Arena *arena, String *out,
                  Error *err) {
    if (type_is_reg(type)) return reg_parse(text, arena, out, err);
    if (type.system == SYSTEM_TIMETZ) return timetz_parse(text, zone, out, err);
    *out = string_make("", 0);
    if (type.system == SYSTEM_VOID) return true;
    Inet inet = {0};
    if (!read_inet(text, &inet))
        return fail_input_syntax(SQLSTATE_INVALID_TEXT_REPRESENTATION, "inet", text, err);
    return inet_pack(&inet, arena, out, err);
}
