// Numbers with their most significant byte first, as network protocols have them. None is aligned.
#pragma once

#include "base/buffer.h"

static inline uint16_t load_be16(const void *bytes) {
    uint16_t value;
    memcpy(&value, bytes, sizeof value);
    return __builtin_bswap16(value);
}

static inline uint32_t load_be32(const void *bytes) {
    return __builtin_bswap32(load_u32(bytes));
}

static inline uint64_t load_be64(const void *bytes) {
    return __builtin_bswap64(load_u64(bytes));
}

static inline UInt128 load_be128(const void *bytes) {
    return (UInt128)load_be64(bytes) << 64 | load_be64((const char *)bytes + sizeof(uint64_t));
}

// These give the end of what they wrote.
static inline char *store_be16(char *out, uint16_t value) {
    value = __builtin_bswap16(value);
    memcpy(out, &value, sizeof value);
    return out + sizeof value;
}

static inline char *store_be32(char *out, uint32_t value) {
    value = __builtin_bswap32(value);
    memcpy(out, &value, sizeof value);
    return out + sizeof value;
}

static inline char *store_be64(char *out, uint64_t value) {
    value = __builtin_bswap64(value);
    memcpy(out, &value, sizeof value);
    return out + sizeof value;
}

static inline char *store_be128(char *out, UInt128 value) {
    return store_be64(store_be64(out, (uint64_t)(value >> 64)), (uint64_t)value);
}

static inline void buffer_append_be16(Buffer *buffer, uint16_t value) {
    value = __builtin_bswap16(value);
    buffer_append(buffer, &value, sizeof value);
}

static inline void buffer_append_be32(Buffer *buffer, uint32_t value) {
    value = __builtin_bswap32(value);
    buffer_append(buffer, &value, sizeof value);
}
