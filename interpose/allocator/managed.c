#include "interpose/allocator/managed.h"

#include "interpose/allocator/cache.h"
#include "interpose/allocator/neighbours.h"
#include "interpose/allocator/shortage.h"
#include "interpose/state/lifetime.h"

#include <sys/param.h>
#include <utlist.h>

/* Of one device, or of all for NULL. */
static size_t counted_bytes(const struct account *account)
{
    ASSERT_LOCKED();
    size_t bytes = 0;
    const struct context *context = NULL;
    LL_FOREACH (state.contexts, context)
        if (!account || context->heaps[MEMORY_DEVICE].account == account)
            bytes += context->managed_bytes;
    return bytes;
}

struct managed managed_at(uint64_t address)
{
    state_lock();
    bool any = counted_bytes(NULL) > 0;
    state_unlock();

    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_IS_MANAGED, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                                   CU_POINTER_ATTRIBUTE_CONTEXT};
    unsigned is_managed = 0;
    struct managed managed = {0};
    if (any && address)
        driver.cuPointerGetAttributes(
            3, names, (void *[]){&is_managed, &managed.size, &managed.owner}, address);
    return is_managed ? managed : (struct managed){0};
}

void managed_count_free(struct managed managed)
{
    state_lock();
    struct context *context = context_with_handle(managed.owner);
    if (context)
        context->managed_bytes -= MIN(managed.size, context->managed_bytes);
    state_unlock();
}

/* Returns the count for the current context's device. */
static size_t count_allocation(const struct account *account, size_t size)
{
    context_id id = lifetime_learn_handle(NULL);
    if (!state_enter())
        return 0;
    struct context *context = context_find(id);
    size_t bytes = counted_bytes(account) + size;
    if (context)
        context->managed_bytes += size;
    state_unlock();
    return bytes;
}

static void count_again(const struct account *account)
{
    state_lock();
    struct context *context = NULL;
    LL_FOREACH (state.contexts, context)
        if (context->heaps[MEMORY_DEVICE].account == account)
            context->managed_bytes = 0;
    state_unlock();
}

/* Managed memory that does not fit is paged in and out, so there is no failure to await. */
static void make_room(size_t size)
{
    const struct account *account = cache_current_account();
    size_t managed = count_allocation(account, size);
    size_t available = 0;
    size_t total = 0;
    /* Asking the driver would take longer than a small allocation does. */
    bool adds_a_page = managed % SIZE_PAGE < size;
    if (account && adds_a_page && driver.cuMemGetInfo_v2(&available, &total) == CUDA_SUCCESS &&
        managed > available) {
        cache_empty(&(struct emptying){.account = account});
        neighbours_ask(gpu_set_of(account->memory.device));
        count_again(account);
    }
}

CUresult managed_allocate(CUdeviceptr *address, size_t size, unsigned flags)
{
    CUresult result = WITH_ROOM(driver.cuMemAllocManaged(address, size, flags));
    if (result == CUDA_SUCCESS) {
        state.unpooled[UNPOOLED_MANAGED]++;
        make_room(size);
    }
    return result;
}
