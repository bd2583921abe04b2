#include "interpose/copies/pageable.h"

#include "base/nontemporal.h"
#include "interpose/driver/populate.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

/* The bytes from an offset on that lie together in the program's memory. */
static struct range run_at(const struct plan *plan, size_t offset, size_t end)
{
    size_t length = plan->extent.width;
    if (plan->host.pitch == length)
        length *= plan->extent.height;
    return (struct range){.start = plan_side_at(plan, plan->host, offset).address,
                          .size = MIN(length - offset % length, end - offset)};
}

bool pageable_can_populate(void)
{
    return madvise(NULL, 0, ADVICE_POPULATE_READ) == 0;
}

/* A page between two rows is none of the copy's business, and may not even be mapped. */
bool pageable_populate(const struct plan *plan, size_t offset, size_t end)
{
    int advice = plan->is_upload ? ADVICE_POPULATE_READ : ADVICE_POPULATE_WRITE;
    uint64_t page = (uint64_t)getpagesize();
    struct range run = run_at(plan, offset, end);
    while (offset < end) {
        uint64_t first = run.start & -page;
        uint64_t last = 0;
        do {
            last = (run.start + run.size - 1) & -page;
            offset += run.size;
            run = run_at(plan, offset, end);
        } while (offset < end && run.start < last + 2 * page);
        if (madvise(host_pointer(first), last + page - first, advice) != 0)
            return false;
    }
    return true;
}

void pageable_copy(const struct plan *plan, size_t offset, size_t end, char *slot)
{
    while (offset < end) {
        struct range run = run_at(plan, offset, end);
        if (plan->is_upload)
            nontemporal_copy(slot, host_pointer(run.start), run.size);
        else
            nontemporal_copy(host_pointer(run.start), slot, run.size);
        offset += run.size;
        slot += run.size;
    }
    nontemporal_fence();
}
