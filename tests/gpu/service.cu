// A C++ program that leaks 256 MiB a second until it is stopped.
#include <chrono>
#include <cstdio>
#include <list>
#include <thread>
#include <thrust/device_vector.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

using namespace std::chrono;

const size_t MIB = 1 << 20;

static void remember(std::list<thrust::device_vector<char>> &kept, double seconds)
{
    while (kept.size() < seconds * 16)
        kept.emplace_back(16 * MIB);
}

static void handle_request()
{
    thrust::device_vector<int> keys(MIB);
    thrust::sequence(keys.rbegin(), keys.rend());
    thrust::sort(keys.begin(), keys.end());
}

int main()
{
    thrust::device_vector<char> table(320 * MIB); /* holds 320 */
    std::list<thrust::device_vector<char>> kept;
    puts("ready");
    fflush(stdout);
    for (auto start = steady_clock::now(); steady_clock::now() - start < seconds(20);) {
        handle_request();
        remember(kept, duration<double>(steady_clock::now() - start).count());
        std::this_thread::sleep_for(milliseconds(5));
    }
}
