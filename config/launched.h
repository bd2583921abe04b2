/* What the gpupool command tells the library. These are no settings, and may change at any time. */
#pragma once

/* The ID of the process that it made the program. */
#define LAUNCHED_VARIABLE "_GPUPOOL_LAUNCHED"

/* A file to create on a leak or misuse, which a script or an _exit() may keep out of the status. */
#define FAULT_MARK_VARIABLE "_GPUPOOL_FAULT_MARK"

/* A path pattern, for each process's reading of its calls: see report/meter.h. */
#define METER_VARIABLE "_GPUPOOL_METER"
