#include "interpose/state/launch_gate.h"

#include "base/timeouts.h"

#include <pthread.h>

static struct {
    pthread_rwlock_t lock; /* glibc's initialiser is all zero */
    atomic_bool is_installed;
} gate;
RESET_IN_CHILD(gate);

void launch_gate_install(void)
{
    gate.is_installed = true;
}

bool launch_gate_is_installed(void)
{
    return atomic_load_explicit(&gate.is_installed, memory_order_relaxed);
}

RARE static bool await_opening(void)
{
    struct timespec deadline = deadline_after(LAUNCH_GATE_TIMEOUT);
    return pthread_rwlock_timedrdlock(&gate.lock, &deadline) == 0;
}

bool launch_gate_enter(void)
{
    return launch_gate_is_installed() &&
           (pthread_rwlock_tryrdlock(&gate.lock) == 0 || await_opening());
}

void launch_gate_leave(bool has_entered)
{
    if (has_entered)
        pthread_rwlock_unlock(&gate.lock);
}

bool launch_gate_close(void)
{
    return pthread_rwlock_trywrlock(&gate.lock) == 0;
}

void launch_gate_open(void)
{
    pthread_rwlock_unlock(&gate.lock);
}
