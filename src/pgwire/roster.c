#include "pgwire/roster.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/logger.h"
#include "base/thread.h"
#include "io/system.h"

bool roster_init(Roster *roster, uint32_t max_connections, Error *err) {
    *roster = (Roster){.max_connections = max_connections};
    TRY(event_create(&roster->ended_event, err));
    pthread_mutex_init(&roster->lock, NULL);
    pthread_cond_init(&roster->emptied, NULL);
    return true;
}

// Called with the lock held.
static void stop_client(Client *client) {
    eventfd_write(client->stop_event, 1);
    if (client->connection) connection_cancel(client->connection);
}

void roster_drain(Roster *roster) {
    roster->is_draining = true;
    pthread_mutex_lock(&roster->lock);
    for (Client *client = roster->running; client; client = client->next)
        if (!client->connection || client->is_at_rest) stop_client(client);
    pthread_mutex_unlock(&roster->lock);
}

void roster_destroy(Roster *roster) {
    pthread_mutex_lock(&roster->lock);
    for (Client *client = roster->running; client; client = client->next)
        stop_client(client);
    while (roster->running)
        pthread_cond_wait(&roster->emptied, &roster->lock);
    pthread_mutex_unlock(&roster->lock);

    roster_collect(roster);
    pthread_cond_destroy(&roster->emptied);
    pthread_mutex_destroy(&roster->lock);
    close(roster->ended_event);
}

static void *run_client(void *context) {
    Client *client = context;
    Roster *roster = client->roster;
    client_serve(client);

    pthread_mutex_lock(&roster->lock);
    *(client->previous ? &client->previous->next : &roster->running) = client->next;
    if (client->next) client->next->previous = client->previous;
    client->next = roster->ended;
    roster->ended = client;
    if (--roster->running_count == 0) pthread_cond_signal(&roster->emptied);
    pthread_mutex_unlock(&roster->lock);
    eventfd_write(roster->ended_event, 1);
    return NULL;
}

static bool fail_full(Roster *roster, Error *err) {
    roster->refused_count++;
    error_set(err, 0, SQLSTATE_TOO_MANY_CONNECTIONS, "sorry, too many clients already");
    error_hint(err, "\"server.max_connections\" is %u.", roster->max_connections);
    return false;
}

// So that clients which connect and say nothing cannot lock others out.
static bool displace_oldest_starting(Roster *roster) {
    Client *oldest = NULL;
    for (Client *client = roster->running; client; client = client->next)
        if (!client->key.id && !client->is_displaced) oldest = client;
    TRY(oldest);
    oldest->is_displaced = true;
    stop_client(oldest);
    return true;
}

static bool add_locked(Roster *roster, Client *client, Error *err) {
    bool is_crowded = roster->running_count >= roster->max_connections + SPARE_CLIENTS;
    if (is_crowded && !displace_oldest_starting(roster)) return fail_full(roster, err);
    client->roster = roster;
    TRY(thread_start(run_client, client, &client->thread, err));
    client->next = roster->running;
    if (client->next) client->next->previous = client;
    roster->running = client;
    roster->running_count++;
    return true;
}

bool roster_add(Roster *roster, Client *client, Error *err) {
    pthread_mutex_lock(&roster->lock);
    bool added = add_locked(roster, client, err);
    pthread_mutex_unlock(&roster->lock);
    return added;
}

void roster_collect(Roster *roster) {
    eventfd_read(roster->ended_event, &(eventfd_t){0});
    pthread_mutex_lock(&roster->lock);
    Client *client = roster->ended;
    roster->ended = NULL;
    pthread_mutex_unlock(&roster->lock);
    while (client) {
        Client *next = client->next;
        pthread_join(client->thread, NULL);
        close(client->stop_event);
        free(client);
        client = next;
    }
}

bool roster_admit(Roster *roster, Client *client, Connection *connection, Error *err) {
    uint32_t secret;
    TRY(random_fill(&secret, sizeof secret, err));
    pthread_mutex_lock(&roster->lock);
    bool has_room = !client->is_displaced && roster->admitted_count < roster->max_connections;
    if (has_room) {
        roster->admitted_count++;
        client->key = (CancelKey){.id = (uint32_t)activity_pid(connection), .secret = secret};
        client->connection = connection;
    }
    pthread_mutex_unlock(&roster->lock);
    if (!has_room) return fail_full(roster, err);
    activity_attach_client(connection, client->peer, client->stop_event);
    log_event(LOG_DEBUG, "connection", "connected", LOG_NUMBER("pid", client->key.id),
              LOG_TEXT("user", connection->options.user),
              LOG_TEXT("client", client->peer.client.host));
    return true;
}

void roster_dismiss(Roster *roster, Client *client, Error *reason) {
    const char *user = client->connection ? client->connection->options.user : NULL;
    pthread_mutex_lock(&roster->lock);
    if (client->connection) roster->admitted_count--;
    client->connection = NULL;
    if (client->is_displaced && reason && error_is(reason, SQLSTATE_ADMIN_SHUTDOWN))
        fail_full(roster, reason);
    pthread_mutex_unlock(&roster->lock);

    bool is_ordinary = !reason || error_is(reason, SQLSTATE_CONNECTION_FAILURE);
    log_event(is_ordinary ? LOG_DEBUG : LOG_INFO, "connection",
              user ? "disconnected" : "not admitted", LOG_NUMBER("pid", client->key.id),
              LOG_TEXT("user", user), LOG_TEXT("client", client->peer.client.host),
              LOG_TEXT("sqlstate", reason ? reason->sqlstate : NULL),
              LOG_TEXT("error", reason ? reason->message : NULL));
}

void roster_cancel(Roster *roster, CancelKey key) {
    pthread_mutex_lock(&roster->lock);
    for (Client *client = roster->running; client; client = client->next)
        if (client->connection && client->key.id == key.id && client->key.secret == key.secret)
            connection_cancel(client->connection);
    pthread_mutex_unlock(&roster->lock);
}
