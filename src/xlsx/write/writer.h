// Writes an Excel workbook of one sheet (docs/files/xlsx.md).
#pragma once

#include "table/write/file_writer.h"

extern const FileWriter xlsx_writer;
