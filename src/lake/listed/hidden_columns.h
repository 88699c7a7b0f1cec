// The hidden columns that follow a listed table's own. They say where each row lies.
#pragma once

enum {
    LAKE_COLUMN_FILE,        // `_file`, text: the file's full path.
    LAKE_COLUMN_POSITION,    // `_pos`, bigint: counts from 0 in each file.
    LAKE_COLUMN_FILE_NUMBER, // `_file_number`, integer: its place in a listing that has `files`.
    LAKE_COLUMN_ROW_ID,      // Both numbers in one. SQL does not see it.
    LAKE_HIDDEN_COLUMNS
};
