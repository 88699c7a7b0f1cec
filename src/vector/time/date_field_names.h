// The words that name units of time and other fields, in intervals and in calls such as extract.
#pragma once

#include "kernel/date_field.h"
#include "vector/text/text_cursor.h"

// Takes any case. FIELD_UNKNOWN if the word names nothing.
DateField date_field_named(TextCursor word);
