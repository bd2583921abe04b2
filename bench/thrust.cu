// thrust [reuse]: prints the median microseconds to make, sort and reduce a vector of 0.2 to 1
// million elements. With "reuse" nothing is allocated in the loop, which no allocator can beat.
#include "bench/timing.cuh"
#include "tests/gpu/check.cuh"

#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>

// A permutation of 0 to count - 1, as the multiplier is a prime above any count.
struct Shuffle {
    unsigned long long count;
    __host__ __device__ unsigned operator()(unsigned i) const
    {
        return i * 2654435761ULL % count;
    }
};

// Thrust holds one temporary at a time here.
struct Scratch {
    using value_type = char;
    thrust::device_vector<char> bytes = thrust::device_vector<char>(64 << 20);
    char *allocate(std::ptrdiff_t)
    {
        return bytes.data().get();
    }
    void deallocate(char *, size_t)
    {
    }
};

static unsigned long long next_count()
{
    static unsigned long long step = 0;
    return 200000 + ++step * 307919 % 800001;
}

template <typename Policy, typename Iterator>
static void sort_and_reduce(Policy policy, Iterator keys, unsigned long long count)
{
    unsigned long long half = count / 2;
    thrust::tabulate(policy, keys, keys + count, Shuffle{count});
    thrust::sort(policy, keys, keys + count);
    OK(thrust::reduce(policy, keys, keys + half, 0ULL) != half * (half - 1) / 2);
}

template <typename Step> static void print_median(Step step)
{
    time_calls(50, step);
    printf("%.1f\n", quantile(time_batches(100000, 50, step), 0.5));
}

static void time_plain_loop()
{
    print_median([] {
        thrust::device_vector<unsigned> keys(next_count());
        sort_and_reduce(thrust::device, keys.begin(), keys.size());
    });
}

static void time_reusing_loop()
{
    Scratch scratch;
    thrust::device_vector<unsigned> keys(1000000);
    print_median([&] {
        unsigned long long count = next_count();
        thrust::fill_n(keys.begin(), count, 0); // as the vector's constructor does
        sort_and_reduce(thrust::cuda::par(scratch), keys.begin(), count);
    });
}

int main(int argc, char **)
{
    argc > 1 ? time_reusing_loop() : time_plain_loop();
}
