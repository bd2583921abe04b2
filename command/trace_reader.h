/* Reads a trace a row at a time: gpupool's own, or any CSV with op, kind, id and bytes columns. */
#pragma once

#include "report/trace.h"

#include <stdio.h>

enum { TRACE_FIELD_LIMIT = 64, TRACE_LINE_LIMIT = 4096 };

/* Set the first two fields and zero the rest. */
struct trace_reader {
    FILE *file;
    const char *name;

    uint64_t line_number;
    bool failed;
    bool after_return;
    char line[TRACE_LINE_LIMIT + 1];
    char separator; /* 0 before the header */
    size_t field_count;
    int columns[TRACE_FIELD_LIMIT]; /* what each field is */
};

/* False at the end, or after a complaint. */
bool trace_read(struct trace_reader *reader, struct trace_row *row);

/* Says on stderr what is wrong with the current line, and marks the reader failed. Always false. */
bool trace_complain(struct trace_reader *reader, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
