// crowd plain|async: many threads that allocate and free, with every pair timed.
#include "bench/allocators.cuh"
#include "bench/timing.cuh"

#include <atomic>
#include <thread>

static constexpr size_t SIZE = 4 << 20;
static constexpr double WARMING_TIME = 50000, DURATION = 200000;

enum Phase { STARTING, WARMING, TIMING, ENDING };

struct Tally {
    long pairs = 0;
    double slowest = 0;
};

static void work_for(double time)
{
    for (double end = time ? microseconds() + time : 0; time && microseconds() < end;) {
    }
}

static void sleep_for(double time)
{
    std::this_thread::sleep_for(std::chrono::duration<double, std::micro>(time));
}

template <typename Allocator>
static Tally make_pairs(Allocator &allocator, cudaStream_t stream, double work,
                        const std::atomic<Phase> &phase)
{
    Tally tally;
    OK(cudaSetDevice(0));
    while (phase == STARTING)
        sleep_for(200);
    for (Phase now = WARMING; (now = phase) != ENDING; work_for(work)) {
        double time =
            time_calls(1, [&] { allocator.free(allocator.allocate(SIZE, stream), SIZE, stream); });
        if (now == TIMING)
            tally = {tally.pairs + 1, std::max(tally.slowest, time)};
    }
    return tally;
}

// `work` is the time that a thread spends on the CPU between its pairs.
template <typename Allocator> static void time_crowd(Allocator &allocator, int count, int work)
{
    std::atomic<Phase> phase{STARTING};
    std::vector<Tally> tallies(count);
    std::vector<std::thread> threads;
    for (Tally &tally : tallies) {
        cudaStream_t stream = nullptr;
        OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        threads.emplace_back([&, stream] { tally = make_pairs(allocator, stream, work, phase); });
    }
    phase = WARMING;
    sleep_for(WARMING_TIME);
    double elapsed = time_calls(1, [&] {
        phase = TIMING;
        sleep_for(DURATION);
        phase = ENDING;
    });

    Tally all;
    for (int i = 0; i < count; i++) {
        threads[i].join();
        all = {all.pairs + tallies[i].pairs, std::max(all.slowest, tallies[i].slowest)};
    }
    std::string name = "crowd of " + std::to_string(count) + (work ? " at work" : "");
    print_figure(name, elapsed / all.pairs);
    print_figure(name + ", slowest", all.slowest);
}

template <typename Allocator> static int time_all()
{
    Allocator allocator;
    time_crowd(allocator, 16, 0);
    time_crowd(allocator, 16, 20);
    time_crowd(allocator, 64, 0);
    return 0;
}

int main(int argc, char **argv)
{
    std::string name = argc > 1 ? argv[1] : "";
    return name == "plain" ? time_all<Plain>() : name == "async" ? time_all<Async>() : 2;
}
