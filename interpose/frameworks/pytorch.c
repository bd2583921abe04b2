#include "interpose/frameworks/pytorch.h"

#include "interpose/checks/post_mortem.h"
#include "interpose/frameworks/backward.h"
#include "interpose/frameworks/imports.h"
#include "interpose/frameworks/pinned_tensors.h"
#include "interpose/frameworks/tensors.h"
#include "report/record/profile.h"

#include <string.h>

/* A mangled name has the arguments' types in it, so a version that changes them has another. */
#define REPORT_USAGE "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"
#define REPORT_FAILURE "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE"

/* c10::Device. */
struct device {
    int8_t type, index;
};

static void (*report_usage)(void *, long, size_t, size_t, struct device);
static void (*report_failure)(long, size_t, size_t, struct device);

/* The size is negative for a free. The calls for one GPU come under its allocator's lock. */
WITHOUT_LOCK static void note_usage(void *address, long size, size_t allocated, size_t reserved,
                                    struct device device)
{
    struct tensor_sum sum = {.device = device.index, .bytes = allocated};
    if (size < 0)
        tensors_note_free(PYTORCH, (uintptr_t)address, &sum);
    else
        tensors_note_allocation(
            (struct tensor_call){.framework = PYTORCH,
                                 .name = (uintptr_t)address,
                                 .range = {.start = (uintptr_t)address, .size = (size_t)size},
                                 .site = CALL_SITE},
            &sum);
    report_usage(address, size, allocated, reserved, device);
}

WITHOUT_LOCK static void note_failure(long size, size_t allocated, size_t reserved,
                                      struct device device)
{
    post_mortem_note_giving_up(PYTORCH, device.index, (size_t)size, CALL_SITE);
    report_failure(size, allocated, reserved, device);
}

static bool attach_allocator(const struct link_map *module)
{
    return imports_replace(module, REPORT_FAILURE, note_failure, (void **)&report_failure) &&
           imports_replace(module, REPORT_USAGE, note_usage, (void **)&report_usage);
}

/* libtorch.so has no code to speak of, but starts after the libraries that have. */
static bool attach_other_part(const struct link_map *module)
{
    const char *name = basename(module->l_name);
    if (strcmp(name, "libtorch.so") == 0)
        return pinned_tensors_attach(module);
    return strcmp(name, "libtorch_python.so") != 0 || backward_attach(module);
}

void pytorch_attach(const struct link_map *module)
{
    bool has_allocator = profile_framework_state(PYTORCH) != 0;
    if (!has_allocator && strcmp(basename(module->l_name), PYTORCH_ALLOCATOR) == 0)
        profile_note_framework(PYTORCH,
                               attach_allocator(module) ? FRAMEWORK_FOLLOWED : FRAMEWORK_UNKNOWN);
    else if (has_allocator && !attach_other_part(module))
        profile_note_framework(PYTORCH, FRAMEWORK_PARTLY_UNKNOWN);
}
