/* What the gpupool command tells the library. These are no settings, and may change at any time. */
#pragma once

/* The ID of the process that it made the program. */
#define LAUNCHED_VARIABLE "_GPUPOOL_LAUNCHED"

/* A file for each process's outcome, which its exit status may not show: see
 * report/record/outcome.h. */
#define OUTCOMES_VARIABLE "_GPUPOOL_OUTCOMES"

/* The name of the job whose records the command awaits: see report/record/shared_record.h. */
#define JOB_VARIABLE "_GPUPOOL_JOB"

/* A path pattern, for each process's totals of its calls: see report/call_timer.h. */
#define CALL_TIMES_VARIABLE "_GPUPOOL_CALL_TIMES"
