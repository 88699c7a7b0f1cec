// Keeps the folder of an Iceberg or a Delta table from being read as plain files. It also holds
// the files of older versions, and so would give rows that were deleted. A refusal is 0A000.
// Threads: one at a time for a glob.
#pragma once

#include "io/glob.h"

MUST_USE bool folder_check_not_delta(const Glob *glob, Match folder);

// `files` are those beneath the folder that could be a table's metadata.
MUST_USE bool folder_check_not_iceberg(Match folder, MatchList files, Error *err);

// Both, for a folder whose contents have not all been listed.
MUST_USE bool folder_check_plain(Glob *glob, Match folder);
