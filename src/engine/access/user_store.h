// Keeps the catalog's users in step with the configuration and with the file of stored users.
// Ownership: the database. Threads: any; changes take turns.
#pragma once

#include "engine/config/access.h"
#include "engine/database.h"

typedef struct UserStore UserStore;

// Becomes the database's, and leaves its users as they are.
MUST_USE bool user_store_open(Database *database, Error *err);

// Takes the users and the protected files from a configuration, which it does not keep. If it
// fails, the users stay as they were.
MUST_USE bool user_store_load(UserStore *store, const AccessConfig *config, bool allows_trust,
                              Error *err);

// May change, add and remove the users that are USER_STORED, using the draft's arena.
typedef bool UserEditor(void *context, Users *draft, Error *err);

// Returns once the change is durable.
MUST_USE bool user_store_edit(UserStore *store, UserEditor *edit, void *context, Error *err);
