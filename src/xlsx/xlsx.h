// Reads one sheet of an Excel workbook (docs/files/xlsx.md).
#pragma once

#include "table/file_reader.h"

extern const FileReader xlsx_reader;
