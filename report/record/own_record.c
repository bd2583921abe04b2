#include "report/record/own_record.h"

#include "base/child_reset.h"
#include "base/sandbox.h"
#include "base/thread.h"
#include "report/io/output.h"
#include "report/record/shared_record.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum { FIRST_CAPACITY = 256 << 10 };

static struct {
    struct record *record;
    size_t capacity;
    entry_id counts[ENTRY_TYPE_COUNT];
    char path[SHARED_PATH_SIZE]; /* empty if the record is private */
} own;
RESET_IN_CHILD(own);

struct record *own_record(void)
{
    return own.record;
}

void own_record_unshare(void)
{
    if (own.path[0])
        unlink(own.path);
    own.path[0] = '\0';
}

/*
 * The file is written, and not just extended: on a full /dev/shm a store would raise SIGBUS. It is
 * opened each time, as the host may close any descriptor. The first mapping keeps its lock.
 */
static bool share(char *part, size_t size)
{
    if (sandbox_has_tightened())
        return false;
    int file = own.capacity == 0 ? shared_record_create(own.path)
                                 : open(own.path, O_RDWR | O_APPEND | O_CLOEXEC | O_NOFOLLOW);
    if (file < 0)
        return false;
    bool is_shared = output_write(file, part, size) == 0 &&
                     mmap(part, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
                          (off_t)own.capacity) != MAP_FAILED;
    close(file);
    return is_shared;
}

/* A forked child that kept the mapping would keep the lock too, and pass for its parent. */
static bool double_capacity(char *start)
{
    size_t size = own.capacity ?: FIRST_CAPACITY;
    char *part = start + own.capacity;
    int saved_errno = errno;
    int cancellation = thread_defer_cancellation();
    bool has_grown = own.capacity < RECORD_LIMIT && !mprotect(part, size, PROT_READ | PROT_WRITE);
    if (has_grown && !share(part, size))
        own_record_unshare();
    if (has_grown)
        madvise(part, size, MADV_DONTFORK);
    own.capacity += has_grown ? size : 0;
    thread_restore_cancellation(cancellation);
    errno = saved_errno;
    return has_grown;
}

bool own_record_open(void)
{
    void *start = mmap(NULL, RECORD_LIMIT, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return false;
    if (!double_capacity(start)) {
        munmap(start, RECORD_LIMIT);
        return false;
    }
    own.record = start;
    *own.record = (struct record){
        .magic = RECORD_MAGIC, .version = RECORD_VERSION, .length = sizeof *own.record};
    return true;
}

static struct entry *draft(void)
{
    return (struct entry *)((char *)own.record + own.record->length);
}

void *own_record_draft(enum entry_type type, size_t size)
{
    size = roundup(size, (size_t)RECORD_ALIGNMENT);
    while (own.record->length + size > own.capacity) {
        if (!double_capacity((char *)own.record)) {
            own.record->incomplete = true;
            return NULL;
        }
    }
    *draft() = (struct entry){.type = type, .size = (uint32_t)size};
    return draft();
}

/* Another process may be reading the record, and takes all that is within its length. */
entry_id own_record_commit(void)
{
    const struct entry *entry = draft();
    __atomic_store_n(&own.record->length, own.record->length + entry->size, __ATOMIC_RELEASE);
    return ++own.counts[entry->type];
}
