// Reads a zone's file in the TZif format of RFC 8536. From version 2 on, a block with 32-bit times
// is followed by one with 64-bit times, and then by a POSIX specification for all later years.
#include "base/big_endian.h"
#include "vector/zone/rules.h"

enum { HEADER_BYTES = 44, STATE_BYTES = 6 };

// Changes lie within about 10,000 years of 1970. Some files mark the dawn of time with an earlier.
#define CHANGE_MAX_SECONDS (10000LL * 366 * 86400)

typedef struct Block {
    bool has_successor;
    size_t time_bytes, change_count, state_count, label_bytes;
    const uint8_t *times, *change_states, *states, *labels, *end;
} Block;

// A file that counts leap seconds is refused, since timestamps have none.
static bool find_block(const uint8_t *at, const uint8_t *end, size_t time_bytes, Block *block) {
    TRY(end - at >= HEADER_BYTES && memcmp(at, "TZif", 4) == 0);
    size_t flag_bytes = (size_t)load_be32(at + 20) + load_be32(at + 24);
    size_t leap_count = load_be32(at + 28);
    *block = (Block){.has_successor = at[4] != 0,
                     .time_bytes = time_bytes,
                     .change_count = load_be32(at + 32),
                     .state_count = load_be32(at + 36),
                     .label_bytes = load_be32(at + 40),
                     .times = at + HEADER_BYTES};
    TRY(leap_count == 0 && block->change_count <= ZONE_MAX_CHANGES);
    TRY(block->state_count >= 1 && block->state_count <= ZONE_MAX_STATES);
    size_t size = block->change_count * (time_bytes + 1) + block->state_count * STATE_BYTES +
                  block->label_bytes + flag_bytes;
    TRY(size <= (size_t)(end - block->times));
    block->change_states = block->times + block->change_count * time_bytes;
    block->states = block->change_states + block->change_count;
    block->labels = block->states + block->state_count * STATE_BYTES;
    block->end = block->times + size;
    return true;
}

static bool read_states(const Block *block, ZoneRules *rules) {
    for (size_t i = 0; i < block->state_count; i++) {
        const uint8_t *record = block->states + i * STATE_BYTES;
        ZoneState *state = &rules->states[rules->state_count++];
        state->offset = (int32_t)load_be32(record) * MICROSECONDS_PER_SECOND;
        TRY(state->offset > -TIME_ZONE_REACH && state->offset < TIME_ZONE_REACH);
        size_t label_at = record[5];
        TRY(label_at < block->label_bytes);
        const char *label = (const char *)block->labels + label_at;
        size_t room = MIN(block->label_bytes - label_at, ZONE_LABEL_MAX_BYTES);
        for (size_t n = 0; n < room && label[n] != '\0'; n++) {
            TRY(label[n] > ' ' && label[n] <= '~');
            state->label[n] = label[n];
        }
    }
    return true;
}

static bool read_changes(const Block *block, ZoneRules *rules) {
    zone_rules_add_period(rules, TIMESTAMP_MINUS_INFINITY, 0);
    int64_t previous = INT64_MIN;
    for (size_t i = 0; i < block->change_count; i++) {
        const uint8_t *bytes = block->times + i * block->time_bytes;
        int64_t seconds =
            block->time_bytes == 4 ? (int32_t)load_be32(bytes) : (int64_t)load_be64(bytes);
        TRY(seconds >= previous && seconds <= CHANGE_MAX_SECONDS);
        TRY(block->change_states[i] < block->state_count);
        int64_t start = seconds < -CHANGE_MAX_SECONDS ? TIMESTAMP_MINUS_INFINITY
                                                      : seconds * MICROSECONDS_PER_SECOND;
        zone_rules_add_period(rules, start, block->change_states[i]);
        previous = seconds;
    }
    return true;
}

bool zone_rules_from_tzif(const uint8_t *bytes, size_t size, ZoneRules *rules) {
    const uint8_t *end = bytes + size;
    Block block;
    TRY(find_block(bytes, end, 4, &block));
    bool has_footer = block.has_successor;
    if (has_footer) TRY(find_block(block.end, end, 8, &block));
    TRY(read_states(&block, rules) && read_changes(&block, rules));
    if (!has_footer) return true;
    TRY(end - block.end >= 2 && block.end[0] == '\n' && end[-1] == '\n');
    TextCursor footer = {(const char *)block.end + 1, (const char *)end - 1};
    return cursor_done(&footer) || zone_rules_from_posix(footer, rules);
}
