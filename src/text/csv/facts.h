// What the cells of a column have shown so far: the ways in which all of them can be read. Facts
// about different rows merge in any order, and then give a type.
#pragma once

#include "text/spelling/moment.h"

typedef enum Reading {
    READ_POINT_NUMBER = 1, // 1,234.5
    READ_COMMA_NUMBER = 2, // 1.234,5
    READ_DAY_FIRST = 4,
    READ_MONTH_FIRST = 8,
    READ_TIME = 16,
    READ_BOOLEAN = 32,
    READ_NUMBER = READ_POINT_NUMBER | READ_COMMA_NUMBER,
    READ_DATE = READ_DAY_FIRST | READ_MONTH_FIRST,
    READ_ANY = READ_NUMBER | READ_DATE | READ_TIME | READ_BOOLEAN,
} Reading;

typedef enum Sighting {
    SAW_VALUE = 1,
    SAW_TIME = 2,
    SAW_ZONE = 4,
    SAW_DATE_WITH_POINTS = 8,
    SAW_TRUE = 16,
    SAW_FALSE = 32,
    SAW_CERTAIN_BOOLEAN = 64,
} Sighting;

typedef struct NumberFacts {
    uint8_t whole_digits, scale; // The most.
    uint8_t traits;              // NumberTraits of any cell.
} NumberFacts;

typedef struct CsvFacts {
    uint8_t readings; // None leaves text.
    uint8_t sightings;
    bool is_declared;       // A cell that has no reading is then left for conversion to judge.
    NumberFacts numbers[2]; // With a decimal point, and with a comma.
    // The first cell to which two readings give different values, or empty.
    char witness[31];
    uint64_t witness_offset; // Of its row.
} CsvFacts;

// What options say of all columns.
typedef struct CsvSpelling {
    const char *thousands; // As for spelt_number_read.
    TimeFormats times;
} CsvSpelling;

// `cells` are as csv_splitter_cells gives them. Returns the row that has become the witness, whose
// offset the caller sets, or `count`.
uint32_t csv_facts_add(CsvFacts *facts, const CsvSpelling *spelling, const TextCursor *cells,
                       uint32_t count);

// Adds the cells from `row` on that plainly fit, and returns the row of the first that may not.
// Padding and quotes never fit, so the cells may be raw.
uint32_t csv_facts_skip(CsvFacts *facts, const CsvSpelling *spelling, const TextCursor *cells,
                        uint32_t row, uint32_t count);

// `later` is about rows that come later.
void csv_facts_merge(CsvFacts *facts, const CsvFacts *later);

// The type that holds every value under one reading; text for none.
Type csv_facts_type(const CsvFacts *facts, Reading reading);
