// Answers has_table_privilege and its kin.
#pragma once

#include "catalog/catalog.h"
#include "expr/session/inquiry.h"

// The session has an inventory. Any thread may ask once that has been listed.
MUST_USE bool catalog_inquire(const CatalogSession *session, const Inquiry *inquiry, Arena *scratch,
                              InquiryAnswer *out, Error *err);
