#include "engine/config/value.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <strings.h>

#include "base/machine.h"
#include "base/pool.h"
#include "base/size.h"

static bool fail_expecting(const char *expected, const char *text, Error *err) {
    return FAIL(err, SQLSTATE_CONFIG_FILE_ERROR, "expected %s, not \"%s\"", expected, text);
}

// Returns what follows the digits, or NULL if there are none or they exceed 32 bits.
static const char *read_digits(const char *text, uint32_t *number) {
    if (!isdigit((unsigned char)*text)) return NULL;
    for (*number = 0; isdigit((unsigned char)*text); text++) {
        if (__builtin_mul_overflow(*number, 10, number)) return NULL;
        if (__builtin_add_overflow(*number, *text - '0', number)) return NULL;
    }
    return text;
}

bool config_parse_memory(const char *text, size_t *bytes, Error *err) {
    uint32_t percent;
    const char *rest = read_digits(text, &percent);
    if (rest && strcmp(rest, "%") == 0) {
        if (percent < 1 || percent > 100) return fail_expecting("1% to 100%", text, err);
        *bytes = machine()->memory_bytes / 100 * percent;
    } else if (!size_parse(text, bytes)) {
        return fail_expecting("a size such as 512m or 4g, or a percentage", text, err);
    }
    return *bytes >= POOL_BLOCK_BYTES || fail_expecting("a size of at least 2m", text, err);
}

bool config_parse_size(const char *text, size_t *bytes, Error *err) {
    return (size_parse(text, bytes) && *bytes > 0) ||
           fail_expecting("a size above zero, such as 512m or 40g", text, err);
}

bool config_parse_count(const char *text, uint32_t min, uint32_t max, uint32_t *out, Error *err) {
    const char *rest = read_digits(text, out);
    if (rest && !*rest && *out >= min && *out <= max) return true;
    return FAIL(err, SQLSTATE_CONFIG_FILE_ERROR,
                "expected a whole number from %u to %u, not \"%s\"", min, max, text);
}

#define MAX_BYTES_PER_SECOND 1e15

bool config_parse_bandwidth(const char *text, uint64_t *bytes_per_second, Error *err) {
    static const char *const units[] = {"kbit", "mbit", "gbit", "tbit"};
    uint32_t whole = 0;
    const char *rest = read_digits(text, &whole);
    double bits = whole, place = 1;
    if (rest && *rest == '.' && isdigit((unsigned char)rest[1]))
        while (isdigit((unsigned char)*++rest))
            bits += (*rest - '0') * (place /= 10);
    for (size_t i = 0; rest && i < COUNT_OF(units); i++) {
        bits *= 1000;
        *bytes_per_second = (uint64_t)MIN(bits / CHAR_BIT, MAX_BYTES_PER_SECOND);
        if (strcasecmp(rest, units[i]) == 0 && *bytes_per_second > 0) return true;
    }
    return fail_expecting("a rate above zero, such as 500mbit or 12.5gbit", text, err);
}

bool config_parse_interval(const char *text, uint64_t *milliseconds, Error *err) {
    static const struct {
        const char *name;
        uint64_t milliseconds;
    } units[] = {{"ms", 1}, {"s", 1000}, {"m", 60000}, {"h", 3600000}};
    uint32_t amount;
    const char *unit = read_digits(text, &amount);
    for (size_t i = 0; unit && amount > 0 && i < COUNT_OF(units); i++) {
        if (strcmp(unit, units[i].name) != 0) continue;
        *milliseconds = amount * units[i].milliseconds;
        return true;
    }
    return fail_expecting("an interval such as 500ms, 30s, 5m or 1h", text, err);
}

bool config_parse_limit(const char *text, uint64_t *milliseconds, Error *err) {
    *milliseconds = 0;
    return strcasecmp(text, "off") == 0 || strcmp(text, "0") == 0 ||
           config_parse_interval(text, milliseconds, err) ||
           fail_expecting("an interval such as 500ms, 30s, 5m or 1h, or off", text, err);
}

bool config_parse_bool(const char *text, bool *out, Error *err) {
    *out = strcasecmp(text, "true") == 0;
    return *out || strcasecmp(text, "false") == 0 || fail_expecting("true or false", text, err);
}

static bool classify_host(BindAddress *address, bool bracketed) {
    if (bracketed) {
        struct in6_addr ipv6;
        TRY(inet_pton(AF_INET6, address->host, &ipv6) == 1);
        address->is_loopback = IN6_IS_ADDR_LOOPBACK(&ipv6);
    } else if (strcmp(address->host, "localhost") == 0) {
        address->is_loopback = true;
    } else {
        uint8_t ipv4[4];
        TRY(inet_pton(AF_INET, address->host, ipv4) == 1);
        address->is_loopback = ipv4[0] == 127;
    }
    return true;
}

static bool split_address(const char *text, BindAddress *out) {
    const char *colon = strrchr(text, ':');
    TRY(colon && colon > text);
    bool bracketed = text[0] == '[' && colon[-1] == ']';
    const char *host = bracketed ? text + 1 : text;
    size_t length = (size_t)(colon - host) - bracketed;
    TRY(length < sizeof out->host);
    (void)snprintf(out->host, sizeof out->host, "%.*s", (int)length, host);

    uint32_t port;
    const char *rest = read_digits(colon + 1, &port);
    TRY(rest && !*rest && port <= UINT16_MAX);
    out->port = (uint16_t)port;
    return classify_host(out, bracketed);
}

bool config_parse_address(const char *text, BindAddress *out, Error *err) {
    return split_address(text, out) ||
           fail_expecting(
               "an address and port such as 127.0.0.1:5432, localhost:5432 or [::1]:5432", text,
               err);
}
