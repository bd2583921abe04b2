#include "base/nontemporal.h"

#include <stdint.h>
#include <string.h>

/* A sanitizer sees memcpy(), but not these instructions. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)

#include <immintrin.h>

enum { CACHE_LINE = 64, LEAST_SIZE = 4 * CACHE_LINE };

__attribute__((target("avx2"))) static void copy_lines(char *to, const char *from, size_t size)
{
    for (size_t at = 0; at < size; at += CACHE_LINE) {
        __m256i low = _mm256_loadu_si256((const void *)(from + at));
        __m256i high = _mm256_loadu_si256((const void *)(from + at + sizeof low));
        _mm256_stream_si256((void *)(to + at), low);
        _mm256_stream_si256((void *)(to + at + sizeof low), high);
    }
}

void nontemporal_copy(char *to, const char *from, size_t size)
{
    if (size < LEAST_SIZE || !__builtin_cpu_supports("avx2")) {
        memcpy(to, from, size);
        return;
    }
    size_t head = -(uintptr_t)to % CACHE_LINE;
    size_t lines = (size - head) / CACHE_LINE * CACHE_LINE;
    memcpy(to, from, head);
    copy_lines(to + head, from + head, lines);
    memcpy(to + head + lines, from + head + lines, size - head - lines);
}

void nontemporal_fence(void)
{
    _mm_sfence();
}

#else

void nontemporal_copy(char *to, const char *from, size_t size)
{
    memcpy(to, from, size);
}

void nontemporal_fence(void)
{
}

#endif
