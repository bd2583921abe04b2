#include "interpose/state/board.h"

#include "base/clock.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAGIC 0x316c6f6f70757067U /* "gpupool1" */

enum { OWNER_ONLY = 0600, PERMISSIONS = 0777 };

/* The driver takes a process's memory back only some time after the process has lost its notice. */
#define TEARDOWN_TIME (5 * (uint64_t)SECOND)

/*
 * Attaching and detaching go straight to the kernel. UCX patches glibc's shmat() and shmdt(), and
 * its patches use a table that its destructor has freed before the last visit to the board.
 */
static struct notice *attach(int id)
{
    long address = syscall(SYS_shmat, id, NULL, 0);
    return address == -1 ? NULL : host_pointer((uint64_t)address);
}

bool board_post(struct posting *posting)
{
    int id = shmget(IPC_PRIVATE, sizeof(struct notice), OWNER_ONLY);
    if (id < 0)
        return false;
    *posting = (struct posting){attach(id), id, getpid()};
    if (posting->notice)
        posting->notice->magic = MAGIC;
    else
        board_remove(posting);
    return posting->notice != NULL;
}

void board_detach(const struct posting *posting)
{
    syscall(SYS_shmdt, posting->notice);
}

void board_remove(const struct posting *posting)
{
    shmctl(posting->id, IPC_RMID, NULL);
}

bool board_owner_is_gone(const struct posting *posting)
{
    return posting->owner > 0 && kill(posting->owner, 0) != 0 && errno == ESRCH;
}

/* A segment can be given away, so its creator counts as well as its owner. */
static bool could_be_notice(const struct shmid_ds *status, uid_t user)
{
    return status->shm_segsz == sizeof(struct notice) && status->shm_perm.cuid == user &&
           status->shm_perm.uid == user && (status->shm_perm.mode & PERMISSIONS) == OWNER_ONLY;
}

/* The owner's PID does not tell: it outlasts an exec, and means nothing in another container. */
static void note_if_ended(const struct posting *posting)
{
    struct shmid_ds status;
    if (shmctl(posting->id, IPC_STAT, &status) == 0 && status.shm_nattch == 1)
        atomic_compare_exchange_strong(&posting->notice->ended_at, &(uint64_t){0},
                                       clock_read(BOARD_CLOCK));
}

static bool is_stale(const struct posting *posting)
{
    uint64_t ended_at = posting->notice->ended_at;
    return board_owner_is_gone(posting) ||
           (ended_at && clock_read(BOARD_CLOCK) - ended_at > TEARDOWN_TIME);
}

static void visit_one(int id, const struct shmid_ds *status,
                      void (*visit)(const struct posting *, void *), void *data)
{
    struct posting posting = {attach(id), id, status->shm_cpid};
    if (!posting.notice)
        return;
    if (posting.notice->magic == MAGIC) {
        if (status->shm_nattch == 0)
            note_if_ended(&posting);
        if (is_stale(&posting))
            board_remove(&posting);
        else
            visit(&posting, data);
    }
    board_detach(&posting);
}

/* gVisor has no table of segments: `used_ids` is its highest ID, and it takes IDs for places. */
void board_visit(const struct posting *own, void (*visit)(const struct posting *, void *),
                 void *data)
{
    struct shm_info table = {0};
    int highest = shmctl(0, SHM_INFO, (struct shmid_ds *)&table);
    uid_t user = geteuid();
    for (int place = MAX(highest, table.used_ids); place >= 0; place--) {
        struct shmid_ds status;
        int id = shmctl(place, SHM_STAT, &status);
        id = id ?: place;
        if (id >= 0 && !(own && id == own->id) && could_be_notice(&status, user))
            visit_one(id, &status, visit, data);
    }
}

struct loan *board_loan_on(struct notice *notice, const CUuuid *uuid)
{
    bool is_known = memcmp(uuid, &(CUuuid){0}, sizeof *uuid) != 0;
    for (size_t i = 0; is_known && i < NOTICE_GPUS; i++)
        if (memcmp(&notice->gpus[i].uuid, uuid, sizeof *uuid) == 0)
            return &notice->gpus[i].loan;
    return NULL;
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
    syscall(SYS_futex, &notice->bell, FUTEX_WAIT_BITSET, heard, until ? &deadline : NULL, NULL,
            FUTEX_BITSET_MATCH_ANY);
}
