/* The command's side of report/record/outcome.h: what became of the processes of one run. */
#pragma once

#include "report/record/outcome.h"

enum { GAPS_SHOWN = 8 };

struct run_outcome {
    bool has_fault;
    size_t gap_count;
    char gaps[GAPS_SHOWN][192]; /* the first few, each as a process and a cause */
};

/* Makes the file, and names it in the environment. False after a message. */
bool outcome_file_create(const char *path);

/* Reads the file once the program has ended. Waits briefly for processes that still run. */
struct run_outcome outcome_file_read(const char *path);
