/* Every limit on the library's waits, and every period of its work, in nanoseconds. */
#pragma once

#include "base/clock.h"

/* Waits for another thread of the process. */

/* A thread ahead in the lock's queue may be stopped, or be stuck in a signal handler. */
#define TURNSTILE_TIMEOUT (10 * MILLISECOND)

/* The first in that queue lets the last run alone for this long, which is some dozens of calls. */
#define TURNSTILE_TURN (15 * MICROSECOND)

/* Dropping the lock wakes no one. A waiter sleeps for a quarter of its wait so far, up to this. */
#define LONGEST_LOCK_POLL_PERIOD MILLISECOND

/* For such a waiter to take the lock, before a thread that has come later does. */
#define GIVING_WAY_TIMEOUT (2 * LONGEST_LOCK_POLL_PERIOD)

/* An exit, a report or a stream callback must not hang on a thread that never drops the lock. */
#define LOCK_TIMEOUT (2 * SECOND)

/*
 * A thread that grows a pool, or that has closed the launch gate, may be waiting for a lock which
 * the waiting thread holds in a library beneath the pool.
 */
#define GROWTH_TIMEOUT SECOND
#define LAUNCH_GATE_TIMEOUT SECOND

/* A fork waits for symbols that are being read, which in a large library takes many seconds. */
#define SYMBOLIZER_FORK_TIMEOUT (30 * SECOND)

/* A fork that holds the symbols for this long may be waiting for the thread that wants them. */
#define STUCK_FORK_TIMEOUT SECOND

/* A query, free, fork or exit waits so long for the reclaimer, which the driver can hold up. */
#define RELEASE_TIMEOUT (100 * MILLISECOND)

/* NVML needs the loader's lock, and it hangs along with a GPU. */
#define NVML_TIMEOUT (3 * SECOND)

/* A copy's next task is usually nearer than this, which is about the cost of a sleep and a wake. */
#define COPY_SPIN_TIMEOUT (100 * MICROSECOND)

/* Another thread's launch is over by then, and a call that is not may be waiting for a kernel. */
#define STREAM_LOCK_TIMEOUT (50 * MICROSECOND)

/* Waits at exit. */

/* Other threads' calls sleep until most exits would be over: see exiting.c. */
#define EXIT_PAUSE (20 * MILLISECOND)

/* The exit waits for preempted threads to run again. This is a scheduler's time slice or two. */
#define EXIT_DELAY (5 * MILLISECOND)

/* The last check of guards and freed blocks gives up when the driver lets it make no progress. */
#define INSPECTION_TIMEOUT SECOND

/* Giving that check up fails a run whose status is a verdict, and a shared GPU can be slow. */
#define INSPECTION_TIMEOUT_FOR_VERDICT (5 * SECOND)

/* A watchdog calls _exit() just when the process is stuck, so the report must not keep it. */
#define SUDDEN_EXIT_TIMEOUT (10 * SECOND)

/* Waits for other processes. */

/* A reclaimer that shows no sign of life for this long, or ignores a request, has been stopped. */
#define NEIGHBOUR_SILENCE_TIMEOUT SECOND

/*
 * A reclaimer that is at work can be held up in the driver, as by a module load that waits for a
 * kernel. The wait for it must still end, since that kernel may be waiting for this process.
 */
#define NEIGHBOUR_WORK_TIMEOUT (30 * SECOND)

/* A failed call is then repeated, since the answers so far may have freed enough. */
#define NEIGHBOUR_ROUND (150 * MILLISECOND)

/* The driver takes a process's memory back only some time after the process has ended. */
#define PROCESS_TEARDOWN_TIMEOUT (5 * SECOND)

/* A release that ended longer ago did not overlap a call that the driver has just refused. */
#define LONGEST_REFUSAL (100 * MILLISECOND)

/* An entry whose release ends further ahead than this is damaged, or the clock was set. */
#define LONGEST_CREDIBLE_RELEASE SECOND

/* Periods of work. */

/* Cached memory that is not reused for this long is stale. The reclaimer counts it in ticks. */
#define STALE_AGE SECOND
enum { TICKS_TO_AGE = 4 };
#define TICK (STALE_AGE / TICKS_TO_AGE)

/* A listing of the registry is not used for longer, in case a file system's times miss a change. */
#define LISTING_LIFETIME TICK

/* A change is in the record on disk within a second, if writing takes no more than the rest. */
#define RECORD_PERIOD (750 * MILLISECOND)

/* NVML's first answer is slow, and must not leave repeated errors without figures for long. */
#define LONGEST_POST_MORTEM_PAUSE (5 * SECOND)
#define FIRST_RECORD_DELAY (100 * MILLISECOND)

/* The available memory is measured at least this often while it matters, however slow that is. */
#define LONGEST_MEASURING_PERIOD SECOND

/* A process with too many mappings to list for a registration may have fewer after this long. */
#define LONGEST_MAPPINGS_PAUSE SECOND

/* A host that could not start the reclaimer would otherwise try again in every free. */
#define RECLAIMER_RETRY_PERIOD SECOND

/* The threads and slots of staged copies go after this long without one. */
#define STAGING_IDLE_TIME SECOND

/* A host that cannot pin the slots would otherwise spend milliseconds on that in every copy. */
#define RING_RETRY_PERIOD SECOND

/* A copying thread ends if it has had to wait this long for its core in about a time slice. */
#define CROWDING_PERIOD (3 * MILLISECOND)
#define CROWDING_WAIT MILLISECOND

/* Starting threads only to find the cores still busy costs a copy about a time slice. */
#define COPY_THREAD_RETRY_PERIOD (250 * MILLISECOND)

/*
 * Under compare, a copy polls its stream for this long before it waits with an event. An event
 * would double the time of a small copy that only follows another.
 */
#define EARLIER_WORK_POLLING (100 * MICROSECOND)

/* gpupool top reads the records and asks NVML this often. */
#define TOP_PERIOD SECOND

/* Periods of polling, each a small part of what it usually waits for. */

#define RECLAIMER_POLL_PERIOD (20 * MICROSECOND) /* for the thread's start or end */
#define CAPTURE_POLL_PERIOD (50 * MICROSECOND)   /* for a free to have recorded its event */
#define RELEASE_POLL_PERIOD (100 * MICROSECOND)  /* for a release, in this process or another */
#define KEY_POLL_PERIOD (100 * MILLISECOND)      /* for a new reading, while top awaits a key */
