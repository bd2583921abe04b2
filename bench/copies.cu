// copies pageable|pinned JOB: copies between the host and the GPU, timed until the data has
// arrived.
#include "bench/timing.cuh"
#include "tests/gpu/check.cuh"

#include <cstring>
#include <map>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static constexpr size_t KIB = 1 << 10, MIB = 1 << 20, LARGEST = 256 * MIB;
static constexpr double DURATION = 60000;
static constexpr int RANKS = 8;

static bool is_pinned;
static char *host, *device;

static void *map(size_t size, int flags)
{
    return mmap(nullptr, size, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);
}

static void allocate()
{
    if (is_pinned)
        OK(cudaMallocHost(&host, LARGEST));
    else
        host = static_cast<char *>(map(LARGEST, MAP_PRIVATE));
    memset(host, 1, LARGEST);
    OK(cudaMalloc(&device, LARGEST));
}

static void copy(char *buffer, size_t size, bool is_upload)
{
    OK(is_upload ? cudaMemcpy(device, buffer, size, cudaMemcpyHostToDevice)
                 : cudaMemcpy(buffer, device, size, cudaMemcpyDeviceToHost));
    OK(cudaStreamSynchronize(nullptr));
}

static std::string name_of(size_t size, bool is_upload)
{
    return (size < MIB ? std::to_string(size / KIB) + " KiB"
                       : std::to_string(size / MIB) + " MiB") +
           (is_upload ? " up" : " down");
}

static void time_sizes(std::initializer_list<size_t> sizes, const std::string &suffix = "")
{
    for (size_t size : sizes)
        for (bool is_upload : {true, false})
            print_figure(name_of(size, is_upload) + suffix,
                         median_microseconds(DURATION, [&] { copy(host, size, is_upload); }));
}

// The threads of a staged copy have gone to sleep by the next one.
static void time_after_pauses()
{
    for (bool is_upload : {true, false}) {
        std::vector<double> times;
        for (; times.size() < 60; usleep(1000))
            times.push_back(time_calls(1, [&] { copy(host, 4 * MIB, is_upload); }));
        print_figure(name_of(4 * MIB, is_upload) + ", after a pause", quantile(times, 0.5));
    }
}

static void time_untouched()
{
    std::vector<double> times;
    while (times.size() < 3) {
        char *fresh = static_cast<char *>(map(LARGEST, MAP_PRIVATE));
        times.push_back(time_calls(1, [&] { copy(fresh, LARGEST, false); }));
        munmap(fresh, LARGEST);
    }
    print_figure("256 MiB down, untouched", quantile(times, 0.5));
}

static void time_3d(const std::string &name, cudaMemcpy3DParms up)
{
    up.kind = cudaMemcpyHostToDevice;
    cudaMemcpy3DParms down = up;
    std::swap(down.srcArray, down.dstArray);
    std::swap(down.srcPtr, down.dstPtr);
    down.kind = cudaMemcpyDeviceToHost;
    for (const cudaMemcpy3DParms *how : {&up, &down})
        print_figure(name + (how == &up ? " up" : " down"), median_microseconds(DURATION, [&] {
                         OK(cudaMemcpy3D(how) || cudaStreamSynchronize(nullptr));
                     }));
}

static void time_rows(const std::string &name, size_t width, size_t host_pitch, size_t rows)
{
    size_t pitch = (width / 512 + 1) * 512;
    print_figure(
        name + " up", median_microseconds(DURATION, [&] {
            OK(cudaMemcpy2D(device, pitch, host, host_pitch, width, rows, cudaMemcpyHostToDevice) ||
               cudaStreamSynchronize(nullptr));
        }));
    print_figure(
        name + " down", median_microseconds(DURATION, [&] {
            OK(cudaMemcpy2D(host, host_pitch, device, pitch, width, rows, cudaMemcpyDeviceToHost));
        }));
}

static void time_shapes()
{
    time_rows("64 MiB 2D", 16 * KIB, 16 * KIB, 4 * KIB);
    time_rows("16 MiB in narrow rows", 512, KIB, 32 * KIB);
    time_rows("16 MiB in sparse rows", 64 * KIB, 256 * KIB, 256);
    cudaChannelFormatDesc floats = cudaCreateChannelDesc<float>();
    cudaMemcpy3DParms volume = {};
    volume.srcPtr = make_cudaPitchedPtr(host, 256 * sizeof(float), 256, 256);
    volume.extent = make_cudaExtent(256, 256, 256);
    OK(cudaMalloc3DArray(&volume.dstArray, &floats, volume.extent));
    time_3d("64 MiB 3D array", volume);
}

static void time_large()
{
    allocate();
    time_sizes({4 * MIB, 16 * MIB, LARGEST});
    if (!is_pinned)
        time_untouched();
}

static void time_others()
{
    allocate();
    time_sizes({4 * KIB, MIB});
    time_shapes();
    time_after_pauses();
}

static void time_on_cores(int count)
{
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    for (int cpu = 0; CPU_COUNT(&cpus) > count; cpu++)
        CPU_CLR(cpu, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    allocate();
    time_sizes({4 * KIB, MIB, 4 * MIB, 16 * MIB, LARGEST},
               count == 1 ? ", 1 core" : ", " + std::to_string(count) + " cores");
}

// A figure is the time from when all the ranks begin until the last has finished, for each copy.
static void run_rank(pthread_barrier_t *barrier, bool prints)
{
    allocate();
    for (size_t size : {MIB, 4 * MIB, 16 * MIB, LARGEST}) {
        for (bool is_upload : {true, false}) {
            int copies = static_cast<int>(4 * LARGEST / size);
            time_calls(copies / 4, [&] { copy(host, size, is_upload); }); // to warm up
            pthread_barrier_wait(barrier);
            double time = time_calls(1, [&] {
                time_calls(copies, [&] { copy(host, size, is_upload); });
                pthread_barrier_wait(barrier);
            });
            if (prints)
                print_figure(name_of(size, is_upload) + ", 8 ranks", time / copies);
        }
    }
}

static void time_ranks()
{
    auto *barrier = static_cast<pthread_barrier_t *>(map(sizeof(pthread_barrier_t), MAP_SHARED));
    pthread_barrierattr_t shared;
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(barrier, &shared, RANKS);
    int rank = 1;
    while (rank < RANKS && fork() != 0)
        rank++;
    alarm(120); // a rank that has failed would leave the others at the barrier
    run_rank(barrier, rank == RANKS);
    while (wait(nullptr) > 0) {
    }
}

int main(int count, char **arguments)
{
    const std::map<std::string, void (*)()> jobs = {{"copies", time_large},
                                                    {"copies-other", time_others},
                                                    {"copies-1-core", [] { time_on_cores(1); }},
                                                    {"copies-2-cores", [] { time_on_cores(2); }},
                                                    {"copies-8-ranks", time_ranks}};
    if (count != 3 || !jobs.count(arguments[2]))
        return 2;
    is_pinned = arguments[1] == std::string("pinned");
    jobs.at(arguments[2])();
}
