#include "library/session.h"

#include <stdlib.h>

#include "base/c_locale.h"
#include "base/cancel.h"
#include "base/clock.h"
#include "base/thread.h"
#include "engine/local.h"
#include "library/parcel.h"

// After this long without a query, the pool's free memory goes back to the program.
enum { IDLE_SECONDS = 30 };

// ---- The thread

static void wait_for_errand(Session *session) {
    struct timespec deadline = clock_after_ms((IDLE_SECONDS + 1) * 1000);
    bool has_trimmed = false;
    while (!session->errand && !session->is_closing) {
        if (has_trimmed) {
            pthread_cond_wait(&session->changed, &session->lock);
        } else if (pthread_cond_clockwait(&session->changed, &session->lock, CLOCK_MONOTONIC,
                                          &deadline) != 0) {
            database_trim_if_idle(session->instance->database, (uint64_t)IDLE_SECONDS * 1000);
            has_trimmed = true;
        }
    }
}

static void *serve(void *context) {
    Session *session = context;
    use_c_locale();
    pthread_mutex_lock(&session->lock);
    for (wait_for_errand(session); session->errand; wait_for_errand(session)) {
        Errand *errand = session->errand;
        if (session->connection) atomic_store(&session->connection->cancelled, false);
        pthread_mutex_unlock(&session->lock);
        bool ok = caller_check(errand->caller, &errand->err) &&
                  errand->run(session, errand->context, &errand->err);
        pthread_mutex_lock(&session->lock);
        errand->ok = ok;
        errand->is_done = true;
        session->errand = NULL;
        pthread_cond_broadcast(&session->changed);
    }
    pthread_mutex_unlock(&session->lock);
    arena_release(&session->arena);
    return NULL;
}

void errand_start(Errand *errand) {
    Session *session = errand->caller.session;
    pthread_mutex_lock(&session->lock);
    if (session->errand) {
        session->waiting_count++;
        pthread_cond_broadcast(&session->changed); // A query that has paused must now go on.
        while (session->errand)
            pthread_cond_wait(&session->changed, &session->lock);
        session->waiting_count--;
    }
    session->errand = errand;
    pthread_mutex_unlock(&session->lock);
    pthread_cond_broadcast(&session->changed);
}

bool caller_run(Caller caller, ErrandFunction *run, void *context, Error *err) {
    Session *session = caller.session;
    Errand errand = {.caller = caller, .run = run, .context = context};
    errand_start(&errand);
    pthread_mutex_lock(&session->lock);
    while (!errand.is_done)
        pthread_cond_wait(&session->changed, &session->lock);
    pthread_mutex_unlock(&session->lock);
    if (!errand.ok) *err = errand.err;
    return errand.ok;
}

// ---- Callers

bool caller_enter(uint64_t session_id, Caller *out, Error *err) {
    Session *session = (Session *)handle_find(HANDLE_CONNECTION, session_id, err);
    TRY(session);
    *out = (Caller){session, session->cancel_count};
    return true;
}

void caller_leave(Caller caller) {
    handle_release(&caller.session->handle);
}

bool caller_check(Caller caller, Error *err) {
    return caller.cancel_count == caller.session->cancel_count || cancel_fail(err);
}

void session_cancel(uint64_t session_id) {
    Caller caller;
    Error ignored;
    if (!caller_enter(session_id, &caller, &ignored)) return;
    Session *session = caller.session;
    pthread_mutex_lock(&session->lock);
    session->cancel_count++;
    connection_cancel(session->connection);
    pthread_cond_broadcast(&session->changed);
    pthread_mutex_unlock(&session->lock);
    caller_leave(caller);
}

// ---- Opening and closing

static void free_session(Session *session) {
    pthread_cond_destroy(&session->changed);
    pthread_mutex_destroy(&session->lock);
    handle_release(&session->instance->handle);
    free(session);
}

static void destroy(Handle *handle) {
    Session *session = (Session *)handle;
    pthread_mutex_lock(&session->lock);
    session->is_closing = true;
    pthread_cond_broadcast(&session->changed);
    pthread_mutex_unlock(&session->lock);
    pthread_join(session->thread, NULL);
    free_session(session);
}

static bool open_connection(Session *session, void *context, Error *err) {
    UNUSED(context);
    Database *database = session->instance->database;
    return local_connection_open(database, &session->arena, &session->connection, err);
}

bool session_open(uint64_t database_id, uint64_t *id, Error *err) {
    Instance *instance = (Instance *)handle_find(HANDLE_DATABASE, database_id, err);
    TRY(instance);
    Session *session = malloc(sizeof *session);
    if (!session) {
        handle_release(&instance->handle);
        return fail_out_of_memory(err);
    }
    *session = (Session){.handle = {HANDLE_CONNECTION, destroy}, .instance = instance};
    account_init(&session->account, instance->database->pool, &instance->database->account);
    arena_init(&session->arena, &session->account);
    pthread_mutex_init(&session->lock, NULL);
    pthread_cond_init(&session->changed, NULL);
    if (!quiet_thread_start(serve, session, &session->thread, err)) {
        free_session(session);
        return false;
    }
    if (!caller_run((Caller){.session = session}, open_connection, NULL, err)) {
        destroy(&session->handle);
        return false;
    }
    *id = handle_open(&session->handle);
    return true;
}
