// Sends what the survey of a CSV file has found, so that another process can read some of its parts
// without a pass over all of it.
#pragma once

#include "base/crate.h"
#include "text/csv/file.h"

// When reading, the file comes with its options, and its survey gets only those parts.
MUST_USE bool csv_carry_file(Crate *crate, CsvFile *file, const TimeZone *zone, PartRange *parts);
