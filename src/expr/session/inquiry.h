// What has_table_privilege and its kin ask of the catalog, through expr/session/catalog_view.h.
#pragma once

#include "base/base.h"

typedef enum InquiryKind {
    INQUIRY_TABLE,
    INQUIRY_ANY_COLUMN,
    INQUIRY_COLUMN,
    INQUIRY_SCHEMA,
    INQUIRY_DATABASE,
    INQUIRY_FUNCTION,
    INQUIRY_ROLE,
} InquiryKind;

typedef struct NameOrNumber {
    const char *name; // If NULL, the number counts: an OID, or a column's place.
    int64_t number;
} NameOrNumber;

typedef struct Inquiry {
    InquiryKind kind;
    bool names_user; // If not, it is about the current one.
    NameOrNumber user, object, column;
    const char *privileges; // Separated by commas. Any one of them will do.
} Inquiry;

// A number that is no object's gives the last, where a name fails.
typedef enum InquiryAnswer { ANSWER_NO, ANSWER_YES, ANSWER_UNKNOWN } InquiryAnswer;
