// A fragment is a crate with the means to reach its files, and within it another with the plan.
// Which secrets the first needs is known only once the second is written.
#include "plan/fragment/fragment.h"

#include <strings.h>

#include "catalog/files/table_site.h"
#include "expr/carry.h"
#include "io/carry.h"
#include "plan/fragment/nodes.h"
#include "plan/node.h"
#include "plan/visit.h"

static bool is_portable(void *context, const Expr **expr) {
    UNUSED(context);
    return !expr_local_function(*expr);
}

const char *fragment_obstacle(const PlanNode *node) {
    if (node->kind == PLAN_SCAN && !table_can_travel(node->scan.table))
        return "reads a table that only this process can reach";
    if (!node_visit_exprs(NULL, (PlanNode *)node, is_portable, NULL))
        return "calls a function that needs the connection";
    return NULL;
}

static bool find_late_positions(const ScanPlan *scan, Arena *arena, ColumnList *out, Error *err) {
    ColumnList tested = {0};
    if (scan->threshold.key) TRY(expr_collect_columns(scan->threshold.key, arena, &tested, err));
    for (uint32_t i = 0; i < scan->key_filters.count; i++)
        TRY(ARRAY_PUSH(arena, &tested, scan->key_filters.items[i].column, err));
    for (uint32_t slot = 0; slot < scan->columns.count; slot++)
        if (column_list_has(tested, scan->columns.items[slot]))
            TRY(ARRAY_PUSH(arena, out, scan->positions.items[slot], err));
    return true;
}

bool fragment_split_scan(const PlanNode *node, uint32_t wanted, bool skip_pruning, Arena *arena,
                         TableShares *out, Error *err) {
    const ScanPlan *scan = &node->scan;
    SplitRequest request = {.scan = {.positions = scan->positions.items,
                                     .columns = scan->columns,
                                     .filters = scan->filters,
                                     .skip_pruning = skip_pruning},
                            .wanted = MAX(wanted, 1)};
    return find_late_positions(scan, arena, &request.late_positions, err) &&
           table_split(scan->table, &request, arena, out, err);
}

// ---- The session

static bool carry_setting(Crate *crate, void *item) {
    FragmentSetting *setting = item;
    return crate_text(crate, &setting->name) && crate_text(crate, &setting->text);
}

static bool carry_style(Crate *crate, TextStyle *style) {
    ALL_FIELDS(TextStyle, style->zone, style->dates, style->order, style->intervals,
               style->rounds_floats, style->dropped_float_digits);
    return crate_zone(crate, &style->zone) && CRATE_UP_TO(crate, style->dates, DATES_GERMAN) &&
           CRATE_UP_TO(crate, style->order, FIELDS_YMD) &&
           CRATE_UP_TO(crate, style->intervals, INTERVALS_ISO_8601) &&
           crate_bool(crate, &style->rounds_floats) &&
           CRATE_NUMBER(crate, style->dropped_float_digits);
}

// The user, the database and the search path have become constants in the plan.
static bool carry_session(Crate *crate, Fragment *fragment, ExprSession *session) {
    ALL_FIELDS(ExprSession, session->cancelled, session->deadline_ns, session->style,
               session->transaction_start, session->statement_start, session->fractional_division,
               session->read_setting, session->write_setting, session->settings,
               session->cache_control, session->catalog, session->server_control,
               session->parameters);
    ALL_FIELDS(Fragment, fragment->plan, fragment->hash_seed, fragment->stage, fragment->settings);
    return CRATE_RAW(crate, fragment->hash_seed) && CRATE_NUMBER(crate, fragment->stage) &&
           CRATE_LIST(crate, fragment->settings, carry_setting) &&
           carry_style(crate, &session->style) && CRATE_SIGNED(crate, session->transaction_start) &&
           CRATE_SIGNED(crate, session->statement_start) &&
           crate_bool(crate, &session->fractional_division);
}

// NULL if it was not sent.
static const char *find_setting(const Fragment *fragment, const char *name) {
    for (uint32_t i = 0; i < fragment->settings.count; i++)
        if (strcasecmp(fragment->settings.items[i].name, name) == 0)
            return fragment->settings.items[i].text;
    return NULL;
}

static bool read_setting(const void *fragment, const char *name, const char **out, Error *err) {
    *out = find_setting(fragment, name);
    return *out ||
           FAIL(err, SQLSTATE_UNDEFINED_OBJECT, "setting \"%s\" was not sent with the plan", name);
}

// ---- Writing and reading

static bool write_crates(Fragment fragment, const IoContext *io, Arena *scratch, Buffer *out,
                         Error *err) {
    Buffer inner = buffer_new(scratch);
    UsedSecrets used = {io};
    const char *pruning = find_setting(&fragment, "pruning");
    PlanCrate plan = {crate_begin(&inner, scratch, err), *fragment.plan,
                      .skip_pruning = pruning && strcmp(pruning, "off") == 0};
    plan.crate.secrets = &used;
    ExprSession session = plan.plan.session ? *plan.plan.session : (ExprSession){0};
    TRY(carry_session(&plan.crate, &fragment, &session));
    TRY(crate_plan(&plan) && crate_seal(&plan.crate));

    Crate outer = crate_begin(out, scratch, err);
    return crate_io(&outer, &used, NULL) &&
           crate_bytes(&outer, (const char **)&inner.data, &inner.length) && crate_seal(&outer);
}

bool fragment_write(const Fragment *fragment, const CatalogSession *catalog, Buffer *out,
                    Error *err) {
    Arena scratch;
    arena_init(&scratch, out->arena->account);
    bool was_written = write_crates(*fragment, catalog->io, &scratch, out, err);
    arena_release(&scratch);
    return was_written;
}

// What a plan that has been read points to.
typedef struct Arrival {
    Fragment fragment;
    PlanCrate plan;
    ExprSession session;
    IoContext io;
} Arrival;

bool fragment_read(const void *bytes, size_t length, const CatalogSession *catalog,
                   const ExprSession *session, Arena *arena, Fragment *out, Error *err) {
    Arrival *arrival = arena_alloc(arena, sizeof *arrival, err);
    const TableSite *site;
    TRY(arrival && catalog_table_site(catalog, &arrival->io, arena, &site, err));
    if (catalog->io) arrival->io = *catalog->io;

    Crate outer, *crate = &arrival->plan.crate;
    const char *inner;
    TRY(crate_open(bytes, length, arena, &outer, err) && crate_io(&outer, NULL, &arrival->io));
    TRY(crate_bytes(&outer, &inner, &length) && crate_close(&outer));
    TRY(crate_open(inner, length, arena, crate, err));
    arrival->session = (ExprSession){.cancelled = session->cancelled,
                                     .deadline_ns = session->deadline_ns,
                                     .read_setting = read_setting,
                                     .settings = &arrival->fragment};
    crate->site = site;
    crate->session = arrival->plan.plan.session = &arrival->session;
    arrival->fragment.plan = &arrival->plan.plan;
    TRY(carry_session(crate, &arrival->fragment, &arrival->session));
    TRY(crate_plan(&arrival->plan) && crate_close(crate));
    *out = arrival->fragment;
    return true;
}
