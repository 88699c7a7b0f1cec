// read_csv. A file is read twice: a survey of all its rows finds the columns' types and is cached,
// and a scan converts the columns that a query wants.
//
//     row, splitter, cells     text to rows and cells        need no file and guess nothing,
//     convert                  cells to vectors              so they can serve any stream
//     sample, dialect, header, layout, names                 what the first lines show
//     facts, survey, schema                                  what all the rows show
#pragma once

#include "table/file_reader.h"

extern const FileReader csv_reader;
