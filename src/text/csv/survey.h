// The first pass over a file. It checks every row, finds exact boundaries for parts, and collects
// the facts that give each column its type.
#pragma once

#include "text/csv/file.h"

// Opens the file's input meanwhile.
MUST_USE bool csv_survey(const CsvFile *file, const Workers *workers, Arena *arena,
                         const CsvSurvey **out, Error *err);
