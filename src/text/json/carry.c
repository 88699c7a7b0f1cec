#include "text/json/carry.h"

#include "table/travel.h"

// These tables are only searched by text, so the encoding that they are given does not matter.
static bool carry_keys(Crate *crate, KeyTable *keys) {
    bool is_reading = crate_is_reading(crate);
    uint32_t count = keys->list.count;
    TRY(CRATE_NUMBER(crate, count));
    for (uint32_t i = 0; i < count; i++) {
        const char *text = is_reading ? NULL : keys->list.items[i].text;
        size_t length = is_reading ? 0 : keys->list.items[i].length;
        TRY(crate_bytes(crate, &text, &length));
        if (!is_reading) continue;
        TextCursor key = {text, text + length};
        TRY(keys_add(keys, key, ENCODING_UTF8, crate->arena, crate->err));
    }
    return true;
}

bool json_carry_table(Crate *crate, JsonTable *table) {
    ALL_FIELDS(JsonTable, table->options, table->zone, table->has_records, table->columns,
               table->column_count, table->keys);
    TRY(crate_bool(crate, &table->has_records) && CRATE_NUMBER(crate, table->column_count));
    TRY(CRATE_ITEMS(crate, table->columns, table->column_count, crate_column_item));
    TRY(carry_keys(crate, &table->keys));
    return CRATE_CHECK(crate, !table->has_records || table->keys.list.count == table->column_count,
                       "the count of keys");
}

static bool carry_part(Crate *crate, void *item) {
    JsonPart *part = item;
    ALL_FIELDS(JsonPart, part->offset, part->bytes, part->record_count, part->has_bad_records);
    return CRATE_BELOW(crate, part->offset, INT64_MAX) &&
           CRATE_BELOW(crate, part->bytes, INT64_MAX) && CRATE_NUMBER(crate, part->record_count) &&
           crate_bool(crate, &part->has_bad_records);
}

bool json_carry_survey(Crate *crate, const JsonSurvey **given, PartRange *parts) {
    JsonSurvey survey = {0};
    if (!crate_is_reading(crate)) {
        survey = **given;
        survey.parts.items += parts->first;
    }
    survey.parts.count = parts->count;
    TRY(CRATE_UP_TO(crate, survey.layout, LAYOUT_ARRAY) && crate_bool(crate, &survey.is_stream));
    TRY(CRATE_UP_TO(crate, survey.encoding, ENCODING_LATIN1));
    TRY(carry_keys(crate, &survey.shape.keys));
    TRY(CRATE_ITEMS(crate, survey.parts.items, parts->count, carry_part));
    if (!crate_is_reading(crate)) return true;

    parts->first = 0;
    for (uint32_t i = 0; i < parts->count; i++)
        survey.record_count += survey.parts.items[i].record_count;
    return (*given = arena_copy(crate->arena, &survey, sizeof survey, crate->err)) != NULL;
}
