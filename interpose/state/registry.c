#include "interpose/state/registry.h"

#include "base/prefix.h"
#include "base/timeouts.h"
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

/* The owner's lock lasts as long as its mapping, and so tells in any container whether it lives. */
#define WHOLE_FILE ((struct flock){.l_type = F_WRLCK})

static struct process_entry *map(int file)
{
    void *start =
        mmap(NULL, sizeof(struct process_entry), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return start == MAP_FAILED ? NULL : start;
}

/* The file is written, and not just extended: on a full /dev/shm a store would raise SIGBUS. */
static bool fill(int file)
{
    static const struct process_entry blank = {.magic = MAGIC};
    return fcntl(file, F_OFD_SETLK, &WHOLE_FILE) == 0 &&
           output_write(file, (const char *)&blank, sizeof blank) == 0;
}

bool registry_add(struct attachment *attachment)
{
    *attachment = (struct attachment){.owner = getpid()};
    snprintf(attachment->path, sizeof attachment->path,
             REGISTRY_FOLDER "/" REGISTRY_PREFIX "%d.XXXXXX", attachment->owner);
    int file = mkostemp(attachment->path, O_CLOEXEC);
    if (file < 0)
        return false;
    attachment->entry = fill(file) ? map(file) : NULL;
    if (!attachment->entry)
        registry_remove(attachment);
    close(file);
    return attachment->entry != NULL;
}

void registry_detach(const struct attachment *attachment)
{
    munmap(attachment->entry, sizeof *attachment->entry);
}

void registry_remove(const struct attachment *attachment)
{
    unlink(attachment->path);
}

bool registry_owner_is_gone(const struct attachment *attachment)
{
    return attachment->has_ended &&
           (attachment->owner <= 0 || (kill(attachment->owner, 0) != 0 && errno == ESRCH) ||
            clock_read(REGISTRY_CLOCK) - attachment->entry->seen_at > PROCESS_TEARDOWN_TIMEOUT);
}

/* Another user could truncate a file under the mapping, if it were theirs or open to them. */
static bool could_be_entry(const struct stat *status)
{
    return S_ISREG(status->st_mode) && status->st_size == sizeof(struct process_entry) &&
           status->st_uid == geteuid() && !(status->st_mode & (S_IRWXG | S_IRWXO));
}

bool registry_lists(const struct attachment *attachment)
{
    struct stat status;
    return lstat(attachment->path, &status) == 0 && status.st_uid == geteuid();
}

static bool is_unwritten(const struct stat *status)
{
    return S_ISREG(status->st_mode) && status->st_size == 0 && status->st_uid == geteuid();
}

/* Its process ended between creating the file and writing it. */
static bool is_unfinished(const struct stat *status)
{
    return is_unwritten(status) &&
           time(NULL) - status->st_mtime > (time_t)(PROCESS_TEARDOWN_TIMEOUT / SECOND);
}

static int open_entry(const struct attachment *attachment)
{
    return open(attachment->path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
}

static bool is_unlocked(int file)
{
    struct flock lock = WHOLE_FILE;
    return fcntl(file, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
}

bool registry_owner_lives(const struct attachment *attachment)
{
    int file = open_entry(attachment);
    if (file < 0)
        return false;
    bool lives = !is_unlocked(file);
    close(file);
    return lives;
}

/* Maps the file if it is an entry. False if it was not mapped, but could be later. */
static bool attach(struct attachment *attachment)
{
    int file = open_entry(attachment);
    if (file < 0)
        return errno != EMFILE && errno != ENFILE && errno != ENOMEM && errno != EINTR;
    struct stat status;
    bool is_known = fstat(file, &status) == 0;
    attachment->entry = is_known && could_be_entry(&status) ? map(file) : NULL;
    attachment->has_ended = is_unlocked(file);
    close(file);
    if (is_known && attachment->has_ended && is_unfinished(&status))
        registry_remove(attachment);
    return attachment->entry || (is_known && !could_be_entry(&status) && !is_unwritten(&status));
}

static bool attach_one(const char *name, const char *own, struct visitor adopter)
{
    struct attachment attachment = {.owner =
                                        (pid_t)strtol(name + strlen(REGISTRY_PREFIX), NULL, 10)};
    int length = snprintf(attachment.path, sizeof attachment.path, REGISTRY_FOLDER "/%s", name);
    if (length >= (int)sizeof attachment.path || strcmp(attachment.path, own) == 0)
        return true;
    bool is_final = attach(&attachment);
    if (!attachment.entry)
        return is_final;
    bool is_readable = attachment.entry->magic == MAGIC;
    if (is_readable && !registry_owner_is_gone(&attachment)) {
        adopter.visit(&attachment, adopter.data);
        return true;
    }
    if (is_readable)
        registry_remove(&attachment);
    registry_detach(&attachment);
    return true;
}

bool registry_attach_each(const char *own, struct visitor adopter)
{
    int saved_errno = errno;
    DIR *folder = opendir(REGISTRY_FOLDER);
    bool is_complete = folder != NULL;
    for (const struct dirent *entry = NULL; folder && (entry = readdir(folder));)
        if (starts_with(entry->d_name, REGISTRY_PREFIX))
            is_complete &= attach_one(entry->d_name, own, adopter);
    if (folder)
        closedir(folder);
    errno = saved_errno;
    return is_complete;
}

static void visit_and_detach(const struct attachment *attachment, void *data)
{
    const struct visitor *visitor = data;
    visitor->visit(attachment, visitor->data);
    registry_detach(attachment);
}

void registry_visit(const char *own, struct visitor visitor)
{
    registry_attach_each(own, (struct visitor){.visit = visit_and_detach, .data = &visitor});
}

void registry_wake(struct process_entry *entry)
{
    entry->wake_futex++;
    syscall(SYS_futex, &entry->wake_futex, FUTEX_WAKE, INT_MAX);
}

void registry_ask(struct process_entry *entry, struct reclaimable *reclaimable)
{
    atomic_compare_exchange_strong(&reclaimable->asked_at, &(uint64_t){0},
                                   clock_read(REGISTRY_CLOCK));
    registry_wake(entry);
}

void registry_sleep(struct process_entry *entry, uint32_t heard, uint64_t until)
{
    struct timespec deadline = timespec_of(until);
    syscall(SYS_futex, &entry->wake_futex, FUTEX_WAIT_BITSET, heard, &deadline, NULL,
            FUTEX_BITSET_MATCH_ANY);
}
