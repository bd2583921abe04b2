#include "interpose/reclaim/neighbours.h"

#include "base/thread.h"
#include "base/timeouts.h"
#include "interpose/driver/gpu.h"
#include "interpose/reclaim/reclaimer.h"
#include "interpose/state/listing.h"
#include "interpose/state/process_entry.h"

#include <string.h>

struct scan {
    CUuuid uuid;
    void (*visit)(struct scan *, const struct attachment *, struct reclaimable *);
    enum answer answer;
    uint64_t since;    /* for asking */
    uint64_t deadline; /* this and the next are for waiting */
    pid_t ignored;
    size_t capacity; /* for counting */
    struct reclaimable_total *sum;
};

static bool is_known(const CUuuid *uuid)
{
    return memcmp(uuid, &(CUuuid){0}, sizeof *uuid) != 0;
}

static void visit_gpus(const struct attachment *attachment, void *data)
{
    struct scan *scan = data;
    for (size_t i = 0; i < ENTRY_GPUS; i++) {
        if (memcmp(&attachment->entry->gpus[i].uuid, &scan->uuid, sizeof scan->uuid) == 0) {
            scan->answer = MAX(scan->answer, ANSWER_EMPTY);
            scan->visit(scan, attachment, &attachment->entry->gpus[i].reclaimable);
            return;
        }
    }
}

WITHOUT_LOCK static void scan_neighbours(struct scan *scan, gpu_set gpus)
{
    FOR_EACH_GPU (gpus, device) {
        scan->uuid = process_entry_uuid_of(device);
        if (is_known(&scan->uuid))
            process_entry_visit_neighbours((struct visitor){.visit = visit_gpus, .data = scan});
    }
}

/* A time in the future is long past too, since the difference wraps round. */
static bool has_passed(uint64_t since, uint64_t duration)
{
    return clock_read(REGISTRY_CLOCK) - since > duration;
}

static bool is_overdue(const struct attachment *attachment, uint64_t asked_at)
{
    const struct process_entry *entry = attachment->entry;
    bool is_at_work = entry->is_working && !attachment->has_ended &&
                      !has_passed(entry->seen_at, NEIGHBOUR_WORK_TIMEOUT);
    return !is_at_work && has_passed(asked_at, NEIGHBOUR_SILENCE_TIMEOUT);
}

static bool has_released_since(const struct process_entry *entry, uint64_t since)
{
    uint64_t settles_at = entry->settles_at;
    return settles_at >= since &&
           settles_at <= clock_read(REGISTRY_CLOCK) + LONGEST_CREDIBLE_RELEASE;
}

/* The bytes are read first, because a reclaimer marks its release before they fall. */
static void ask(struct scan *scan, const struct attachment *attachment,
                struct reclaimable *reclaimable)
{
    bool has_cache = reclaimable->bytes > 0;
    uint64_t asked_at = reclaimable->asked_at;
    bool is_stopped = asked_at && !attachment->has_ended && is_overdue(attachment, asked_at);
    if (has_cache)
        registry_ask(attachment->entry, reclaimable);
    if ((has_cache && !is_stopped) || attachment->has_ended ||
        has_released_since(attachment->entry, scan->since))
        scan->answer = ANSWER_GIVEN;
}

/* A process that is ending cannot answer, but its memory comes back as it goes. */
static void await_answer(struct scan *scan, const struct attachment *attachment,
                         struct reclaimable *reclaimable)
{
    uint64_t asked_at = reclaimable->asked_at;
    if (attachment->owner == scan->ignored)
        return;
    while (asked_at && reclaimable->asked_at == asked_at && reclaimable->bytes > 0 &&
           !is_overdue(attachment, asked_at) && !registry_owner_is_gone(attachment)) {
        if (clock_nanoseconds() >= scan->deadline) {
            scan->answer = ANSWER_PENDING;
            return;
        }
        thread_sleep(RELEASE_POLL_PERIOD);
    }
}

WITHOUT_LOCK static enum answer wait_a_round(gpu_set gpus, pid_t ignored)
{
    struct scan scan = {.visit = await_answer,
                        .deadline = clock_nanoseconds() + NEIGHBOUR_ROUND,
                        .ignored = ignored};
    scan_neighbours(&scan, gpus);
    return MAX(scan.answer, ANSWER_GIVEN);
}

enum answer neighbours_wait(gpu_set gpus)
{
    return wait_a_round(gpus, 0);
}

enum answer neighbours_ask(gpu_set gpus, uint64_t since)
{
    struct scan scan = {.visit = ask, .since = since};
    scan_neighbours(&scan, gpus);
    /* An entry that was read early may have gained the cache that a later one had just lost. */
    if (scan.answer == ANSWER_EMPTY)
        scan_neighbours(&scan, gpus);
    return scan.answer == ANSWER_GIVEN ? neighbours_wait(gpus) : scan.answer;
}

void neighbours_ask_and_wait(gpu_set gpus, pid_t ignored)
{
    uint64_t deadline = clock_nanoseconds() + NEIGHBOUR_WORK_TIMEOUT;
    scan_neighbours(&(struct scan){.visit = ask}, gpus);
    while (wait_a_round(gpus, ignored) == ANSWER_PENDING && clock_nanoseconds() < deadline) {
    }
}

/* A reclaimer that is stopped, or held up in the driver, can return nothing at once. */
static void count(struct scan *scan, const struct attachment *attachment,
                  struct reclaimable *reclaimable)
{
    uint64_t bytes = reclaimable->ready_bytes;
    uint64_t settles_at = attachment->entry->settles_at;
    if (attachment->has_ended ||
        has_passed(attachment->entry->seen_at, NEIGHBOUR_SILENCE_TIMEOUT) || bytes > scan->capacity)
        return;
    scan->sum->bytes += bytes;
    scan->sum->settles_at = MAX(scan->sum->settles_at, settles_at);
}

struct asker neighbours_asker(CUdevice device)
{
    return (struct asker){.device = device,
                          .uuid = process_entry_current()->gpus[device].uuid,
                          .own = process_entry_attachment()};
}

void neighbours_count(const struct asker *asker, size_t free_bytes, size_t capacity,
                      struct reclaimable_total *sum)
{
    if (!settings.sharing)
        return;
    struct scan scan = {.uuid = is_known(&asker->uuid) ? asker->uuid : gpu_uuid(asker->device),
                        .visit = count,
                        .capacity = capacity,
                        .sum = sum};
    struct visitor visitor = {.visit = visit_gpus, .data = &scan};
    if (is_known(&scan.uuid) && listing_visit(asker->device, free_bytes, asker->own.path, visitor))
        reclaimer_watch_listing();
}
