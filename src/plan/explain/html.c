// EXPLAIN as one web page, which has no script and fetches nothing.
#include <math.h>

#include "base/machine.h"
#include "plan/explain/html_style.h"
#include "plan/explain/measures.h"
#include "plan/explain/outline.h"

typedef struct Page {
    const Outline *outline;
    Buffer *out;
    size_t most_bytes; // The highest peak of any node.
} Page;

// ---- Values

// Control characters become their symbols, so that the page is also safe to print in a terminal.
static void write_text(const char *text, Buffer *out) {
    enum { DELETE = 0x7F, FIRST_SYMBOL = 0x2400, C1_LEAD = 0xC2, C1_END = 0xA0 };
    for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
        if (strchr("<>&\"'", *at)) {
            buffer_format(out, "&#%d;", *at);
        } else if (*at == '\r' && at[1] == '\n') {
            continue;
        } else if (*at < ' ' && *at != '\n' && *at != '\t') {
            buffer_format(out, "&#%d;", FIRST_SYMBOL + *at);
        } else if (*at == DELETE || (*at == C1_LEAD && at[1] > DELETE && at[1] < C1_END)) {
            buffer_append_text(out, "&#xFFFD;");
            at += *at == C1_LEAD;
        } else {
            buffer_append_char(out, (char)*at);
        }
    }
}

static void write_count(double count, Buffer *out) {
    if (count >= 1000 && count < 1e18) {
        write_count(floor(round(count) / 1000), out);
        buffer_format(out, ",%03.0f", fmod(round(count), 1000));
    } else {
        buffer_format(out, "%.*g", count < 1000 ? 4 : 2, round(count));
    }
}

// To three digits or so.
static void write_time(double nanoseconds, Buffer *out) {
    bool in_seconds = nanoseconds >= 1e9;
    double amount = nanoseconds / (in_seconds ? 1e9 : 1e6);
    format_decimal(amount, (amount < 10) + (amount < 100), out);
    buffer_append_text(out, in_seconds ? " s" : " ms");
}

static void write_value(const Fact *fact, Buffer *out) {
    switch (fact->unit) {
    case FACT_TEXT: write_text(fact->text, out); break;
    case FACT_COUNT: write_count(fact->number, out); break;
    case FACT_NANOSECONDS: write_time(fact->number, out); break;
    default: fact_format(fact, out); break;
    }
}

static void write_fact(const Fact *fact, Buffer *out) {
    buffer_format(out, "<div><dt>%s</dt><dd>", fact->name);
    write_value(fact, out);
    buffer_append_text(out, "</dd></div>\n");
}

static void write_percent(double share, Buffer *out) {
    fact_format(&(Fact){.unit = FACT_SHARE, .number = share}, out);
}

// ---- One node

// On a logarithmic scale, from 1 KiB to 4 GiB.
static double scale_position(double bytes) {
    enum { LOWEST_BITS = 10, HIGHEST_BITS = 32 };
    return fmin(fmax((log2(bytes) - LOWEST_BITS) / (HIGHEST_BITS - LOWEST_BITS), 0), 1);
}

static void write_cache_scale(const Fact *size, Buffer *out) {
    buffer_append_text(out, "<div class=\"caches\" style=\"--l2:");
    write_percent(scale_position((double)machine()->l2_bytes), out);
    buffer_append_text(out, ";--l3:");
    write_percent(scale_position((double)machine()->l3_bytes), out);
    buffer_append_text(out, ";--at:");
    write_percent(scale_position(size->number), out);
    buffer_append_text(out, "\"><span>L2</span><span>L3</span><span>DRAM</span><b>table of ");
    write_value(size, out);
    buffer_append_text(out, "</b></div>\n");
}

static void write_properties(Properties properties, Buffer *out) {
    for (uint32_t i = 0; i < properties.count; i++) {
        const Property *property = &properties.items[i];
        if (property->form == PROPERTY_NEXT_ITEM)
            buffer_append_text(out, ", ");
        else
            buffer_format(out, "%s<p>%s <code>", i > 0 ? "</code></p>\n" : "", property->name);
        write_text(property->value.data, out);
    }
    if (properties.count > 0) buffer_append_text(out, "</code></p>\n");
}

static void write_node_facts(const OutlineNode *node, Buffer *out) {
    const Usage *usage = &node->actual->usage;
    buffer_append_text(out, "<dl class=\"chips\">");
    for (uint32_t i = 0; i < node->facts.list.count; i++)
        write_fact(&node->facts.list.items[i], out);
    if (usage->page_faults > 0)
        write_fact(&(Fact){"Page faults", FACT_COUNT, (double)usage->page_faults}, out);
    if (usage->system_ns > 0)
        write_fact(&(Fact){"Sampled system time", FACT_NANOSECONDS, (double)usage->system_ns}, out);
    buffer_append_text(out, "</dl>\n");
    const Fact *size = facts_find(&node->facts, FACT_TABLE_SIZE);
    if (size) write_cache_scale(size, out);
}

static void write_bar(const char *kind, Fact amount, double whole, Buffer *out) {
    double share = whole > 0 ? amount.number / whole : 0;
    buffer_format(out, "<div class=\"figure %s\">", kind);
    write_value(&amount, out);
    buffer_append_text(out, "<div class=\"bar\"><i style=\"width:");
    write_percent(share, out);
    buffer_append_text(out, "\"></i></div>");
    if (amount.unit == FACT_NANOSECONDS) buffer_format(out, "<small>%.0f%%</small>", share * 100);
    buffer_append_text(out, "</div>\n");
}

static void write_figures(const Page *page, const OutlineNode *node) {
    const NodeProfile *actual = node->actual;
    Buffer *out = page->out;
    buffer_append_text(out, "<div class=\"figure\">");
    if (actual) write_count((double)actual->rows, out);
    if (node->plan) {
        buffer_append_text(out, "<small>estimated ");
        write_count(node->estimated_rows, out);
        buffer_append_text(out, "</small>");
    }
    buffer_append_text(out, "</div>\n");
    if (!actual) return;
    write_bar("time", (Fact){.unit = FACT_NANOSECONDS, .number = (double)actual->usage.busy_ns},
              (double)page->outline->root.total_ns, out);
    write_bar("memory", (Fact){.unit = FACT_BYTES, .number = (double)actual->peak_bytes},
              (double)page->most_bytes, out);
}

static void write_node(const Page *page, const OutlineNode *node) {
    Buffer *out = page->out;
    bool is_hot = node->actual && node->actual->usage.busy_ns > page->outline->root.total_ns / 3;
    buffer_format(out, "<li><div class=\"node%s\"><div class=\"about\"><h3>", is_hot ? " hot" : "");
    if (node->role) buffer_format(out, "<span>%s</span> ", node->role);
    write_text(node->title, out);
    buffer_append_text(out, "</h3>\n");
    write_properties(node->properties, out);
    if (node->actual) write_node_facts(node, out);
    buffer_append_text(out, "</div>\n");
    write_figures(page, node);
    buffer_append_text(out, "</div>\n");

    if (node->input_count > 0) buffer_append_text(out, "<ul>");
    for (uint32_t i = 0; i < node->input_count; i++)
        write_node(page, &node->inputs[i]);
    buffer_append_text(out, node->input_count > 0 ? "</ul></li>\n" : "</li>\n");
}

// ---- The page

static size_t highest_peak(const OutlineNode *node) {
    size_t bytes = node->actual ? node->actual->peak_bytes : 0;
    for (uint32_t i = 0; i < node->input_count; i++) {
        size_t below = highest_peak(&node->inputs[i]);
        bytes = MAX(bytes, below);
    }
    return bytes;
}

static void write_summary(const Facts *totals, Buffer *out) {
    static const char *const headlines[] = {"Execution time", "CPU time",    FACT_MEMORY_STALLS,
                                            "Serial share",   "Peak memory", "Page faults"};
    buffer_append_text(out, "<dl class=\"tiles\">\n");
    for (size_t i = 0; i < COUNT_OF(headlines); i++) {
        const Fact *fact = facts_find(totals, headlines[i]);
        if (fact) write_fact(fact, out);
    }
    buffer_append_text(out, "</dl>\n<p class=\"verdict\">");
    write_value(facts_find(totals, FACT_VERDICT), out);
    buffer_append_text(out, ".</p>\n");
}

static void write_totals(const Facts *totals, Buffer *out) {
    buffer_append_text(out, "<h2>The whole query</h2>\n<dl class=\"totals\">\n");
    for (uint32_t i = 0; i < totals->list.count; i++)
        if (totals->list.items[i].unit != FACT_TEXT) write_fact(&totals->list.items[i], out);
    buffer_append_text(out, "</dl>\n<footer><p>Hardware counters: ");
    write_value(facts_find(totals, FACT_COUNTERS), out);
    buffer_append_text(
        out, ".</p>\n<p>Rows flow upwards. An operator's time is its own, summed over the workers. "
             "Most kernels sample system time every few milliseconds, so small amounts are "
             "coarse.</p></footer>\n");
}

void outline_write_html(const Outline *outline, Buffer *out) {
    const ExplainRequest *request = outline->request;
    const char *title = request->profile ? "Query profile" : "Query plan";
    buffer_format(out,
                  "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" "
                  "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
                  "<title>%s</title>\n<style>\n%s</style>\n</head>\n<body>\n"
                  "<h1>%s <span>tarn " TARN_VERSION "</span></h1>\n",
                  title, html_style, title);
    if (request->sql) {
        buffer_append_text(out, "<pre>");
        write_text(request->sql, out);
        buffer_append_text(out, "</pre>\n");
    }
    if (request->profile) write_summary(&outline->totals, out);

    buffer_append_text(out, "<section class=\"plan\">\n<header><b>Operator</b><b>Rows</b>");
    if (request->profile) buffer_append_text(out, "<b>Time</b><b>Peak memory</b>");
    buffer_append_text(out, "</header>\n<ul>");
    write_node(&(Page){outline, out, highest_peak(&outline->root)}, &outline->root);
    buffer_append_text(out, "</ul>\n</section>\n");

    if (request->profile) write_totals(&outline->totals, out);
    buffer_append_text(out, "</body>\n</html>");
}
