// Answers has_table_privilege and its kin.
#pragma once

#include "catalog/catalog.h"
#include "expr/inquiry.h"

// It borrows the session, which has an inventory.
Inquirer catalog_inquirer(const CatalogSession *session);
