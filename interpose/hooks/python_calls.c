/*
 * What the Python code of command/frameworks/ calls. These functions are not for programs, and may
 * change at any time.
 */
#include "interpose/checks/post_mortem.h"
#include "interpose/frameworks/tensors.h"
#include "interpose/hooks/bind.h"
#include "report/io/log.h"
#include "report/record/profile.h"

EXPORT void gpupool_python_follow(const char *framework, const char *message);
WITHOUT_LOCK EXPORT void gpupool_python_cupy_allocated(uint64_t address, size_t size);
WITHOUT_LOCK EXPORT void gpupool_python_cupy_freed(uint64_t address);
WITHOUT_LOCK EXPORT void gpupool_python_cupy_gave_up(size_t size, int device);

/* `message` says which setting was made, and is NULL if none was needed. */
void gpupool_python_follow(const char *framework, const char *message)
{
    profile_note_framework(framework_named(framework), FRAMEWORK_FOLLOWED);
    if (message)
        log_warning("%s", message);
}

void gpupool_python_cupy_allocated(uint64_t address, size_t size)
{
    tensors_note_allocation((struct tensor_call){.framework = CUPY,
                                                 .name = address,
                                                 .range = {.start = address, .size = size},
                                                 .site = CALL_SITE},
                            NULL);
}

void gpupool_python_cupy_freed(uint64_t address)
{
    tensors_note_free(CUPY, address, NULL);
}

void gpupool_python_cupy_gave_up(size_t size, int device)
{
    post_mortem_note_giving_up(CUPY, device, size, CALL_SITE);
}
