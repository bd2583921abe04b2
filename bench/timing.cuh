// Each benchmark prints its figures as "name<TAB>value" lines, for bench/run.py to collect.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

inline double microseconds()
{
    auto now = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double, std::micro>(now).count();
}

inline void print_figure(const std::string &name, double value)
{
    printf("%s\t%.4f\n", name.c_str(), value);
}

inline double quantile(std::vector<double> values, double share)
{
    auto at = values.begin() + static_cast<long>(share * (values.size() - 1) + 0.5);
    std::nth_element(values.begin(), at, values.end());
    return *at;
}

// The mean microseconds of a call.
template <typename Call> double time_calls(int calls, Call &&call)
{
    double start = microseconds();
    for (int i = 0; i < calls; i++)
        call();
    return (microseconds() - start) / calls;
}

// The means of batches of calls: at least five batches, and as many as fit in `duration`.
template <typename Call> std::vector<double> time_batches(double duration, int calls, Call &&call)
{
    std::vector<double> times;
    for (double end = microseconds() + duration; times.size() < 5 || microseconds() < end;)
        times.push_back(time_calls(calls, call));
    return times;
}

// Warms up for half of `duration` first. A batch lasts about 100 us, to hide the clock's cost.
template <typename Call> double median_microseconds(double duration, Call &&call)
{
    double rough = quantile(time_batches(duration / 2, 1, call), 0.5);
    return quantile(time_batches(duration, 1 + static_cast<int>(100 / rough), call), 0.5);
}
