#include "interpose/state/registry.h"

#include "base/clock.h"
#include "report/io/output.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAGIC 0x326c6f6f70757067U /* "gpupool2" */

/* The driver takes a process's memory back only some time after the process has lost its lock. */
#define TEARDOWN_TIME (5 * (uint64_t)SECOND)

/* The owner's lock lasts as long as its mapping, and so tells in any container whether it lives. */
#define WHOLE_FILE ((struct flock){.l_type = F_WRLCK})

static struct notice *map(int file)
{
    void *start = mmap(NULL, sizeof(struct notice), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return start == MAP_FAILED ? NULL : start;
}

/* The file is written, and not just extended: on a full /dev/shm a store would raise SIGBUS. */
static bool fill(int file)
{
    static const struct notice blank = {.magic = MAGIC};
    return fcntl(file, F_OFD_SETLK, &WHOLE_FILE) == 0 &&
           output_write(file, (const char *)&blank, sizeof blank) == 0;
}

bool board_post(struct posting *posting)
{
    *posting = (struct posting){.owner = getpid()};
    snprintf(posting->path, sizeof posting->path, BOARD_FOLDER "/" BOARD_PREFIX "%d.XXXXXX",
             posting->owner);
    int file = mkostemp(posting->path, O_CLOEXEC);
    if (file < 0)
        return false;
    posting->notice = fill(file) ? map(file) : NULL;
    if (!posting->notice)
        board_remove(posting);
    close(file);
    return posting->notice != NULL;
}

void board_unmap(const struct posting *posting)
{
    munmap(posting->notice, sizeof *posting->notice);
}

void board_remove(const struct posting *posting)
{
    unlink(posting->path);
}

bool board_owner_is_gone(const struct posting *posting)
{
    return posting->has_ended &&
           (posting->owner <= 0 || (kill(posting->owner, 0) != 0 && errno == ESRCH) ||
            clock_read(BOARD_CLOCK) - posting->notice->seen_at > TEARDOWN_TIME);
}

/* Another user could truncate a file under the mapping, if it were theirs or open to them. */
static bool could_be_notice(const struct stat *status)
{
    return S_ISREG(status->st_mode) && status->st_size == sizeof(struct notice) &&
           status->st_uid == geteuid() && !(status->st_mode & (S_IRWXG | S_IRWXO));
}

bool board_shows(const struct posting *posting)
{
    struct stat status;
    return lstat(posting->path, &status) == 0 && status.st_uid == geteuid();
}

/* Its process ended between creating the file and writing it. */
static bool is_unfinished(const struct stat *status)
{
    return S_ISREG(status->st_mode) && status->st_size == 0 && status->st_uid == geteuid() &&
           time(NULL) - status->st_mtime > (time_t)(TEARDOWN_TIME / SECOND);
}

static bool open_posting(struct posting *posting)
{
    int file = open(posting->path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (file < 0)
        return false;
    struct stat status;
    struct flock lock = WHOLE_FILE;
    bool is_known = fstat(file, &status) == 0;
    posting->notice = is_known && could_be_notice(&status) ? map(file) : NULL;
    posting->has_ended = fcntl(file, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
    close(file);
    if (is_known && posting->has_ended && is_unfinished(&status))
        board_remove(posting);
    return posting->notice != NULL;
}

static void visit_one(const char *name, const char *own, board_visitor *visit, void *data)
{
    struct posting posting = {.owner = (pid_t)strtol(name + strlen(BOARD_PREFIX), NULL, 10)};
    int length = snprintf(posting.path, sizeof posting.path, BOARD_FOLDER "/%s", name);
    if (length >= (int)sizeof posting.path || strcmp(posting.path, own) == 0 ||
        !open_posting(&posting))
        return;
    if (posting.notice->magic == MAGIC && board_owner_is_gone(&posting))
        board_remove(&posting);
    else if (posting.notice->magic == MAGIC)
        visit(&posting, data);
    board_unmap(&posting);
}

void board_visit(const char *own, board_visitor *visit, void *data)
{
    int saved_errno = errno;
    DIR *folder = opendir(BOARD_FOLDER);
    for (const struct dirent *entry = NULL; folder && (entry = readdir(folder));)
        if (strncmp(entry->d_name, BOARD_PREFIX, strlen(BOARD_PREFIX)) == 0)
            visit_one(entry->d_name, own, visit, data);
    if (folder)
        closedir(folder);
    errno = saved_errno;
}

void board_ring(struct notice *notice)
{
    notice->bell++;
    syscall(SYS_futex, &notice->bell, FUTEX_WAKE, INT_MAX);
}

void board_ask(struct notice *notice, struct loan *loan)
{
    atomic_compare_exchange_strong(&loan->asked_at, &(uint64_t){0}, clock_read(BOARD_CLOCK));
    board_ring(notice);
}

void board_sleep(struct notice *notice, uint32_t heard, uint64_t until)
{
    struct timespec deadline = {(time_t)(until / SECOND), (long)(until % SECOND)};
    syscall(SYS_futex, &notice->bell, FUTEX_WAIT_BITSET, heard, &deadline, NULL,
            FUTEX_BITSET_MATCH_ANY);
}
