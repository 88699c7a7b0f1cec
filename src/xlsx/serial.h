// A spreadsheet holds a date as a serial number of days.
#pragma once

// Days since 1970 of each system's day 0. The 1900 system counts a 29 February 1900 as its day 60,
// so this origin is right only from then on.
enum { ORIGIN_OF_1900 = -25569, ORIGIN_OF_1904 = -24107, FALSE_LEAP_DAY = 60 };

// Serial numbers of the years 1 to 9999.
enum { FIRST_SERIAL = -693593, END_SERIAL = 2958466 };
