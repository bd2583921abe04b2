#include "command/launch/witness.h"

#include "base/clock.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* A scheduler signals a job's processes one by one. */
#define SPREAD (20 * MILLISECOND)

/* timeout(1) signals the command and then its group, and the program needs only one of the two. */
#define MEMORY (100 * MILLISECOND)

enum { ANSWER_TIMEOUT_MS = 1000 };

static int channel = -1;

/* `pkill gpupool` and `pkill -f` must not reach the witness, as they miss the program. */
static void hide_name(void)
{
    static const char name[] = "witness";
    size_t size = 0;
    FILE *arguments = fopen("/proc/self/cmdline", "re");
    while (arguments && fgetc(arguments) != EOF)
        size++;
    strncpy(program_invocation_name, size < sizeof name ? "" : name, size);
    prctl(PR_SET_NAME, name);
}

static _Noreturn void answer(int command)
{
    static uint64_t remembered_until[NSIG];
    for (unsigned char number = 0; read(command, &number, 1) == 1 && number < NSIG;) {
        bool is_seen = clock_nanoseconds() < remembered_until[number];
        struct timespec wait = timespec_of(is_seen ? 0 : SPREAD);
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, number);
        if (sigtimedwait(&only, NULL, &wait) == number) {
            remembered_until[number] = clock_nanoseconds() + MEMORY;
            is_seen = true;
        }
        send(command, &is_seen, 1, MSG_NOSIGNAL);
    }
    _exit(0);
}

void witness_start(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    if (fork() == 0) {
        close(ends[0]);
        hide_name();
        answer(ends[1]);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    channel = ends[0];
}

/* A witness that is late once is not asked again, or its answers would be one behind. */
bool witness_has_seen(int number)
{
    unsigned char question = (unsigned char)number;
    bool is_seen = false;
    if (send(channel, &question, 1, MSG_NOSIGNAL) != 1 ||
        poll(&(struct pollfd){.fd = channel, .events = POLLIN}, 1, ANSWER_TIMEOUT_MS) != 1 ||
        read(channel, &is_seen, 1) != 1)
        channel = -1;
    return is_seen;
}
