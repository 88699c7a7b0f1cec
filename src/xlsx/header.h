// Finds the header among a sheet's opening rows, below any titles.
#pragma once

#include "xlsx/sheet.h"

enum { HEADER_SEARCH_ROWS = 32 };

// Which of the rows is the header, if `*has_header`. Otherwise the data starts with the first.
uint32_t header_find(const SheetRow *rows, uint32_t count, bool allows_titles, bool *has_header);
