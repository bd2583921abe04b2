// Makes each call on a full card, prints what it returns, then frees a block and makes it again.
// The second call must succeed, though with the pool that block is only cached.
#include "tests/gpu/check.cuh"

#include <cuda.h>
#include <functional>
#include <vector>

static constexpr size_t MIB = 1 << 20;

// Loading this module takes memory, whichever call comes to do that.
static const char PTX[] = R"(
.version 7.0
.target sm_70
.address_size 64
.visible .global .b8 ballast[33554432];
.visible .entry kernel() { st.global.u8 [ballast], 1; ret; }
)";

// What the calls work on, made before the card is filled.
static struct Props {
    CUcontext context;
    CUstream stream;
    CUlibrary library;
    CUkernel kernel;
    CUgraph graph, filled_graph;
    CUgraphExec executable;
    CUdeviceptr block;
    CUarray array;
    CUevent shared_event;
    CUmemGenericAllocationHandle physical;
} p;

// Where the calls put what they make. It all goes with the context, or the process.
static union {
    CUdeviceptr address;
    void *pointer;
    int number;
    size_t size;
    CUcontext context;
    CUgreenCtx green;
    CUstream stream;
    CUevent event;
    CUipcEventHandle event_handle;
    CUmemoryPool pool;
    CUarray array;
    CUmipmappedArray mipmap;
    CUtexObject object;
    CUmodule module;
    CUlibrary library;
    CUkernel kernel;
    CUfunction function;
    CUgraphNode node;
    CUgraphExec executable;
} made;

static std::vector<char> pageable(64 * MIB);
static const CUmemLocation DEVICE = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
static const CUmemAllocationProp PHYSICAL = {CU_MEM_ALLOCATION_TYPE_PINNED, {}, DEVICE};
static const CUDA_ARRAY3D_DESCRIPTOR PLANE = {
    2048, 2048, 0, CU_AD_FORMAT_FLOAT, 1, CUDA_ARRAY3D_SURFACE_LDST};

static CUfunction lazy()
{
    return (CUfunction)p.kernel;
}

static CUresult add_kernel(CUgraph graph)
{
    CUDA_KERNEL_NODE_PARAMS kernel = {nullptr, 1, 1, 1, 1, 1, 1};
    kernel.kern = p.kernel;
    return cuGraphAddKernelNode(&made.node, graph, nullptr, 0, &kernel);
}

static CUresult add_allocation(CUgraph graph)
{
    CUDA_MEM_ALLOC_NODE_PARAMS allocation = {{CU_MEM_ALLOCATION_TYPE_PINNED, {}, DEVICE}};
    allocation.bytesize = 64 * MIB;
    return cuGraphAddMemAllocNode(&made.node, graph, nullptr, 0, &allocation);
}

static CUresult add_memset(CUgraph graph)
{
    CUDA_MEMSET_NODE_PARAMS fill = {p.block, 0, 0, 1, 1001, 1};
    return cuGraphAddMemsetNode(&made.node, graph, nullptr, 0, &fill, p.context);
}

static CUresult launch_with_config()
{
    CUlaunchConfig config = {1, 1, 1, 1, 1, 1, 0, p.stream};
    return cuLaunchKernelEx(&config, lazy(), nullptr, nullptr);
}

static CUresult create_green_stream()
{
    CUdevResource resource;
    CUdevResourceDesc description = nullptr;
    CUgreenCtx green = nullptr;
    OK(cuDeviceGetDevResource(0, &resource, CU_DEV_RESOURCE_TYPE_SM));
    OK(cuDevResourceGenerateDesc(&description, &resource, 1));
    CUresult result = cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
    if (result == CUDA_SUCCESS) {
        result = cuGreenCtxStreamCreate(&made.stream, green, CU_STREAM_NON_BLOCKING, 0);
        OK(result == CUDA_SUCCESS && cuStreamDestroy(made.stream));
        OK(cuGreenCtxDestroy(green));
    }
    return result;
}

static CUresult create_object(bool is_texture)
{
    CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_ARRAY, {{p.array}}};
    CUDA_TEXTURE_DESC texture = {};
    return is_texture ? cuTexObjectCreate(&made.object, &resource, &texture, nullptr)
                      : cuSurfObjectCreate(&made.object, &resource);
}

static CUresult create_pool()
{
    CUmemPoolProps properties = {CU_MEM_ALLOCATION_TYPE_PINNED, {}, DEVICE};
    return cuMemPoolCreate(&made.pool, &properties);
}

// A mapping far from the others needs page tables of its own.
static CUresult map_far_away()
{
    CUmemAccessDesc access = {DEVICE, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUdeviceptr at = 0;
    return cuMemAddressReserve(&at, 1024 * MIB, 0, 0, 0) ?:
           cuMemMap(at, 2 * MIB, 0, p.physical, 0)
           ?: cuMemSetAccess(at, 2 * MIB, &access, 1);
}

static CUresult register_pageable()
{
    return cuMemHostRegister(pageable.data(), pageable.size(), 0)
               ?: cuMemHostUnregister(pageable.data());
}

struct Trial {
    const char *name;
    int repeats; // a call that needs little memory fails only once the driver's reserve is used up
    std::function<CUresult()> call;
};

#define ONCE(call) MANY(1, call)
#define MANY(repeats, call)                 \
    {                                       \
#call, repeats, [] { return call; } \
    }

static const Trial TRIALS[] = {
    ONCE(cuCtxCreate(&made.context, nullptr, 0, 0) ?: cuCtxDestroy(made.context)),
    ONCE(cuDevicePrimaryCtxRetain(&made.context, 0) ?: cuDevicePrimaryCtxRelease(0)),
    ONCE(create_green_stream()),
    ONCE(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 2048)),
    ONCE(cuCtxSetLimit(CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT, 32768)),
    MANY(100, cuStreamCreate(&made.stream, 0)),
    MANY(100, cuStreamCreateWithPriority(&made.stream, 0, -1)),
    MANY(5000, cuEventCreate(&made.event, 0)),
    ONCE(cuIpcGetEventHandle(&made.event_handle, p.shared_event)),
    ONCE(cuMemAllocAsync(&made.address, 64 * MIB, p.stream)),
    ONCE(create_pool() ?: cuMemAllocFromPoolAsync(&made.address, 64 * MIB, made.pool, p.stream)),
    ONCE(cuMemCreate(&made.address, 64 * MIB, &PHYSICAL, 0)),
    MANY(500, map_far_away()),
    MANY(10, cuMemAllocManaged(&made.address, MIB, CU_MEM_ATTACH_GLOBAL)),
    MANY(4, cuMemHostAlloc(&made.pointer, 64 * MIB, 0)),
    ONCE(register_pageable()),
    ONCE(cuArray3DCreate(&made.array, &PLANE)),
    ONCE(cuMipmappedArrayCreate(&made.mipmap, &PLANE, 2)),
    MANY(5000, create_object(true)),
    MANY(5000, create_object(false)),
    ONCE(cuModuleLoadData(&made.module, PTX)),
    ONCE(cuLibraryGetModule(&made.module, p.library)),
    ONCE(cuLibraryGetGlobal(&made.address, nullptr, p.library, "ballast")),
    ONCE(cuLibraryEnumerateKernels(&made.kernel, 1, p.library)),
    ONCE(cuKernelGetFunction(&made.function, p.kernel)),
    ONCE(cuKernelGetAttribute(&made.number, CU_FUNC_ATTRIBUTE_NUM_REGS, p.kernel, 0)),
    ONCE(cuKernelSetCacheConfig(p.kernel, CU_FUNC_CACHE_PREFER_L1, 0)),
    ONCE(cuOccupancyMaxActiveBlocksPerMultiprocessor(&made.number, lazy(), 32, 0)),
    ONCE(cuLaunchKernel(lazy(), 1, 1, 1, 1, 1, 1, 0, p.stream, nullptr, nullptr)),
    ONCE(cuLaunchCooperativeKernel(lazy(), 1, 1, 1, 1, 1, 1, 0, p.stream, nullptr)),
    ONCE(launch_with_config()),
    ONCE(add_kernel(p.graph)),
    ONCE(add_allocation(p.graph)),
    ONCE(add_memset(p.graph)),
    MANY(2000, cuGraphInstantiate(&made.executable, p.filled_graph, 0)),
    ONCE(cuGraphUpload(p.executable, p.stream)),
    ONCE(cuGraphLaunch(p.executable, p.stream)),
    // The first call in a thread's own stream makes the stream.
    ONCE(cuMemsetD8Async(p.block, 0, 1000, CU_STREAM_PER_THREAD)),
    ONCE(cuMemcpyHtoDAsync(p.block, pageable.data(), 1000, CU_STREAM_PER_THREAD)),
    ONCE(cuEventRecord(p.shared_event, CU_STREAM_PER_THREAD)),
    ONCE(cuStreamSynchronize(CU_STREAM_PER_THREAD)),
    ONCE(cuStreamGetPriority(CU_STREAM_PER_THREAD, &made.number)),
    ONCE(cuStreamGetId(CU_STREAM_PER_THREAD, &made.address)),
    ONCE(cuStreamBeginCapture(CU_STREAM_PER_THREAD, CU_STREAM_CAPTURE_MODE_GLOBAL)
             ?: cuStreamEndCapture(CU_STREAM_PER_THREAD, &p.graph)),
    // The calls below need no memory.
    ONCE(cuMemsetD8Async(p.block + 1, 0, 1001, p.stream)),
    ONCE(cuMemsetD2D16(p.block, 512, 0, 101, 101)),
    ONCE(cuMemcpyHtoD(p.block, pageable.data(), 2 * MIB)),
    ONCE(cuMemcpyDtoD(p.block, p.block + MIB + 1, 1001)),
    MANY(100, cuLaunchHostFunc(
                  p.stream, [](void *) {}, nullptr)),
    MANY(100, cuStreamWriteValue32(p.stream, p.block, 0, 0)),
};

static void prepare()
{
    CUgraph allocating = nullptr;
    OK(cuCtxCreate(&p.context, nullptr, 0, 0));
    OK(cuStreamCreate(&p.stream, CU_STREAM_NON_BLOCKING));
    OK(cuEventCreate(&p.shared_event, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING));
    OK(cuMemAlloc(&p.block, 2 * MIB));
    OK(cuArray3DCreate(&p.array, &PLANE));
    OK(cuLibraryLoadData(&p.library, PTX, nullptr, nullptr, 0, nullptr, nullptr, 0));
    OK(cuLibraryGetKernel(&p.kernel, p.library, "kernel"));
    OK(cuGraphCreate(&p.graph, 0) || cuGraphCreate(&p.filled_graph, 0));
    OK(add_memset(p.filled_graph));
    OK(cuGraphCreate(&allocating, 0) || add_allocation(allocating));
    OK(cuGraphInstantiate(&p.executable, allocating, 0));
}

static void fill_the_card()
{
    size_t size = 0;
    OK(cuMemGetInfo(&size, nullptr));
    for (size -= 64 * MIB; size >= 512;)
        if (cuMemAlloc(&made.address, size) != CUDA_SUCCESS)
            size = size > 64 * MIB ? 64 * MIB : size / 2;
    // The driver reserves memory for a few streams.
    for (int i = 0; i < 100 && cuStreamCreate(&made.stream, 0) == CUDA_SUCCESS; i++) {
    }
}

static bool passes(const Trial &trial)
{
    CUdeviceptr spare = 0;
    prepare();
    OK(cuMemAlloc(&spare, 2048 * MIB));
    fill_the_card();
    CUresult starved = CUDA_SUCCESS;
    for (int i = 0; i < trial.repeats && starved == CUDA_SUCCESS; i++)
        starved = trial.call();
    OK(cuMemFree(spare));
    CUresult fed = trial.call();
    printf("%3d, then %d: %s\n", starved, fed, trial.name);
    OK(cuLibraryUnload(p.library) || cuCtxDestroy(p.context));
    return fed == CUDA_SUCCESS;
}

int main()
{
    int failures = 0;
    OK(cuInit(0));
    OK(cuMemCreate(&p.physical, 2 * MIB, &PHYSICAL, 0));
    for (const Trial &trial : TRIALS)
        failures += !passes(trial);
    return failures > 0;
}
