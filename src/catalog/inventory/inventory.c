#include "catalog/inventory/inventory.h"

#include <pthread.h>

#include "catalog/datastore.h"

typedef struct Inventory {
    const CatalogSession *session;
    pthread_mutex_t lock; // Guards the rest.
    Arena arena;
    bool is_listed;
    ListedObjects objects;
    const RelationDetails **details; // For each relation. NULL until it has been described.
} Inventory;

static void release(void *context) {
    Inventory *inventory = context;
    arena_release(&inventory->arena);
    pthread_mutex_destroy(&inventory->lock);
}

bool inventory_attach(CatalogSession *session, Arena *arena, Error *err) {
    Inventory *inventory = session->inventory = arena_alloc(arena, sizeof *inventory, err);
    TRY(inventory);
    inventory->session = session;
    pthread_mutex_init(&inventory->lock, NULL);
    arena_init(&inventory->arena, arena->account);
    return arena_defer(arena, release, inventory, err);
}

static bool list_once(Inventory *inventory, Error *err) {
    if (inventory->is_listed) return true;
    Arena *arena = &inventory->arena;
    TRY(listed_objects_gather(inventory->session, arena, &inventory->objects, err));
    inventory->details = (const RelationDetails **)arena_array(
        arena, inventory->objects.relations.count, sizeof(RelationDetails *), err);
    inventory->is_listed = inventory->details != NULL;
    return inventory->is_listed;
}

bool inventory_list(const CatalogSession *session, const ListedObjects **out, Error *err) {
    Inventory *inventory = session->inventory;
    pthread_mutex_lock(&inventory->lock);
    bool is_listed = list_once(inventory, err);
    pthread_mutex_unlock(&inventory->lock);
    *out = &inventory->objects;
    return is_listed;
}

bool inventory_is_listed(const CatalogSession *session) {
    Inventory *inventory = session->inventory;
    pthread_mutex_lock(&inventory->lock);
    bool is_listed = inventory->is_listed;
    pthread_mutex_unlock(&inventory->lock);
    return is_listed;
}

static bool describe_once(Inventory *inventory, const ListedRelation *listed,
                          const RelationDetails **out, Error *err) {
    size_t index = (size_t)(listed - inventory->objects.relations.items);
    if (!inventory->details[index]) {
        CatalogSession session = session_for_worker(inventory->session);
        RelationDetails *details = arena_alloc(&inventory->arena, sizeof *details, err);
        TRY(details &&
            relation_describe(&session, listed->relation, &inventory->arena, details, err));
        inventory->details[index] = details;
    }
    *out = inventory->details[index];
    return true;
}

bool inventory_describe(const CatalogSession *session, const ListedRelation *relation,
                        const RelationDetails **out, Error *err) {
    Inventory *inventory = session->inventory;
    pthread_mutex_lock(&inventory->lock);
    bool is_described = describe_once(inventory, relation, out, err);
    pthread_mutex_unlock(&inventory->lock);
    return is_described;
}

bool inventory_measure(const CatalogSession *session, const ListedRelation *relation,
                       RelationSize *out, Error *err) {
    Inventory *inventory = session->inventory;
    CatalogSession quiet = session_for_worker(inventory->session);
    pthread_mutex_lock(&inventory->lock);
    bool is_measured = relation_measure(&quiet, relation->relation, &inventory->arena, out, err);
    pthread_mutex_unlock(&inventory->lock);
    return is_measured;
}
