/* The records that a job's processes leave in /dev/shm if they end without exit handlers. */
#pragma once

#include "report/analysis/profile_reader.h"

typedef void salvage_visitor(const struct profile *profile, void *data);

/*
 * Takes each such record that there is now, writes its profile if it has a prefix, and then visits
 * it unless `visit` is NULL. Returns how many of the job's processes still have a record running.
 */
size_t salvage_job(salvage_visitor *visit, void *data);

/* Whether the latest salvage_job() saw this process running. */
bool salvage_saw_running(const struct process *process);

/* Visits each process that any salvage_job() has seen running. It has no texts but its prefix. */
void salvage_visit_seen(void (*visit)(const struct process *process, void *data), void *data);
