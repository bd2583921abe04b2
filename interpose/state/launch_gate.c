#include "interpose/state/launch_gate.h"

#include "base/clock.h"

/* The release may need a lock that this thread holds in a library beneath the pool. */
enum { PATIENCE_SECONDS = 1 };

RARE static bool await_opening(void)
{
    struct timespec deadline = deadline_in(PATIENCE_SECONDS);
    return pthread_rwlock_timedrdlock(&state.gate, &deadline) == 0;
}

bool launch_gate_enter(void)
{
    return atomic_load_explicit(&state.has_gate, memory_order_relaxed) &&
           (pthread_rwlock_tryrdlock(&state.gate) == 0 || await_opening());
}

void launch_gate_leave(bool has_entered)
{
    if (has_entered)
        pthread_rwlock_unlock(&state.gate);
}

bool launch_gate_close(void)
{
    return pthread_rwlock_trywrlock(&state.gate) == 0;
}

void launch_gate_open(void)
{
    pthread_rwlock_unlock(&state.gate);
}
