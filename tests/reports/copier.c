/* copier CASE: copies, or waits, in a way that reports must describe. It runs on either driver. */
#include "tests/support/kernels.h"
#include "tests/support/units.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char pageable[8 * MIB];
static CUdeviceptr device, pinned;

static void forms(void)
{
    CUDA_MEMCPY2D rows = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                          .srcHost = pageable,
                          .srcPitch = 4 * KIB,
                          .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                          .dstDevice = device,
                          .dstPitch = 4 * KIB,
                          .WidthInBytes = KIB,
                          .Height = 3};
    OK(cu.Memcpy2D(&rows)); /* upload 3 */
    for (int i = 0; i < 2; i++)
        OK(cu.MemcpyHtoD(device, pageable, 8 * MIB));        /* upload 16384 */
    OK(cu.MemcpyAsync(device, pinned, 4 * MIB, NULL));       /* upload 4096 */
    OK(cu.Memcpy((uintptr_t)pageable, device, KIB));         /* download 1 */
    OK(cu.MemcpyDtoHAsync(pageable, device, 4 * KIB, NULL)); /* download 4 */
}

static void uncounted(void)
{
    OK(cu.Memcpy(device, device + MIB, KIB));
    OK(cu.Memcpy(pinned, (uintptr_t)pageable, KIB));
    OK(cu.MemcpyHtoD(device, pageable, 0));
    CHECK(cu.MemcpyHtoD(4 * KIB, pageable, KIB) != CUDA_SUCCESS);
}

static void many(void)
{
    for (int i = 0; i < 1500; i++)
        OK(cu.Memcpy(device, (uintptr_t)pageable, KIB));
    OK(cu.MemcpyDtoH(pageable, device, KIB));
    OK(cu.Memcpy((uintptr_t)pageable, device, 4 * MIB));
}

static void forking(void)
{
    OK(cu.MemcpyHtoD(device, pageable, KIB));
    if (fork() == 0)
        exit(0);
    CHECK(wait(NULL) > 0);
}

/* The kernel runs for 100 ms. */
static void wait_in(const char *call)
{
    struct hold hold = hold_prepare();
    CUdeviceptr block = allocate(ON_DEVICE, 4 * MIB);
    CUevent event = NULL;
    OK(cu.EventCreate(&event, 0));
    hold_briefly(&hold);
    if (strcmp(call, "download") == 0)
        OK(cu.MemcpyDtoHAsync(pageable, device, KIB, hold.stream));
    else if (strcmp(call, "upload") == 0)
        OK(cu.MemcpyHtoDAsync(device, pageable, 4 * MIB, hold.stream));
    else if (strcmp(call, "free") == 0)
        OK(cu.MemFree(block));
    else if (strcmp(call, "stream") == 0)
        OK(cu.StreamSynchronize(hold.stream));
    else if (strcmp(call, "event") == 0)
        OK(cu.EventRecord(event, hold.stream) || cu.EventSynchronize(event));
    else
        OK(cu.CtxSynchronize());
    CHECK(hold_has_ended(&hold));
}

static void not_waiting(void)
{
    struct hold hold = hold_prepare();
    CUgraph graph = NULL;
    hold_until_released(&hold);
    OK(cu.MemcpyHtoDAsync(device, pageable, KIB, hold.stream));
    OK(cu.MemcpyDtoHAsync(host_pointer(pinned), device, KIB, hold.stream));
    OK(cu.StreamBeginCapture(hold.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cu.MemcpyDtoHAsync(pageable, device, KIB, hold.stream));
    OK(cu.StreamEndCapture(hold.stream, &graph));
    CHECK(!hold_has_ended(&hold));
    hold_release(&hold);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{.name = "forms", .run = forms},
                 {.name = "uncounted", .run = uncounted},
                 {.name = "many", .run = many},
                 {.name = "forking", .run = forking},
                 {.name = "not-waiting", .run = not_waiting}};
    CHECK(argc > 1 && gpu_load());
    gpu_use(0);
    device = allocate(ON_DEVICE, sizeof pageable);
    pinned = allocate(ON_HOST, 4 * MIB);
    if (strcmp(argv[1], "wait-in") == 0)
        wait_in(argv[2]);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            cases[i].run();
    OK(cu.MemFree(device) || try_free(ON_HOST, pinned));
    return 0;
}
