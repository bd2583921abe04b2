#include "report/record/own_record.h"

#include "base/child_reset.h"
#include "base/sandbox.h"
#include "base/thread.h"
#include "report/io/output.h"
#include "report/record/shared_record.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum { FIRST_CAPACITY = 256 << 10 };

static struct {
    struct record *record;
    const bool *is_mapped; /* false in any child, even one that ran no fork handler */
    size_t capacity, limit;
    size_t end; /* of the entries before the trailer */
    void *trailer;
    size_t trailer_size;
    entry_id counts[ENTRY_TYPE_COUNT];
    char path[SHARED_PATH_SIZE]; /* empty if the record is private */
} own;
RESET_IN_CHILD(own);

struct record *own_record(void)
{
    return own.record && *own.is_mapped ? own.record : NULL;
}

void own_record_unshare(void)
{
    if (own.record)
        own.record->is_withdrawn = true;
    if (own.path[0] && !sandbox_has_tightened())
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
    bool has_grown = own.capacity < own.limit && !mprotect(part, size, PROT_READ | PROT_WRITE);
    if (has_grown && !share(part, size))
        own_record_unshare();
    if (has_grown)
        madvise(part, size, MADV_DONTFORK);
    own.capacity += has_grown ? size : 0;
    thread_restore_cancellation(cancellation);
    errno = saved_errno;
    return has_grown;
}

static void *map_private(size_t size, int protection)
{
    void *start = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

/* After mlockall(), even addresses that are only reserved count against a small limit. */
static void *reserve(void)
{
    for (own.limit = RECORD_LIMIT; own.limit >= FIRST_CAPACITY; own.limit /= 4) {
        void *start = map_private(own.limit, PROT_NONE);
        if (start)
            return start;
    }
    return NULL;
}

bool own_record_open(void)
{
    bool *is_mapped = map_private(1, PROT_READ | PROT_WRITE);
    struct record *record = is_mapped ? reserve() : NULL;
    if (!record || !double_capacity((char *)record))
        return false;
    madvise(is_mapped, 1, MADV_WIPEONFORK);
    *is_mapped = true;
    *record =
        (struct record){.magic = RECORD_MAGIC, .version = RECORD_VERSION, .length = sizeof *record};
    own.is_mapped = is_mapped;
    own.end = sizeof *record;
    own.record = record;
    return true;
}

/* Another process may be reading the record, and takes all that is within its length. */
static void set_length(size_t length)
{
    __atomic_store_n(&own.record->length, (uint32_t)length, __ATOMIC_RELEASE);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* Where the next entry goes, with the trailer out of its way; or NULL. */
static void *open_end(size_t size)
{
    while (own.end + size > own.capacity) {
        if (!double_capacity((char *)own.record)) {
            own.record->incomplete = true;
            return NULL;
        }
    }
    set_length(own.end);
    return (char *)own.record + own.end;
}

static void put_trailer(void)
{
    void *place = own.trailer ? open_end(own.trailer_size) : NULL;
    if (place)
        memcpy(place, own.trailer, own.trailer_size);
    set_length(own.end + (place ? own.trailer_size : 0));
}

void *own_record_draft(enum entry_type type, size_t size)
{
    size = roundup(size, (size_t)RECORD_ALIGNMENT);
    struct entry *entry = open_end(size);
    if (!entry)
        return NULL;
    memset(entry, 0, size);
    *entry = (struct entry){.type = type, .size = (uint32_t)size};
    return entry;
}

entry_id own_record_commit(void)
{
    const struct entry *entry = (const struct entry *)((char *)own.record + own.end);
    own.end += entry->size;
    put_trailer();
    return ++own.counts[entry->type];
}

void own_record_set_trailer(void *entries, size_t size)
{
    free(own.trailer);
    own.trailer = entries;
    own.trailer_size = size;
    put_trailer();
}
