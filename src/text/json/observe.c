// Checks a record's syntax and adds its values to a shape, in one pass that builds no tree.
#include <float.h>

#include "text/json/shape.h"

#include "base/transient.h"

typedef struct Observer {
    const ShapeBuilder *builder;
    Scanner *scanner;
} Observer;

static const char *observe_container(const Observer *observer, Shape *shape, const char *at,
                                     uint32_t depth);

static size_t count_significant_digits(const char *at, const char *end) {
    at += strspn(at, "-0.");
    while (end > at && (end[-1] == '0' || end[-1] == '.'))
        end--;
    return at < end ? (size_t)(end - at) - (memchr(at, '.', (size_t)(end - at)) != NULL) : 0;
}

static inline ALWAYS_INLINE Seen classify_number(const ScannedNumber *number, const char *at,
                                                 const char *end) {
    if (number->is_scientific) return SEEN_SCIENTIFIC;
    if (number->fraction_count > 0) {
        bool is_long = number->whole_count + number->fraction_count > DBL_DECIMAL_DIG &&
                       count_significant_digits(at, end) > DBL_DECIMAL_DIG;
        return is_long ? SEEN_LONG_FRACTION : SEEN_FRACTION;
    }
    if (number->whole_count <= DBL_DIG) return SEEN_INTEGER;
    if (!number_fits_int64(number)) return SEEN_HUGE_INTEGER;
    return number->digits <= (uint64_t)1 << DBL_MANT_DIG ? SEEN_INTEGER : SEEN_LONG_INTEGER;
}

static inline ALWAYS_INLINE const char *observe_number(Scanner *scanner, Shape *shape,
                                                       const char *at) {
    ScannedNumber number;
    const char *end = scan_number(scanner, at, &number);
    if (!end) return NULL;
    shape->seen |= classify_number(&number, at, end);
    shape->whole_digits = MAX(shape->whole_digits, number.whole_count);
    shape->fraction_digits = MAX(shape->fraction_digits, number.fraction_count);
    return end;
}

static bool names_non_finite(TextCursor text) {
    cursor_accept(&text, '-');
    return cursor_is_word(text, "nan") || cursor_is_word(text, "infinity");
}

// For a shape that has had no ordinary text so far.
static const char *observe_time(const Observer *observer, Shape *shape, const char *at) {
    bool has_escapes;
    const char *end = scan_string(observer->scanner, at, &has_escapes);
    if (!end) return NULL;
    TextCursor text = {at + 1, end - 1};
    if ((has_escapes || observer->scanner->encoding > ENCODING_UTF8) &&
        !scanner_unescape(observer->scanner, &text)) {
        // Half a surrogate pair is an error only for a query that reads it.
        if (error_is_transient(observer->scanner->err)) return NULL;
        observer->scanner->fault_at = NULL;
        text.end = text.at;
    }
    int64_t ignored;
    switch (json_time_read(&observer->builder->options->formats, text, &ignored)) {
    case TYPE_DATE: shape->seen |= SEEN_DATE; break;
    case TYPE_TIME: shape->seen |= SEEN_TIME; break;
    case TYPE_TIMESTAMP: shape->seen |= SEEN_TIMESTAMP; break;
    case TYPE_TIMESTAMPTZ: shape->seen |= SEEN_TIMESTAMPTZ; break;
    default: shape->seen |= names_non_finite(text) ? SEEN_NON_FINITE : SEEN_TEXT; break;
    }
    return end;
}

static inline ALWAYS_INLINE const char *observe(const Observer *observer, Shape *shape,
                                                const char *at, uint32_t depth) {
    Scanner *scanner = observer->scanner;
    bool has_escapes;
    switch (*at) {
    case '"':
        return shape->seen & SEEN_TEXT ? scan_string(scanner, at, &has_escapes)
                                       : observe_time(observer, shape, at);
    case '[':
    case '{': return observe_container(observer, shape, at, depth);
    case 't': shape->seen |= SEEN_BOOLEAN; return scan_word(scanner, at, "true");
    case 'f': shape->seen |= SEEN_BOOLEAN; return scan_word(scanner, at, "false");
    case 'n': return scan_word(scanner, at, "null");
    default: return observe_number(scanner, shape, at);
    }
}

static const char *observe_array(const Observer *observer, Shape *shape, const char *at,
                                 uint32_t depth) {
    shape->seen |= SEEN_ARRAY;
    if (!shape->element && !shape_require(observer->builder, &shape->element)) return NULL;
    bool more;
    for (at = scan_open(at, ']', &more); at && more;
         at = scan_next(observer->scanner, at, ']', &more))
        at = observe(observer, shape->element, at, depth + 1);
    return at;
}

static const char *observe_object(const Observer *observer, Shape *shape, const char *at,
                                  uint32_t depth) {
    Scanner *scanner = observer->scanner;
    shape->seen |= SEEN_OBJECT;
    shape->object_count++;
    uint32_t key = NO_KEY;
    bool more;
    for (at = scan_open(at, '}', &more); at && more; at = scan_next(scanner, at, '}', &more)) {
        TextCursor text = {0};
        at = keys_scan(&shape->keys, scanner, at, &key, &text);
        if (!at) return NULL;
        Shape *member = key != NO_KEY
                            ? shape->members.items[key]
                            : shape_add_member(observer->builder, shape, text, scanner->encoding);
        if (!member) return NULL;
        shape->member_count++;
        at = observe(observer, member, at, depth + 1);
    }
    return at;
}

static const char *observe_container(const Observer *observer, Shape *shape, const char *at,
                                     uint32_t depth) {
    if (UNLIKELY(depth >= SHAPE_MAX_DEPTH)) {
        shape->seen |= SEEN_TOO_DEEP;
        return scan_value(observer->scanner, at, depth);
    }
    return *at == '[' ? observe_array(observer, shape, at, depth)
                      : observe_object(observer, shape, at, depth);
}

const char *shape_observe(const ShapeBuilder *builder, Scanner *scanner, Shape *shape,
                          const char *at) {
    return observe(&(Observer){builder, scanner}, shape, at, 0);
}
