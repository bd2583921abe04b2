// Prints the median microseconds for a plain Thrust sort and reduction of 0.2 to 1 million
// elements.
#include "bench/median.cuh"
#include "tests/gpu/check.cuh"

#include <thrust/device_vector.h>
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

int main()
{
    unsigned long long step = 0;
    print_median_microseconds(11, 50, [&] {
        unsigned long long count = 200000 + ++step * 307919 % 800001;
        thrust::device_vector<unsigned> keys(count);
        thrust::tabulate(keys.begin(), keys.end(), Shuffle{count});
        thrust::sort(keys.begin(), keys.end());
        unsigned long long half = count / 2;
        OK(thrust::reduce(keys.begin(), keys.begin() + half, 0ULL) != half * (half - 1) / 2);
    });
}
