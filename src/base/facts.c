#include "base/facts.h"

#include <math.h>

#include "base/clock.h"
#include "base/machine.h"
#include "base/size.h"

static void add(Facts *facts, Fact fact) {
    Error ignored;
    if (!ARRAY_PUSH(facts->arena, &facts->list, fact, &ignored)) facts->failed = true;
}

void facts_add(Facts *facts, const char *name, FactUnit unit, double number) {
    add(facts, (Fact){.name = name, .unit = unit, .number = number});
}

void facts_add_count(Facts *facts, const char *name, uint64_t count) {
    facts_add(facts, name, FACT_COUNT, (double)count);
}

void facts_add_count_if_any(Facts *facts, const char *name, uint64_t count) {
    if (count > 0) facts_add_count(facts, name, count);
}

void facts_add_bytes(Facts *facts, const char *name, uint64_t bytes) {
    facts_add(facts, name, FACT_BYTES, (double)bytes);
}

void facts_add_text(Facts *facts, const char *name, const char *text) {
    add(facts, (Fact){.name = name, .unit = FACT_TEXT, .text = text});
}

void facts_add_buffer(Facts *facts, const char *name, Buffer *text) {
    Error ignored;
    const char *whole = buffer_text(text, &ignored);
    if (whole)
        facts_add_text(facts, name, whole);
    else
        facts->failed = true;
}

void facts_add_all(Facts *facts, const Facts *others) {
    for (uint32_t i = 0; i < others->list.count; i++)
        add(facts, others->list.items[i]);
}

void facts_add_table_size(Facts *facts, size_t bytes) {
    size_t l2_bytes = machine()->l2_bytes, l3_bytes = machine()->l3_bytes;
    const char *beyond_l2 = bytes <= l3_bytes ? "L3" : "DRAM";
    facts_add_bytes(facts, FACT_TABLE_SIZE, bytes);
    facts_add_text(facts, "Fits in", bytes <= l2_bytes ? "L2" : beyond_l2);
    facts_add(facts, "Times L2", FACT_RATIO, (double)bytes / (double)l2_bytes);
    facts_add(facts, "Times L3", FACT_RATIO, (double)bytes / (double)l3_bytes);
}

bool facts_check(const Facts *facts, Error *err) {
    return buffer_check(&(Buffer){.arena = facts->arena, .failed = facts->failed}, err);
}

const Fact *facts_find(const Facts *facts, const char *name) {
    for (uint32_t i = 0; i < facts->list.count; i++)
        if (strcmp(facts->list.items[i].name, name) == 0) return &facts->list.items[i];
    return NULL;
}

void format_decimal(double number, int decimals, Buffer *out) {
    double scale = pow(10, decimals), scaled = round(number * scale);
    buffer_format(out, "%.0f", floor(scaled / scale));
    if (decimals > 0) buffer_format(out, ".%0*.0f", decimals, fmod(scaled, scale));
}

void fact_format(const Fact *fact, Buffer *out) {
    switch (fact->unit) {
    case FACT_TEXT: buffer_append_text(out, fact->text); break;
    case FACT_SWITCH: buffer_append_text(out, fact->number != 0 ? "on" : "off"); break;
    case FACT_COUNT: format_decimal(fact->number, 0, out); break;
    case FACT_BYTES: buffer_append_text(out, size_text((size_t)fact->number).text); break;
    case FACT_RATIO: format_decimal(fact->number, 2, out); break;
    case FACT_NANOSECONDS:
        format_decimal(fact->number / NS_PER_MS, 3, out);
        buffer_append_text(out, " ms");
        break;
    case FACT_SHARE:
        format_decimal(fact->number * 100, 1, out);
        buffer_append_char(out, '%');
        break;
    }
}
