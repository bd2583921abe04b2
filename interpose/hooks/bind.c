#include "interpose/hooks/bind.h"

#include "interpose/hooks/process.h"
#include "interpose/loader/loader.h"
#include "interpose/loader/scope.h"
#include "report/io/log.h"
#include "report/record/outcome.h"

#include <dlfcn.h>
#include <pthread.h>

struct binding {
    union driver next, exports;
    bool driver_is_in_front; /* code that is linked with -lcuda does not reach the hooks */
    struct interpreter python;
};

/* Set while this thread looks symbols up, which another library's dlsym may take part in. */
static _Thread_local const struct binding *binding_in_progress;

/* Another library's dlsym may answer from the global scope, as HAMi-core's does. */
static bool leads_to_the_hook(const void *address, const char *name)
{
    return address == dlsym_libc()(RTLD_DEFAULT, name) ||
           addresses_share_a_module(address, dlsym_hook);
}

/* What the program would have reached without gpupool. */
static void *next_in_chain(void *library, const char *name, void *own, bool driver_is_global)
{
    void *offered = dlsym_next()(library, name);
    void *exported = dlsym_after_gpupool(name);
    if (offered && offered != own && (offered == exported || !leads_to_the_hook(offered, name)))
        return offered;
    /* A library that exports the name forwards with RTLD_NEXT, which needs a global driver. */
    if (!driver_is_global || !exported || exported == own || address_is_variable(exported))
        return own;
    return exported;
}

static void look_up(void *library, struct binding *binding)
{
    bool is_global =
        dlsym_after_gpupool("cuGetErrorName") == dlsym_libc()(library, "cuGetErrorName");
    for (size_t call = 0; call < CALL_COUNT; call++) {
        const char *name = driver_names[call];
        void *own = dlsym_libc()(library, name);
        binding->exports.addresses[call] = own;
        binding->next.addresses[call] =
            own ? next_in_chain(library, name, own, is_global) : (void *)driver_lacks_the_call;
    }
    binding->driver_is_in_front =
        dlsym_libc()(RTLD_DEFAULT, "cuMemFree_v2") == binding->exports.cuMemFree_v2;
    binding->python = python_find(dlsym_libc());
    dlerror(); /* an older driver's missing symbols are not the program's errors */
}

/* A whole block of the driver's comes to no harm if its free gets round the hooks. */
static void keep_only_the_reports(void)
{
    if (!settings.pooling)
        return;
    log_warning("a profiler or the driver is loaded in front of gpupool, and calls can get "
                "round it; using GPUPOOL_POOLING=off");
    outcome_note_gap(GAP_BYPASSED);
    settings.pooling = false;
}

static void publish(void)
{
    driver = binding_in_progress->next;
    driver_exports = binding_in_progress->exports;
    process_configure(&binding_in_progress->python);
    if (!driver_exports.cuCtxGetId)
        log_warning("this driver is older than CUDA 12.0; nothing is pooled");
    else if (binding_in_progress->driver_is_in_front)
        keep_only_the_reports();
    else if (!driver_exports.cuCtxRecordEvent && settings.free == FREE_DEFER)
        log_warning("GPUPOOL_FREE=defer needs a driver for CUDA 12.5 or later; frees wait");
    atomic_store(&driver_is_bound, true);
}

/*
 * Each thread looks up for itself, and only publishing is serialised: a thread in a constructor
 * holds the loader's lock, and must not wait for another thread that needs it.
 */
RARE bool bind_with(int flags)
{
    static pthread_once_t published = PTHREAD_ONCE_INIT;
    if (binding_in_progress)
        return false;
    /* Never closed, so the driver outlives the program's dlclose() along with our cache. */
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | flags);
    if (!library) {
        dlerror();
        return false;
    }
    struct binding binding;
    binding_in_progress = &binding;
    look_up(library, &binding);
    pthread_once(&published, publish);
    binding_in_progress = NULL;
    return true;
}

bool bind_if_loaded(void)
{
    return driver_is_bound || bind_with(RTLD_NOLOAD);
}
