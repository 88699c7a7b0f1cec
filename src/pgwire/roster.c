#include "pgwire/roster.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <unistd.h>

#include "engine/thread.h"

// A full server still has to read start-up packets, to refuse them properly and to hear cancel
// requests. This many clients beyond the limit may be at that stage.
enum { SPARE_THREADS = 128 };

bool roster_init(Roster *roster, uint32_t max_connections, Error *err) {
    *roster = (Roster){.max_connections = max_connections,
                       .ended_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    if (roster->ended_event < 0)
        return FAIL(err, SQLSTATE_SYSTEM_ERROR, "could not create an event: %s", strerror(errno));
    pthread_mutex_init(&roster->lock, NULL);
    pthread_cond_init(&roster->emptied, NULL);
    return true;
}

void roster_destroy(Roster *roster) {
    pthread_mutex_lock(&roster->lock);
    for (Client *client = roster->running; client; client = client->next)
        if (client->connection) connection_cancel(client->connection);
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

static bool fail_full(const Roster *roster, Error *err) {
    error_set(err, 0, SQLSTATE_TOO_MANY_CONNECTIONS, "sorry, too many clients already");
    error_hint(err, "\"server.max_connections\" is %u.", roster->max_connections);
    return false;
}

static bool add_locked(Roster *roster, Client *client, Error *err) {
    if (roster->running_count >= roster->max_connections + SPARE_THREADS)
        return fail_full(roster, err);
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
        free(client);
        client = next;
    }
}

bool roster_admit(Roster *roster, Client *client, Connection *connection, Error *err) {
    uint32_t secret;
    if (getrandom(&secret, sizeof secret, 0) != sizeof secret)
        return FAIL(err, SQLSTATE_SYSTEM_ERROR, "could not make a cancel key: %s", strerror(errno));
    pthread_mutex_lock(&roster->lock);
    bool has_room = roster->admitted_count < roster->max_connections;
    if (has_room) {
        roster->admitted_count++;
        roster->last_id = roster->last_id % INT32_MAX + 1;
        client->key = (CancelKey){.id = roster->last_id, .secret = secret};
        client->connection = connection;
    }
    pthread_mutex_unlock(&roster->lock);
    return has_room || fail_full(roster, err);
}

void roster_dismiss(Roster *roster, Client *client) {
    pthread_mutex_lock(&roster->lock);
    if (client->connection) roster->admitted_count--;
    client->connection = NULL;
    pthread_mutex_unlock(&roster->lock);
}

void roster_cancel(Roster *roster, CancelKey key) {
    pthread_mutex_lock(&roster->lock);
    for (Client *client = roster->running; client; client = client->next)
        if (client->connection && client->key.id == key.id && client->key.secret == key.secret)
            connection_cancel(client->connection);
    pthread_mutex_unlock(&roster->lock);
}
