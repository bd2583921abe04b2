/* How many workers there are, where they run, and when they give way. */
#include "tests/staging/host.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>

static atomic_int most_workers;

static void count_workers(void)
{
    usleep(2000); /* for a worker that has only just been started */
    int workers = seen.workers;
    if (workers > most_workers)
        most_workers = workers;
}

static void check_workers(int expected)
{
    played.on_populate = count_workers;
    CHECK_EQUAL(round_trip(EARNING), expected > 0);
    for (int trips = 0; most_workers < expected; trips++)
        CHECK(round_trip(EARNING) && trips < 20);
    CHECK_EQUAL(most_workers, expected);
    CHECK_EQUAL(seen.rings_opened > 0, expected > 0);
}

CASE(one_cpu_has_no_workers)
{
    play_cpus(0, 1);
    check_workers(0);
}

CASE(the_caller_keeps_one_of_its_cpus)
{
    play_cpus(0, 3);
    check_workers(2);
}

CASE(the_variable_limits_the_workers)
{
    use_settings("GPUPOOL_COPY_THREADS=5");
    play_cpus(0, 32);
    check_workers(5);
}

CASE(a_quota_limits_the_workers)
{
    played.cpu_max = "250000 100000\n";
    check_workers(1);
}

CASE(a_quota_of_less_than_two_cores_has_no_workers)
{
    played.cpu_max = "50000 100000\n";
    check_workers(0);
}

CASE(a_real_time_thread_has_no_workers)
{
    played.is_real_time = true;
    check_workers(0);
}

static void *copy_with_low_priority(void *unused)
{
    gpu_use(0);
    if (nice(0) == 19)
        check_skip("the process already has the lowest priority");
    OK(setpriority(PRIO_PROCESS, (id_t)gettid(), 19));
    check_workers(0);
    return unused;
}

CASE(a_thread_of_lower_priority_starts_no_workers)
{
    thread_join(thread_start(copy_with_low_priority, NULL));
}

static atomic_bool has_checked_a_worker;

static void check_cpus_and_signals(void)
{
    sigset_t blocked;
    OK(pthread_sigmask(SIG_BLOCK, NULL, &blocked));
    CHECK(runs_on_cpu(8) && !runs_on_cpu(0));
    CHECK_EQUAL(sigismember(&blocked, SIGTERM), is_worker());
    has_checked_a_worker |= is_worker();
    usleep(1000);
}

CASE(workers_move_to_the_callers_cpus_and_take_no_signals)
{
    CHECK(round_trip(EARNING));
    play_cpus(8, 4);
    played.on_populate = check_cpus_and_signals;
    AWAIT(round_trip(EARNING) && has_checked_a_worker);
}

static void crowd_the_cores(void)
{
    played.is_crowded = true;
    usleep(5000);
}

CASE(the_driver_finishes_a_copy_whose_workers_have_given_way)
{
    size_t size = EARNING + EARNING / 2;
    played.on_populate = crowd_the_cores;
    for (size_t uploaded = size; uploaded >= size; CHECK(seen.uploaded < 20 * size)) {
        size_t before = seen.uploaded;
        uploaded = round_trip(size) ? seen.uploaded - before : size;
    }
    AWAIT(seen.workers == 0);
    played.on_populate = NULL;
    played.is_crowded = false;
    AWAIT(round_trip(EARNING));
}

static void *download(void *stream)
{
    static char back[EARNING];
    gpu_use(0);
    OK(cu.MemcpyDtoHAsync(back, allocate(ON_DEVICE, EARNING), EARNING, stream));
    return NULL;
}

static bool workers_are_asleep(void)
{
    size_t yields = seen.yields;
    usleep(100000);
    return seen.yields == yields;
}

CASE(workers_sleep_while_the_stream_is_busy)
{
    struct hold hold = hold_prepare();
    hold_for(&hold, UNTIL_RELEASED);
    pthread_t thread = thread_start(download, hold.stream);
    AWAIT(seen.yields > 0 && workers_are_asleep());
    CHECK(!hold_has_ended(&hold));
    hold_release(&hold);
    thread_join(thread);
}

static atomic_bool is_stalled, may_go_on;

static void stall_once(void)
{
    if (!atomic_exchange(&is_stalled, true))
        AWAIT(may_go_on);
}

static void *make_a_round_trip(void *unused)
{
    gpu_use(0);
    CHECK(round_trip(EARNING));
    return unused;
}

/* The stalled copy has the workers, and the slots of the first context. */
CASE(a_copy_does_not_queue_behind_one_that_is_stalled)
{
    static char zeros[8 * MIB];
    played.on_populate = stall_once;
    pthread_t thread = thread_start(make_a_round_trip, NULL);
    AWAIT(is_stalled);
    OK(cu.MemcpyHtoDAsync(allocate(ON_DEVICE, sizeof zeros), zeros, sizeof zeros, gpu_stream()));
    create_context(0);
    round_trip(EARNING);
    may_go_on = true;
    thread_join(thread);
}

static void *begin_capture(void *stream)
{
    gpu_use(0);
    OK(cu.StreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    return NULL;
}

static CUstream contested;
static pthread_t capturer;

static void begin_capture_and_crowd(void)
{
    if (!atomic_exchange(&is_stalled, true))
        capturer = thread_start(begin_capture, contested);
    crowd_the_cores();
}

CASE(a_capture_does_not_record_what_the_driver_finishes)
{
    static char zeros[EARNING + EARNING / 2];
    CUdeviceptr block = allocate(ON_DEVICE, sizeof zeros);
    CUgraph graph = NULL;
    size_t nodes = 1;
    contested = gpu_stream();
    fill(block, 1, sizeof zeros, contested);
    played.on_populate = begin_capture_and_crowd;
    OK(cu.MemcpyHtoDAsync(block, zeros, sizeof zeros, contested));
    thread_join(capturer);
    OK(cu.StreamEndCapture(contested, &graph) || cu.GraphGetNodes(graph, NULL, &nodes));
    OK(cu.GraphDestroy(graph));
    CHECK(nodes == 0 && holds_only(block, 0, sizeof zeros, contested));
}

static pid_t child = -1;

/* The pause lets the workers begin tasks, which nobody will finish in the child. */
static void fork_once(void)
{
    usleep(is_worker() ? 20000 : 2000);
    if (!is_worker() && child < 0)
        child = fork();
}

CASE(a_child_that_a_signal_handler_forks_in_mid_copy_gets_an_error)
{
    static char zeros[EARNING];
    CUdeviceptr block = allocate(ON_DEVICE, EARNING);
    played.on_populate = fork_once;
    CUresult result = CUDA_SUCCESS;
    AWAIT((result = cu.MemcpyHtoD(block, zeros, EARNING)) != CUDA_SUCCESS || child >= 0);
    if (child == 0)
        _exit(result == CUDA_ERROR_NOT_INITIALIZED ? 0 : 1);
    int status = 0;
    CHECK(result == CUDA_SUCCESS && waitpid(child, &status, 0) == child);
    OK(status);
}
