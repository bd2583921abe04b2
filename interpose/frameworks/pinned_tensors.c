#include "interpose/frameworks/pinned_tensors.h"

#include "interpose/frameworks/tensors.h"
#include "interpose/loader/relocations.h"
#include "interpose/loader/scope.h"
#include "report/record/profile.h"

#include <stdatomic.h>

#define GET_ALLOCATOR "_ZN2at16getHostAllocatorEN3c1010DeviceTypeE"
#define GET_ALLOCATOR_BEFORE_2_8 "_ZN2at4cuda23getCachingHostAllocatorEv"
#define IS_SIMPLE_DATA_PTR "_ZNK3c109Allocator18is_simple_data_ptrERKNS_7DataPtrE"

enum { DEVICE_TYPE_CUDA = 1 };

typedef void deleter(void *context);

/* c10::DataPtr, with the two words of its std::unique_ptr in libstdc++'s order. */
struct data_ptr {
    void *data;
    deleter *free_context;
    void *context;
    int8_t device_type, device_index;
};

/* The start of c10::Allocator's virtual table. */
struct allocator_table {
    void *destructors[2];
    struct data_ptr (*allocate)(void *allocator, size_t size);
    void *is_simple_data_ptr;
};

static struct data_ptr (*real_allocate)(void *allocator, size_t size);
static deleter *_Atomic real_deleter;

WITHOUT_LOCK static void free_context(void *context)
{
    tensors_note_free(PYTORCH, (uintptr_t)context, NULL);
    real_deleter(context);
}

/* Another C++ library has the context where the deleter should be, and that is in no module. */
static bool is_the_deleter(deleter *candidate)
{
    deleter *none = NULL;
    if (!real_deleter && mapping_at((uintptr_t)candidate).name)
        atomic_compare_exchange_strong(&real_deleter, &none, candidate);
    return candidate == real_deleter;
}

/* An exception passes through, as this function has nothing to undo. */
WITHOUT_LOCK static struct data_ptr allocate(void *allocator, size_t size)
{
    struct data_ptr block = real_allocate(allocator, size);
    if (!block.data)
        return block;
    if (!is_the_deleter(block.free_context)) {
        profile_note_framework(PYTORCH, FRAMEWORK_PARTLY_UNKNOWN);
        return block;
    }
    block.free_context = free_context;
    tensors_note_allocation(
        (struct tensor_call){.framework = PYTORCH,
                             .name = (uintptr_t)block.context,
                             .range = {.start = (uintptr_t)block.data, .size = size},
                             .site = CALL_SITE},
        NULL);
    return block;
}

static struct allocator_table **find_allocator(const struct link_map *module)
{
    void *(*get)(int8_t device_type) = scope_find(module, GET_ALLOCATOR);
    void *(*get_before_2_8)(void) = scope_find(module, GET_ALLOCATOR_BEFORE_2_8);
    return get ? get(DEVICE_TYPE_CUDA) : get_before_2_8 ? get_before_2_8() : NULL;
}

/* The inherited function just after `allocate` shows that the table is laid out as expected. */
bool pinned_tensors_attach(const struct link_map *module)
{
    struct allocator_table **allocator = real_allocate ? NULL : find_allocator(module);
    if (!allocator || (*allocator)->is_simple_data_ptr != scope_find(module, IS_SIMPLE_DATA_PTR))
        return false;
    real_allocate = (*allocator)->allocate;
    return relocation_retarget(&(struct relocation){.place = (char *)&(*allocator)->allocate},
                               allocate);
}
