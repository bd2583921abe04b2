#include "interpose/allocator/managed.h"

#include "interpose/allocator/query.h"
#include "interpose/reclaim/cache.h"
#include "interpose/reclaim/neighbours.h"

/* The bytes that have come into use since the caches were last emptied for them. */
WITHOUT_LOCK static size_t count_new_bytes(struct account *account, size_t size)
{
    state_lock();
    size_t in_use = account->budget.requested;
    account->reclaimed_for = MIN(account->reclaimed_for, size_less(in_use, size));
    size_t bytes = in_use - account->reclaimed_for;
    state_unlock();
    return bytes;
}

RARE void managed_reclaim_for(struct account *account, size_t size)
{
    size_t wanted = count_new_bytes(account, size);
    size_t available = 0;
    size_t total = 0;
    /* Asking the driver would take longer than a small allocation does. */
    bool adds_a_page = wanted % SIZE_PAGE < size;
    if (!adds_a_page || driver.cuMemGetInfo_v2(&available, &total) != CUDA_SUCCESS ||
        wanted <= available)
        return;
    cache_empty(RELEASE_FOR_PAGING, account, NO_KIND);
    neighbours_ask_and_wait(gpu_set_of(account->memory.device), 0);
    state_lock();
    account->reclaimed_for = account->budget.requested;
    state_unlock();
}

CUdeviceptr managed_alter(CUdeviceptr address)
{
    return query_target(address, IDENTIFY);
}

void managed_alter_each(const CUdeviceptr *addresses, size_t count)
{
    for (size_t i = 0; addresses && i < count; i++)
        managed_alter(addresses[i]);
}

size_t managed_length_to_attach(CUdeviceptr address, size_t length)
{
    struct view view = view_of(address, LOOK);
    bool is_whole = view.live && kinds[view.account->memory.kind].is_paged && length == view.size;
    return is_whole ? 0 : length;
}
