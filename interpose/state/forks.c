#include "interpose/state/forks.h"

#include "interpose/driver/source.h"

#include <pthread.h>

/* The two counts differ during a fork, so a block that is allocated then counts as shared too. */
static atomic_uint begun, finished;

static void before_fork(void)
{
    begun++;
}

static void after_fork(void)
{
    finished++;
}

void forks_watch(void)
{
    pthread_atfork(before_fork, after_fork, after_fork);
}

void forks_stamp(struct block *block)
{
    block->tag |= finished << TAG_BITS;
}

bool forks_have_shared(const struct block *block)
{
    return block->tag >> TAG_BITS << TAG_BITS != begun << TAG_BITS &&
           sources[block->segment->origin].is_shared_by_a_fork;
}
