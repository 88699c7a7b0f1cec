// A decoder for each place in a type. The kinds of value that inference gives each type have a fast
// path, and the rest, which the `columns` option can bring, go through the type's text format.
#include "text/json/decode.h"

#include "base/transient.h"
#include "vector/json/json.h"
#include "vector/map_keys.h"
#include "vector/packed.h"
#include "vector/text/text_format.h"

enum { MAX_UNWANTED_KEYS = 1024 };

typedef struct MapEntry {
    String key, packed;
} MapEntry;

struct Decoder {
    Type type;
    Members members;  // Of a struct.
    Decoder *element; // Of a list, or a map's value.
    ListBuilder list;
    ARRAY(MapEntry) entries;
};

static Decoder *decoder_create(Decoding *decoding, Type type) {
    Decoder *decoder = arena_alloc(decoding->arena, sizeof *decoder, decoding->scanner.err);
    if (!decoder) return NULL;
    decoder->type = type;
    if (type.id == TYPE_STRUCT)
        return members_init(decoding, type.children, type.child_count, &decoder->members) ? decoder
                                                                                          : NULL;
    if (!type_is_nested(type)) return decoder;

    Type element = type_element(type);
    decoder->list = list_builder_new(element, decoding->arena);
    decoder->element =
        decoder_create(decoding, type.id == TYPE_MAP ? element.children[1].type : element);
    return decoder->element ? decoder : NULL;
}

bool members_init(Decoding *decoding, const Field *fields, uint32_t count, Members *out) {
    Arena *arena = decoding->arena;
    Error *err = decoding->scanner.err;
    *out = (Members){.count = count};
    TRY(out->decoders = (Decoder **)arena_array(arena, count, sizeof *out->decoders, err));
    TRY(out->datums = arena_array(arena, count, sizeof *out->datums, err));
    TRY(out->values = (const void **)arena_array(arena, count, sizeof *out->values, err));
    for (uint32_t i = 0; i < count; i++) {
        TRY(keys_add(&out->keys, cursor_over(fields[i].name), decoding->scanner.encoding, arena,
                     err));
        TRY(out->decoders[i] = decoder_create(decoding, fields[i].type));
    }
    return true;
}

// ---- Scalars

// JSON has no NaN or Infinity, so they become strings, as in to_json.
static bool quote_non_finite(Scanner *scanner, TextCursor *json) {
    Buffer out = buffer_new(scanner->scratch);
    for (const char *at = json->at, *end; at < json->end; at = end) {
        bool is_non_finite = *at == 'N' || *at == 'I' || (*at == '-' && at[1] == 'I');
        end = is_non_finite || *at == '"' ? scan_value(scanner, at, 0) : at + 1;
        TRY(end);
        if (is_non_finite)
            json_quote((TextCursor){at, end}, &out);
        else
            buffer_append_cursor(&out, (TextCursor){at, end});
    }
    *json = (TextCursor){out.data, out.data + out.length};
    return buffer_check(&out, scanner->err);
}

static bool parse_text(const Decoding *decoding, Type type, TextCursor text, Datum *out) {
    const Scanner *scanner = &decoding->scanner;
    TRY(json_check_length(cursor_left(&text), scanner->err));
    if (type.id != TYPE_JSON)
        return text_parse(type, text.at, cursor_left(&text), TEXT_STYLE_IN(decoding->zone),
                          scanner->scratch, out, scanner->err);
    out->string = cursor_string(text);
    return true;
}

static bool convert_time(const Decoding *decoding, TypeId id, TextCursor text, Datum *out) {
    TypeId found = json_time_read(&decoding->options->formats, text, &out->i64);
    bool is_local = found == TYPE_DATE || found == TYPE_TIMESTAMP;
    if (is_local && id == TYPE_DATE)
        out->i32 = (int32_t)floor_divide(out->i64, MICROSECONDS_PER_DAY);
    else if (is_local && id == TYPE_TIMESTAMPTZ)
        out->i64 = time_zone_to_utc(decoding->zone, out->i64);
    else if (found == TYPE_TIMESTAMPTZ && id == TYPE_TIMESTAMP)
        return true; // In UTC, as in DuckDB. A cast would drop the offset.
    else if (found != id && !(is_local && id == TYPE_TIMESTAMP))
        return parse_text(decoding, type_of(id), text, out);
    return true;
}

static const char *decode_string(Decoding *decoding, Type type, const char *at, Datum *out) {
    TextCursor text;
    const char *end = scan_text(&decoding->scanner, at, &text);
    if (!end) return NULL;
    bool is_time = type.id >= TYPE_DATE && type.id <= TYPE_TIMESTAMPTZ;
    bool is_read = is_time ? convert_time(decoding, type.id, text, out)
                           : parse_text(decoding, type, text, out);
    return is_read ? end : NULL;
}

// Reads the value's own JSON text as the type.
static const char *decode_as_written(Decoding *decoding, Type type, const char *at, Datum *out) {
    Scanner *scanner = &decoding->scanner;
    scanner->has_met_non_finite = false;
    TextCursor text = {at, scan_value(scanner, at, 0)};
    const char *end = text.end;
    if (!end) return NULL;
    if (type_is_json(type) && scanner->has_met_non_finite && !quote_non_finite(scanner, &text))
        return NULL;
    if (!scanner_widen(scanner, &text)) return NULL;

    bool is_read;
    if (type_is_nested(type))
        is_read = FAIL(scanner->err, SQLSTATE_INVALID_TEXT_REPRESENTATION,
                       "expected a JSON %s, but found %.*s",
                       type.id == TYPE_LIST ? "array" : "object", QUOTED(text));
    else if (type_is_integer(type) && json_kind(text) == JSON_NUMBER)
        is_read = json_round(text, type, out, scanner->err);
    else
        is_read = parse_text(decoding, type, text, out);
    return is_read ? end : NULL;
}

static inline ALWAYS_INLINE const char *decode_number(Decoding *decoding, const Type *type,
                                                      const char *at, Datum *out) {
    ScannedNumber number;
    const char *end = scan_number(&decoding->scanner, at, &number);
    if (!end) return NULL;
    if (type->id == TYPE_FLOAT64) {
        if (number.is_scientific || number.whole_count + number.fraction_count > PLAIN_MAX_DIGITS)
            return parse_text(decoding, *type, (TextCursor){at, end}, out) ? end : NULL;
        out->f64 = plain_to_double((PlainNumber){.digits = number.digits,
                                                 .scale = (uint32_t)number.fraction_count,
                                                 .is_negative = number.is_negative});
        return end;
    }
    if (type->id != TYPE_INT64 || !number_is_integer(&number) || !number_fits_int64(&number))
        return decode_as_written(decoding, *type, at, out);
    out->u64 = number.is_negative ? -number.digits : number.digits;
    return end;
}

// ---- Nested values

static const char *decode_list(Decoding *decoding, Decoder *decoder, const char *at, Datum *out) {
    Scanner *scanner = &decoding->scanner;
    bool more;
    for (at = scan_open(at, ']', &more); at && more; at = scan_next(scanner, at, ']', &more)) {
        Datum datum;
        const void *value;
        at = decode_value(decoding, decoder->element, at, &datum, &value);
        if (at) list_builder_add(&decoder->list, value);
    }
    // Finishing also empties the builder, which a value that is ignored needs too.
    bool is_packed =
        list_builder_finish(&decoder->list, scanner->scratch, &out->string, scanner->err);
    return is_packed ? at : NULL;
}

static const char *decode_struct(Decoding *decoding, Decoder *decoder, const char *at, Datum *out) {
    at = decode_members(decoding, &decoder->members, at);
    return at && packed_struct_make(decoder->type, decoder->members.values,
                                    decoding->scanner.scratch, &out->string, decoding->scanner.err)
               ? at
               : NULL;
}

static const char *decode_entry(Decoding *decoding, Decoder *decoder, const char *at) {
    Scanner *scanner = &decoding->scanner;
    Type pair = type_element(decoder->type);
    TextCursor text;
    Datum key, datum;
    const void *values[2] = {&key};
    at = scan_key(scanner, at, &text);
    if (!at || !parse_text(decoding, pair.children[0].type, text, &key)) return NULL;
    at = decode_value(decoding, decoder->element, at, &datum, &values[1]);
    MapEntry entry = {.key = cursor_string(text)};
    bool is_added =
        at && packed_struct_make(pair, values, scanner->scratch, &entry.packed, scanner->err) &&
        ARRAY_PUSH(decoding->arena, &decoder->entries, entry, scanner->err);
    return is_added ? at : NULL;
}

// A repeated key keeps its first place and takes its last value.
static bool drop_repeated_keys(const Scanner *scanner, Decoder *decoder) {
    MapEntry *entries = decoder->entries.items;
    if (decoder->entries.count < 2) return true;
    unsigned bits = log2_up(decoder->entries.count) + 1;
    uint32_t *slots = arena_array(scanner->scratch, (size_t)1 << bits, sizeof *slots, scanner->err);
    TRY(slots);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < decoder->entries.count; i++) {
        size_t at = string_hash(&entries[i].key, hash_process_seed) >> (64 - bits);
        while (slots[at] && !string_equal(&entries[slots[at] - 1].key, &entries[i].key))
            at = (at + 1) & (((size_t)1 << bits) - 1);
        if (!slots[at]) slots[at] = ++kept;
        entries[slots[at] - 1] = entries[i];
    }
    decoder->entries.count = kept;
    return true;
}

static const char *decode_map(Decoding *decoding, Decoder *decoder, const char *at, Datum *out) {
    Scanner *scanner = &decoding->scanner;
    decoder->entries.count = 0;
    bool more;
    for (at = scan_open(at, '}', &more); at && more; at = scan_next(scanner, at, '}', &more))
        at = decode_entry(decoding, decoder, at);
    if (!at || !drop_repeated_keys(scanner, decoder)) return NULL;

    for (uint32_t i = 0; i < decoder->entries.count; i++)
        list_builder_add(&decoder->list, &decoder->entries.items[i].packed);
    // "1" and "01" are one key if keys are numbers.
    bool has_text_keys = type_element(decoder->type).children[0].type.id == TYPE_TEXT;
    bool is_packed =
        list_builder_finish(&decoder->list, scanner->scratch, &out->string, scanner->err) &&
        (has_text_keys ||
         map_check_keys(decoder->type, &out->string, scanner->scratch, scanner->err));
    return is_packed ? at : NULL;
}

// ---- Any value

static inline ALWAYS_INLINE const char *decode_present(Decoding *decoding, Decoder *decoder,
                                                       const char *at, Datum *out) {
    TypeId id = decoder->type.id;
    if (*at == '"') {
        if (type_is_json(decoder->type)) return decode_as_written(decoding, decoder->type, at, out);
        if (id != TYPE_TEXT) return decode_string(decoding, decoder->type, at, out);
        TextCursor text;
        at = scan_text(&decoding->scanner, at, &text);
        if (!at) return NULL;
        out->string = cursor_string(text);
        bool fits = cursor_left(&text) <= STRING_MAX_BYTES;
        return fits || json_check_length(cursor_left(&text), decoding->scanner.err) ? at : NULL;
    }
    if (*at <= '9') return decode_number(decoding, &decoder->type, at, out);
    if (id == TYPE_BOOL && (*at == 't' || *at == 'f')) {
        out->boolean = *at == 't';
        return out->boolean ? scan_word(&decoding->scanner, at, "true")
                            : scan_word(&decoding->scanner, at, "false");
    }
    if (*at == '[' && id == TYPE_LIST) return decode_list(decoding, decoder, at, out);
    if (*at == '{' && id == TYPE_STRUCT) return decode_struct(decoding, decoder, at, out);
    if (*at == '{' && id == TYPE_MAP) return decode_map(decoding, decoder, at, out);
    return decode_as_written(decoding, decoder->type, at, out);
}

// Notes where the value that does not convert lies, or passes over it.
static NO_INLINE const char *handle_failure(Decoding *decoding, const char *at) {
    Scanner *scanner = &decoding->scanner;
    if (scanner->expected || error_is_transient(scanner->err)) return NULL;
    if (!decoding->options->ignores_errors)
        return scanner->fault_at ? NULL : scan_expected(scanner, at, NULL);
    scanner->fault_at = NULL;
    return scan_value(scanner, at, 0);
}

static inline ALWAYS_INLINE const char *decode(Decoding *decoding, Decoder *decoder, const char *at,
                                               Datum *datum, const void **value) {
    *value = NULL;
    if (*at == 'n') return scan_word(&decoding->scanner, at, "null");
    const char *end = decode_present(decoding, decoder, at, datum);
    if (UNLIKELY(!end)) return handle_failure(decoding, at);
    *value = datum;
    return end;
}

const char *decode_value(Decoding *decoding, Decoder *decoder, const char *at, Datum *datum,
                         const void **value) {
    return decode(decoding, decoder, at, datum, value);
}

const char *decode_members(Decoding *decoding, Members *members, const char *at) {
    Scanner *scanner = &decoding->scanner;
    memset((void *)members->values, 0, members->count * sizeof *members->values);
    uint32_t key = NO_KEY;
    bool more;
    for (at = scan_open(at, '}', &more); at && more; at = scan_next(scanner, at, '}', &more)) {
        TextCursor text = {0};
        at = keys_scan(&members->keys, scanner, at, &key, &text);
        if (!at) return NULL;
        if (key < members->count) {
            at = decode(decoding, members->decoders[key], at, &members->datums[key],
                        &members->values[key]);
            continue;
        }
        bool has_room = members->keys.list.count < members->count + MAX_UNWANTED_KEYS;
        if (key == NO_KEY && has_room &&
            !keys_add(&members->keys, text, scanner->encoding, decoding->arena, scanner->err))
            return NULL;
        at = scan_value(scanner, at, 0);
    }
    return at;
}
