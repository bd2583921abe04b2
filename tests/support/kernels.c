#include "tests/support/kernels.h"

#include <string.h>

enum { THREADS = 256 };

#define ENTRY(name)                                                         \
    ".visible .entry " name "(.param .u64 address, .param .u64 number) {\n" \
    ".reg .pred p; .reg .u32 w, t, b, n; .reg .u64 a, x, y, z;\n"           \
    "ld.param.u64 a, [address]; ld.param.u64 x, [number];\n"                \
    "mov.u32 t, %tid.x; mov.u32 b, %ctaid.x; mov.u32 n, %ntid.x; mad.lo.u32 t, b, n, t;\n"

/* clang-format off */
static const char ptx[] = PTX_HEADER
    ENTRY("increment")
    "cvt.u64.u32 y, t; setp.ge.u64 p, y, x; @p ret;\n"
    "mad.lo.u64 a, y, 4, a; ld.u32 w, [a]; add.u32 w, w, 1; st.u32 [a], w; ret; }\n"

    ENTRY("deep_stack")
    ".local .align 4 .b8 frame[16384];\n"
    "setp.ne.u32 p, t, 0; @p ret;\n"
    "mov.u64 y, frame; mad.lo.u64 y, x, 4, y; ld.u32 w, [a]; st.local.u32 [y], w;\n"
    "mov.u64 z, frame; ld.local.u32 w, [z+4]; add.u32 w, w, 1; st.u32 [a], w; ret; }\n"

    ENTRY("hold")
    "setp.ne.u32 p, t, 0; @p ret;\n"
    "mov.u64 y, %globaltimer; mad.lo.u64 y, x, 1000000, y;\n"
    "again: ld.volatile.u32 w, [a]; setp.ne.u32 p, w, 0; @p bra done;\n"
    "mov.u64 z, %globaltimer; setp.lt.u64 p, z, y; @p bra again;\n"
    "done: st.volatile.u32 [a+4], 1; membar.sys; ret; }\n"

    ENTRY("fault")
    "trap; }\n";

/* The heap kernel is apart, so that no other kernel's module calls for a heap. */
static const char heap_ptx[] = PTX_HEADER
    ".extern .func (.param .u64 block) malloc(.param .u64 size);\n"
    ENTRY("heap")
    "setp.ne.u32 p, t, 0; @p ret;\n"
    "{ .param .u64 size; .param .u64 block; st.param.u64 [size], 8;\n"
    "call (block), malloc, (size); ld.param.u64 y, [block]; }\n"
    "setp.eq.u64 p, y, 0; @p ret; ld.u32 w, [a]; add.u32 w, w, 1; st.u32 [a], w; ret; }\n";
/* clang-format on */

CUfunction kernel_load(const char *name)
{
    CUmodule module = NULL;
    CUfunction kernel = NULL;
    OK(cu.ModuleLoadData(&module, strcmp(name, "heap") == 0 ? heap_ptx : ptx));
    OK(cu.ModuleGetFunction(&kernel, module, name));
    return kernel;
}

CUresult kernel_launch(CUfunction kernel, CUdeviceptr address, uint64_t number, CUstream stream)
{
    void *parameters[] = {&address, &number};
    unsigned blocks = (unsigned)(number / THREADS + 1);
    return cu.LaunchKernel(kernel, blocks, 1, 1, THREADS, 1, 1, 0, stream, parameters, NULL);
}

struct hold hold_prepare(void)
{
    return (struct hold){.signals = host_pointer(allocate(ON_HOST, 8)),
                         .kernel = kernel_load("hold"),
                         .stream = gpu_stream()};
}

void hold_for(const struct hold *hold, uint64_t milliseconds)
{
    hold->signals[0] = hold->signals[1] = 0;
    OK(kernel_launch(hold->kernel, (uintptr_t)hold->signals, milliseconds, hold->stream));
}

void hold_briefly(const struct hold *hold)
{
    hold_for(hold, 100);
}

void hold_until_released(const struct hold *hold)
{
    hold_for(hold, 5000);
}

void hold_release(const struct hold *hold)
{
    hold->signals[0] = 1;
    OK(cu.StreamSynchronize(hold->stream));
}

bool hold_has_ended(const struct hold *hold)
{
    return hold->signals[1];
}
