#include "vector/binary/numeric_binary.h"

#include "base/big_endian.h"
#include "vector/number/numeric.h"
#include "vector/text/digits.h"
#include "vector/text/number_text.h"

enum { BASE = 10000, BASE_DIGITS = 4, HEADER_BYTES = 8, MAX_SCALE = 0x3FFF };

enum {
    SIGN_PLUS = 0,
    SIGN_MINUS = 0x4000,
    SIGN_NAN = 0xC000,
    SIGN_INFINITY = 0xD000,
    SIGN_MINUS_INFINITY = 0xF000,
};

// ---- Writing

// Digits of base 10,000, the lowest first. 38 decimal digits may straddle 11 of them.
typedef struct Digits {
    uint16_t items[12];
    int count;
} Digits;

static Digits split_digits(UInt128 magnitude) {
    Digits digits = {0};
    for (; magnitude > UINT64_MAX; magnitude /= BASE)
        digits.items[digits.count++] = (uint16_t)(magnitude % BASE);
    for (uint64_t rest = (uint64_t)magnitude; rest > 0; rest /= BASE)
        digits.items[digits.count++] = (uint16_t)(rest % BASE);
    return digits;
}

// Multiplies by a factor below the base, which would not always fit 128 bits beforehand.
static void scale_digits(Digits *digits, uint32_t factor) {
    uint32_t carry = 0;
    for (int i = 0; i < digits->count; i++) {
        carry += digits->items[i] * factor;
        digits->items[i] = (uint16_t)(carry % BASE);
        carry /= BASE;
    }
    if (carry > 0) digits->items[digits->count++] = (uint16_t)carry;
}

// As in the value's text, which leaves out the optional digits that are zeros.
static unsigned scale_to_show(UInt128 magnitude, Type type) {
    unsigned scale = type.scale;
    for (; scale > type_shown_scale(type) && magnitude % 10 == 0; magnitude /= 10)
        scale--;
    return scale;
}

char *numeric_binary_write(char *out, Int128 value, Type type) {
    static const uint32_t fillers[BASE_DIGITS] = {1, 1000, 100, 10};
    UInt128 magnitude = numeric_magnitude(value);
    Digits digits = split_digits(magnitude);
    // The point must fall between two digits.
    if (type.scale % BASE_DIGITS != 0) scale_digits(&digits, fillers[type.scale % BASE_DIGITS]);
    int weight = digits.count - 1 - (int)divide_up(type.scale, BASE_DIGITS);
    int lowest = 0;
    while (lowest < digits.count && digits.items[lowest] == 0)
        lowest++;

    out = store_be16(out, (uint16_t)(digits.count - lowest));
    out = store_be16(out, (uint16_t)(value == 0 ? 0 : weight));
    out = store_be16(out, value < 0 ? SIGN_MINUS : SIGN_PLUS);
    out = store_be16(out, (uint16_t)scale_to_show(magnitude, type));
    for (int i = digits.count - 1; i >= lowest; i--)
        out = store_be16(out, digits.items[i]);
    return out;
}

// ---- Reading

static bool fail_invalid(const char *part, Error *err) {
    return FAIL(err, SQLSTATE_INVALID_BINARY_REPRESENTATION,
                "invalid %s in external \"numeric\" value", part);
}

// Zeros lie before and after those that were sent.
static unsigned digit_at(const BinaryNumeric *number, int index) {
    bool is_sent = index >= 0 && index < number->count;
    return is_sent ? load_be16(number->digits + (size_t)index * sizeof(uint16_t)) : 0;
}

static const char *special_name(uint16_t sign) {
    switch (sign) {
    case SIGN_NAN: return "NaN";
    case SIGN_INFINITY: return "Infinity";
    case SIGN_MINUS_INFINITY: return "-Infinity";
    default: return NULL;
    }
}

bool numeric_binary_open(TextCursor bytes, BinaryNumeric *out, Error *err) {
    size_t length = cursor_left(&bytes);
    size_t digit_bytes = length < HEADER_BYTES ? 0 : load_be16(bytes.at) * sizeof(uint16_t);
    if (length < HEADER_BYTES + digit_bytes)
        return FAIL(err, SQLSTATE_PROTOCOL_VIOLATION,
                    "insufficient data left in message for type numeric");
    if (length > HEADER_BYTES + digit_bytes) return fail_invalid("length", err);
    *out = (BinaryNumeric){.digits = bytes.at + HEADER_BYTES,
                           .count = load_be16(bytes.at),
                           .weight = (int16_t)load_be16(bytes.at + 2),
                           .sign = load_be16(bytes.at + 4),
                           .scale = load_be16(bytes.at + 6)};
    if (out->sign != SIGN_PLUS && out->sign != SIGN_MINUS && !special_name(out->sign))
        return fail_invalid("sign", err);
    if (out->scale > MAX_SCALE) return fail_invalid("scale", err);
    for (int i = 0; i < out->count; i++)
        if (digit_at(out, i) >= BASE) return fail_invalid("digit", err);
    for (; out->count > 0 && digit_at(out, 0) == 0; out->count--, out->weight--)
        out->digits += sizeof(uint16_t);
    if (out->count == 0) out->weight = -1;
    return true;
}

int numeric_binary_whole_digits(const BinaryNumeric *number) {
    if (number->weight < 0) return 0;
    return number->weight * BASE_DIGITS + (int)digits_count(digit_at(number, 0));
}

// Appends the text that PostgreSQL shows for it.
static void append_text(const BinaryNumeric *number, Buffer *out) {
    if (special_name(number->sign)) {
        buffer_append_text(out, special_name(number->sign));
        return;
    }
    size_t digits = (size_t)numeric_binary_whole_digits(number) + (size_t)number->scale;
    char *at = buffer_room(out, digits + sizeof "-0." + BASE_DIGITS);
    if (!at) return;
    if (number->sign == SIGN_MINUS) *at++ = '-';
    if (number->weight < 0) *at++ = '0';
    for (int i = 0; i <= number->weight; i++)
        at = digits_write(at, digit_at(number, i), i == 0 ? 1 : BASE_DIGITS);
    if (number->scale > 0) *at++ = '.';
    // PostgreSQL cuts off the digits beyond the scale.
    char *end = at + number->scale;
    for (int i = number->weight + 1; at < end; i++)
        at = digits_write(at, digit_at(number, i), BASE_DIGITS);
    out->length = (size_t)(end - out->data);
}

// False if the value is special, long, or to be rounded.
static bool read_short(const BinaryNumeric *number, Type type, Int128 *out) {
    enum { MAX_DIGITS_64 = 4 };
    if (special_name(number->sign) || number->count > MAX_DIGITS_64 || number->scale > type.scale)
        return false;
    uint64_t magnitude = 0;
    for (int i = 0; i < number->count; i++)
        magnitude = magnitude * BASE + digit_at(number, i);
    int scale = (number->count - 1 - number->weight) * BASE_DIGITS;
    for (; scale > number->scale && magnitude > 0; scale--)
        magnitude /= 10;
    Int128 value = number->sign == SIGN_MINUS ? -(Int128)magnitude : (Int128)magnitude;
    *out = value;
    if (scale != type.scale) TRY(numeric_shift(value, type.scale - scale, ROUNDING_TRUNCATE, out));
    return numeric_fits(*out, type.precision);
}

bool numeric_binary_read(const BinaryNumeric *number, Type type, Arena *scratch, Int128 *out,
                         Error *err) {
    if (read_short(number, type, out)) return true;
    if (numeric_binary_whole_digits(number) > type.precision) return numeric_overflow(type, err);
    BinaryNumeric deciding = *number; // One digit beyond the scale settles the rounding.
    deciding.scale = MIN(number->scale, type.scale + 1);
    char room[4 * NUMERIC_MAX_DIGITS];
    Buffer text = {.data = room, .capacity = sizeof room, .arena = scratch};
    append_text(&deciding, &text);
    return buffer_check(&text, err) &&
           numeric_parse(type, (TextCursor){text.data, text.data + text.length}, out, err);
}
