// The syntax of single values in the configuration. Flags share some of it.
// A message says what was expected and what was found; the caller says where.
#pragma once

#include "base/error.h"

typedef struct BindAddress {
    char host[48]; // An IPv4 or IPv6 address, or "localhost".
    uint16_t port; // 0 for any free one.
    bool is_loopback;
} BindAddress;

// A size such as 256m, or a percentage of the machine's memory.
MUST_USE bool config_parse_memory(const char *text, size_t *bytes, Error *err);

// A size above zero.
MUST_USE bool config_parse_size(const char *text, size_t *bytes, Error *err);

MUST_USE bool config_parse_count(const char *text, uint32_t min, uint32_t max, uint32_t *out,
                                 Error *err);

// A number, which may have a fraction, and then kbit, mbit, gbit or tbit.
MUST_USE bool config_parse_bandwidth(const char *text, uint64_t *bytes_per_second, Error *err);

// A whole number above zero and then ms, s, m or h.
MUST_USE bool config_parse_interval(const char *text, uint64_t *milliseconds, Error *err);

// An interval, or 0 for "off" or "0".
MUST_USE bool config_parse_limit(const char *text, uint64_t *milliseconds, Error *err);

MUST_USE bool config_parse_bool(const char *text, bool *out, Error *err);
MUST_USE bool config_parse_address(const char *text, BindAddress *out, Error *err);
