// The English names of months and days. Their first three letters are their short forms.
#pragma once

extern const char *const month_names[12];
extern const char *const weekday_names[7]; // From Sunday.
