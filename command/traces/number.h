/* Whole numbers as spreadsheets write them: 800000.00, 8.00000E+05, 800,000 and 800000,0. */
#pragma once

#include <stdint.h>

enum number_form {
    NUMBER_EXACT,
    NUMBER_ROUNDED,   /* its exponent reaches past its digits */
    NUMBER_AMBIGUOUS, /* its one mark may part thousands or decimals */
    NUMBER_INVALID,
};

/* `separator` is the file's. The value is set for the first two forms, and is 0 for no text. */
enum number_form number_read(const char *text, char separator, uint64_t *value);
