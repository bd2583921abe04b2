/* The records that a job has put on disk, from whichever host. */
#pragma once

#include <stddef.h>

/*
 * Once the job has ended: presents the records that nobody has presented, and puts the ranks side
 * by side. Returns how many records there are.
 */
size_t job_files_finish(void);
