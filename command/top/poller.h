/* A thread that repeats a reading each second, so that a slow one does not hold up the keyboard. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* It must last as long as the process. */
struct poller {
    void *(*read)(void);
    void (*discard)(void *reading); /* takes NULL too */

    pthread_mutex_t lock; /* for the fields below */
    void *reading;
    bool is_new;
    uint64_t answered; /* when the last reading ended, or the thread started */
};

bool poller_start(struct poller *poller);

/* If there is a new reading, discards `*reading`, puts the new one there and returns true. */
bool poller_take(struct poller *poller, void **reading);

/* The time since the last reading ended. */
uint64_t poller_silence(struct poller *poller);
