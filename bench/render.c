/*
 * Usage: render GPUPOOL
 * Prints the seconds that `gpupool report` takes for the record of a long run with the most stacks.
 */
#include "report/record/own_record.h"
#include "report/record/profile.h"
#include "report/record/record_file.h"
#include "report/record/samples.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* An hour at 10,000 calls a second. A PyTorch stack has 45 frames on average. */
enum { CALLS = 36000000, DEPTH = 60, FORKS = 15, LIVE_BLOCKS = 5000 };

static struct stack *stacks[SAMPLE_LIMIT];

static void descend(unsigned path, unsigned levels, struct stack **stack);

/* Each of these two is a frame of its own, so a path of them is a stack of its own. */
// NOLINTBEGIN(misc-no-recursion)
static void left(unsigned path, unsigned levels, struct stack **stack)
{
    descend(path, levels - 1, stack);
}

static void right(unsigned path, unsigned levels, struct stack **stack)
{
    descend(path, levels - 1, stack);
}

static void descend(unsigned path, unsigned levels, struct stack **stack)
{
    if (levels == 0)
        *stack = stack_of_allocation(CALL_SITE);
    else
        (path >> levels % FORKS & 1 ? left : right)(path, levels, stack);
}
// NOLINTEND(misc-no-recursion)

static void make_calls(void)
{
    static struct block_info blocks[LIVE_BLOCKS];
    unsigned seed = 1;
    for (size_t call = 0; call < CALLS / 2; call++) {
        struct block_info *block = &blocks[rand_r(&seed) % LIVE_BLOCKS];
        if (block->size)
            profile_note(&(struct event){.type = FREED, .block = *block});
        *block = (struct block_info){.birth = profile_clock(),
                                     .size = 1 + (size_t)rand_r(&seed) % (4 << 20),
                                     .allocated = stacks[call % SAMPLE_LIMIT]};
        profile_note(&(struct event){.type = ALLOCATED_FROM_CACHE, .block = *block});
    }
}

static bool time_report(const char *command)
{
    uint64_t start = clock_nanoseconds();
    if (fork() == 0) {
        dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
        _exit(execl(command, command, "report", settings.profile, NULL));
    }
    int status = 0;
    wait(&status);
    printf("seconds to render a long run\t%.2f\n", (double)(clock_nanoseconds() - start) / SECOND);
    return status == 0;
}

int main(int argc, char **argv)
{
    snprintf(settings.profile, sizeof settings.profile, "%s/gpupool-bench-render",
             getenv("TMPDIR") ?: "/tmp");
    profile_configure();
    stack_configure(&(struct interpreter){0});
    for (unsigned path = 0; path < SAMPLE_LIMIT; path++)
        descend(path, DEPTH / 2, &stacks[path]);
    make_calls();
    own_record_unshare();
    printf("MiB of a long run's record\t%.1f\n", (double)own_record()->length / (1 << 20));
    fflush(stdout);
    return argc != 2 || record_file_write(profile_so_far(), settings.profile) != 0 ||
           !time_report(argv[1]);
}
