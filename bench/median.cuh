#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

// Times `batches` batches of `calls` calls each, after one batch to warm up.
template <typename Call> void print_median_microseconds(int batches, int calls, Call call)
{
    std::vector<double> times;
    for (int batch = -1; batch < batches; batch++) {
        auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < calls; i++)
            call();
        std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
        if (batch >= 0)
            times.push_back(time.count() / calls);
    }
    std::sort(times.begin(), times.end());
    printf("%.3f\n", times[times.size() / 2]);
}
