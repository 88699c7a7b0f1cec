#include "engine/activity/tables.h"

#include "catalog/inventory/oid.h"
#include "catalog/users/privileges.h"
#include "engine/connection.h"

static bool may_see(const CatalogSession *session, const QueryRecord *query) {
    return session_is_admin(session) || strcmp(session->user, query->user) == 0;
}

static bool is_under_way(const QueryRecord *query) {
    return query->state == QUERY_STATE_WAITING || query->state == QUERY_STATE_RUNNING;
}

static const char *connection_state(const ConnectionRecord *record) {
    if (is_under_way(&record->query)) return "active";
    if (record->status == TRANSACTION_IDLE) return "idle";
    return record->status == TRANSACTION_OPEN ? "idle in transaction"
                                              : "idle in transaction (aborted)";
}

// For these three, zero or empty means NULL.
static Value optional_integer(int64_t value) {
    return value ? system_integer(value) : system_text(NULL);
}

static Value optional_instant(int64_t value) {
    return value ? value_integer(type_of(TYPE_TIMESTAMPTZ), value) : system_text(NULL);
}

static Value optional_text(const char *text) {
    return system_text(*text ? text : NULL);
}

// ---- system.connections

static bool list_connections(void *registry, const CatalogSession *session, Arena *scratch,
                             SystemRows *rows, Error *err) {
    ActivitySnapshot snapshot;
    TRY(activity_snapshot(registry, scratch, &snapshot, err));
    for (uint32_t i = snapshot.connections.count; i-- > 0;) {
        const ConnectionRecord *record = &snapshot.connections.items[i];
        const QueryRecord *query = &record->query;
        if (!may_see(session, query)) continue;
        TRY(SYSTEM_ROW(rows, err, {"pid", system_integer(query->pid)},
                       {"user_name", system_text(query->user)},
                       {"database", system_text(query->database)},
                       {"application_name", system_text(record->application)},
                       {"client_address", optional_text(record->peer.client.host)},
                       {"client_port", optional_integer(record->peer.client.port)},
                       {"connected_at", optional_instant(record->connected_at)},
                       {"state", system_text(connection_state(record))},
                       {"state_changed_at", optional_instant(record->changed_at)},
                       {"transaction_started_at", optional_instant(record->transaction_start)},
                       {"query_count", system_number(record->query_count)},
                       {"memory_bytes", system_number(query->memory_bytes)},
                       {"query", optional_text(query->text)}));
    }
    return true;
}

// ---- system.queries

static bool add_query(const CatalogSession *session, const QueryRecord *query, SystemRows *rows,
                      Error *err) {
    if (!may_see(session, query)) return true;
    Value duration = value_float(type_of(TYPE_FLOAT64), (double)query->elapsed_ns / 1e6);
    return SYSTEM_ROW(
        rows, err, {"id", system_number(query->id)}, {"pid", system_integer(query->pid)},
        {"user_name", system_text(query->user)}, {"database", system_text(query->database)},
        {"state", system_text(query_state_names[query->state])},
        {"started_at", optional_instant(query->started_at)}, {"duration_ms", duration},
        {"row_count", system_number(query->rows)},
        {"memory_bytes", system_number(is_under_way(query) ? query->memory_bytes : 0)},
        {"peak_memory_bytes", system_number(query->peak_bytes)},
        {"spilled_bytes", system_number(query->spilled_bytes)},
        {"sqlstate", optional_text(query->sqlstate)}, {"query", system_text(query->text)});
}

static bool list_queries(void *registry, const CatalogSession *session, Arena *scratch,
                         SystemRows *rows, Error *err) {
    ActivitySnapshot snapshot;
    TRY(activity_snapshot(registry, scratch, &snapshot, err));
    for (uint32_t i = 0; i < snapshot.recent.count; i++)
        TRY(add_query(session, &snapshot.recent.items[i], rows, err));
    for (uint32_t i = snapshot.connections.count; i-- > 0;) {
        const QueryRecord *query = &snapshot.connections.items[i].query;
        if (is_under_way(query)) TRY(add_query(session, query, rows, err));
    }
    return true;
}

// ---- pg_stat_activity

static bool set_wait_event(const char *type, const char *event, SystemRows *rows, Error *err) {
    return system_rows_set(
        rows,
        NAMED_CELLS({"wait_event_type", system_text(type)}, {"wait_event", system_text(event)}),
        err);
}

// Sets what PostgreSQL does not show of another user's connection.
static bool set_private_cells(const ConnectionRecord *record, SystemRows *rows, Error *err) {
    const QueryRecord *query = &record->query;
    if (query->state == QUERY_STATE_WAITING) TRY(set_wait_event("Lock", "Memory", rows, err));
    if (!is_under_way(query)) TRY(set_wait_event("Client", "ClientRead", rows, err));
    const char *type = record->is_background ? "background worker" : "client backend";
    return system_rows_set(rows,
                           NAMED_CELLS({"client_addr", optional_text(record->peer.client.host)},
                                       {"client_port", optional_integer(record->peer.client.port)},
                                       {"backend_start", optional_instant(record->connected_at)},
                                       {"xact_start", optional_instant(record->transaction_start)},
                                       {"query_start", optional_instant(query->started_at)},
                                       {"state_change", optional_instant(record->changed_at)},
                                       {"state", system_text(connection_state(record))},
                                       {"backend_type", system_text(type)}),
                           err);
}

static bool list_stat_activity(void *registry, const CatalogSession *session, Arena *scratch,
                               SystemRows *rows, Error *err) {
    ActivitySnapshot snapshot;
    TRY(activity_snapshot(registry, scratch, &snapshot, err));
    for (uint32_t i = snapshot.connections.count; i-- > 0;) {
        const ConnectionRecord *record = &snapshot.connections.items[i];
        const QueryRecord *query = &record->query;
        const User *user = users_find(session->users, query->user);
        bool is_visible = may_see(session, query);
        if (is_visible) TRY(set_private_cells(record, rows, err));
        TRY(SYSTEM_ROW(
            rows, err, {"datid", system_number(OID_DATABASE)},
            {"datname", system_text(query->database)}, {"pid", system_integer(query->pid)},
            {"usesysid", optional_integer(user ? user_oid(user) : 0)},
            {"usename", system_text(query->user)},
            {"application_name", system_text(record->application)},
            {"query", system_text(is_visible ? query->text : "<insufficient privilege>")}));
    }
    return true;
}

// ---- pg_stat_ssl

static bool list_stat_ssl(void *registry, const CatalogSession *session, Arena *scratch,
                          SystemRows *rows, Error *err) {
    ActivitySnapshot snapshot;
    TRY(activity_snapshot(registry, scratch, &snapshot, err));
    for (uint32_t i = snapshot.connections.count; i-- > 0;) {
        const ConnectionRecord *record = &snapshot.connections.items[i];
        const Peer *peer = &record->peer;
        if (!peer->client.port || !may_see(session, &record->query)) continue;
        TRY(SYSTEM_ROW(rows, err, {"pid", system_integer(record->query.pid)},
                       {"ssl", value_bool(peer->tls_version != NULL)},
                       {"version", system_text(peer->tls_version)},
                       {"cipher", system_text(peer->cipher)},
                       {"bits", optional_integer(peer->cipher_bits)}));
    }
    return true;
}

const SystemTable activity_tables[] = {
    {"system", "connections", .list = list_connections,
     .layout = "pid int4, user_name text, database text, application_name text, "
               "client_address text, client_port int4, connected_at timestamptz, state text, "
               "state_changed_at timestamptz, transaction_started_at timestamptz, "
               "query_count int8, memory_bytes int8, query text"},
    {"system", "queries", .list = list_queries,
     .layout = "id int8, pid int4, user_name text, database text, state text, "
               "started_at timestamptz, duration_ms float8, row_count int8, memory_bytes int8, "
               "peak_memory_bytes int8, spilled_bytes int8, sqlstate text, query text"},
    {PG_CATALOG, "pg_stat_activity", .list = list_stat_activity,
     .layout = "datid oid, datname name, pid int4, leader_pid int4, usesysid oid, usename name, "
               "application_name text, client_addr inet, client_hostname text, client_port int4, "
               "backend_start timestamptz, xact_start timestamptz, query_start timestamptz, "
               "state_change timestamptz, wait_event_type text, wait_event text, state text, "
               "backend_xid xid, backend_xmin xid, query_id int8, query text, backend_type text"},
    {PG_CATALOG, "pg_stat_ssl", .list = list_stat_ssl,
     .layout = "pid int4, ssl bool, version text, cipher text, bits int4, client_dn text, "
               "client_serial numeric, issuer_dn text"},
    {0},
};
