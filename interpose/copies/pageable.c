#include "interpose/copies/pageable.h"

#include "base/nontemporal.h"
#include "interpose/driver/populate.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

static uint64_t address_at(const struct plan *plan, size_t offset)
{
    return plan_side_at(plan, plan->host, offset).address;
}

static size_t end_of_run(size_t run_size, size_t offset, size_t end)
{
    return MIN(offset - offset % run_size + run_size, end);
}

bool pageable_can_populate(void)
{
    return madvise(NULL, 0, ADVICE_POPULATE_READ) == 0;
}

bool pageable_populate(const struct plan *plan, size_t offset, size_t end)
{
    int advice = plan->is_upload ? ADVICE_POPULATE_READ : ADVICE_POPULATE_WRITE;
    size_t run_size = plan_run_size(plan, LONGEST_POPULATED_GAP);
    while (offset < end) {
        uint64_t page = address_at(plan, offset) & -(uint64_t)getpagesize();
        offset = end_of_run(run_size, offset, end);
        if (madvise(host_pointer(page), address_at(plan, offset - 1) + 1 - page, advice) != 0)
            return false;
    }
    return true;
}

void pageable_copy(const struct plan *plan, size_t offset, size_t end, char *slot)
{
    size_t run_size = plan_run_size(plan, 0);
    while (offset < end) {
        char *run = host_pointer(address_at(plan, offset));
        size_t size = end_of_run(run_size, offset, end) - offset;
        if (plan->is_upload)
            nontemporal_copy(slot, run, size);
        else
            nontemporal_copy(run, slot, size);
        offset += size;
        slot += size;
    }
    nontemporal_fence();
}
