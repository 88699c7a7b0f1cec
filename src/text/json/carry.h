// Sends what the surveys of JSON files have found, so that another process can read some of their
// parts without a pass over all of them.
#pragma once

#include "base/crate.h"
#include "text/json/source.h"

// When reading, the table comes with its options and its zone.
MUST_USE bool json_carry_table(Crate *crate, JsonTable *table);

// What is read has only those parts, and of the shape only the records' keys.
MUST_USE bool json_carry_survey(Crate *crate, const JsonSurvey **survey, PartRange *parts);
