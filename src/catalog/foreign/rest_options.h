// How to reach an Iceberg REST catalog, as the configuration or the command line says.
// Ownership: it borrows everything that it points to, which must outlive the database.
#pragma once

#include "lake/iceberg/definition.h"

typedef struct RestOptions {
    const char *uri;
    // Under Iceberg's names. The warehouse and the login are among them: `warehouse`, `token`,
    // `credential`, `oauth2-server-uri` and `scope`.
    LakeProperties properties;
    // Where the user gives these, for hints: "\"uri\"", "--warehouse", "the secret \"login\"".
    const char *uri_setting, *warehouse_setting, *login_setting;
} RestOptions;

// Fails for what cannot work, without asking the catalog. No error quotes a secret.
MUST_USE bool rest_options_check(const RestOptions *options, Error *err);

// Whether it is an http:// or https:// URL with a host, and without a user, a query or a fragment.
MUST_USE bool rest_check_uri(const char *uri, Error *err);

// Fails unless the text can be sent in a header. `what` names it.
MUST_USE bool rest_check_header_text(const char *text, const char *what, Error *err);

// A property with this prefix is a header of every request.
#define HEADER_PREFIX "header."
