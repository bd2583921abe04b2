#include "bench/hooked/neighbours.h"

#include "tests/support/gpu.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COUNT = 8, MILLISECONDS_BETWEEN_PAIRS = 50 };

static struct {
    pid_t process;
    int channel;
} neighbours[COUNT];

static void make_pair(void)
{
    OK(cu.MemFree(allocate(ON_DEVICE, 4 * MIB)));
}

static void obey(int channel)
{
    CHECK(gpu_load());
    gpu_use(0);
    enum order order = CREATE_CONTEXT;
    CUdeviceptr held = 0;
    while (read(channel, &order, sizeof order) == sizeof order) {
        if (order == HOLD_A_BLOCK)
            held = allocate(ON_DEVICE, 512);
        if (order == KEEP_A_CACHE)
            make_pair();
        CHECK_EQUAL(write(channel, &order, sizeof order), sizeof order);
        struct pollfd next = {.fd = channel, .events = POLLIN};
        while (order == KEEP_A_CACHE && poll(&next, 1, MILLISECONDS_BETWEEN_PAIRS) == 0)
            make_pair();
    }
    OK(cu.MemFree(held));
}

void neighbours_start(void)
{
    for (int i = 0; i < COUNT; i++) {
        int ends[2];
        OK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
        neighbours[i].channel = ends[0];
        neighbours[i].process = fork();
        CHECK(neighbours[i].process >= 0);
        if (neighbours[i].process == 0) {
            /* A neighbour ends when the last copy of its parent's end is closed. */
            for (int earlier = 0; earlier <= i; earlier++)
                close(neighbours[earlier].channel);
            obey(ends[1]);
            exit(0);
        }
        close(ends[1]);
    }
}

void neighbours_order(enum order order)
{
    for (int i = 0; i < COUNT; i++)
        CHECK_EQUAL(send(neighbours[i].channel, &order, sizeof order, MSG_NOSIGNAL), sizeof order);
    for (int i = 0; i < COUNT; i++)
        CHECK_EQUAL(read(neighbours[i].channel, &order, sizeof order), sizeof order);
}

void neighbours_end(void)
{
    for (int i = 0; i < COUNT; i++)
        close(neighbours[i].channel);
    for (int i = 0; i < COUNT; i++) {
        int status = 0;
        CHECK_EQUAL(waitpid(neighbours[i].process, &status, 0), neighbours[i].process);
        OK(status);
    }
}
