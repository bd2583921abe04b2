/*
 * Corrects two things that the loader gets wrong for a preloaded library:
 *
 * - it binds a library's variable to the hook of the same name;
 * - it binds an RTLD_DEEPBIND library's calls to the driver, and its dlsym to the C library's.
 *
 * The start-up code of every module calls __gmon_start__ if anything defines it, which is meant for
 * gprof. That is after relocation, before the module's constructors, and under the loader's lock if
 * dlopen() is at work. A hook on dlopen() would come too late for the constructors, and would hide
 * the caller's RPATH. The first call can come before any sanitizer or malloc is ready, so nothing
 * is called in a library unless a module uses a name like the driver's, or is PyTorch's.
 */
#include "base/prefix.h"
#include "interpose/frameworks/pytorch.h"
#include "interpose/hooks/bind.h"
#include "interpose/hooks/lookup.h"
#include "interpose/hooks/process.h"
#include "interpose/loader/dynamic.h"
#include "interpose/loader/loader.h"
#include "interpose/loader/relocations.h"
#include "interpose/loader/scope.h"
#include "interpose/state/state.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

EXPORT void __gmon_start__(void);

/*
 * The modules that the process started with. They head the loader's list, and are never unloaded.
 */
static size_t initial_count;

static bool is_hooked(const char *name)
{
    return name[0] == 'c' && name[1] == 'u' && name[2] >= 'A' && name[2] <= 'Z' && hook_named(name);
}

static bool is_hooked_or_dlsym(const char *name)
{
    return is_hooked(name) || (name[0] == 'd' && strcmp(name, "dlsym") == 0);
}

/* The variable that the loader would have chosen without gpupool, or NULL. */
static void *intended_variable(const struct relocation *relocation)
{
    void *address =
        dlsym_after_gpupool(relocation->name) ?: scope_find(relocation->module, relocation->name);
    if (address_is_variable(address))
        return address;
    bool is_own = relocation->symbol->st_shndx != SHN_UNDEF && relocation->kind != RELOCATION_COPY;
    return is_own ? module_address(relocation->module, relocation->symbol->st_value) : NULL;
}

static bool took_the_hook_for_a_variable(const struct relocation *relocation)
{
    const struct hook *hook = hook_named(relocation->name);
    if (!hook || ELF64_ST_TYPE(relocation->symbol->st_info) == STT_FUNC)
        return false;
    if (relocation->kind == RELOCATION_COPY)
        return memcmp(relocation->place, hook->function, sizeof(uint32_t)) == 0;
    return relocation->kind == RELOCATION_ADDRESS &&
           relocation_target(relocation) == hook->function;
}

static void rebind_variable(const struct relocation *relocation)
{
    if (!took_the_hook_for_a_variable(relocation))
        return;
    void *variable = intended_variable(relocation);
    if (variable && relocation->kind == RELOCATION_COPY)
        relocation_copy(relocation, variable);
    else if (variable)
        relocation_retarget(relocation, variable);
    dlerror();
}

/*
 * The loader does not say which modules have RTLD_DEEPBIND. For any other, filling a lazy entry in
 * with the hook only does the loader's work early.
 */
static bool may_miss(const struct relocation *relocation, const struct hook *hook)
{
    if (relocation->kind == RELOCATION_LAZY)
        return !hook || address_is_in_driver(scope_find(relocation->module, relocation->name));
    void *target = relocation_target(relocation);
    return hook ? target != hook->function && address_is_in_driver(target) : target == dlsym_libc();
}

static void rebind_call(const struct relocation *relocation)
{
    const struct hook *hook = hook_named(relocation->name);
    if (relocation->symbol->st_shndx != SHN_UNDEF || !may_miss(relocation, hook))
        return;
    if (hooks_are_alone() &&
        relocation_retarget(relocation, hook ? hook->function : (void *)dlsym_hook))
        return;
    if (hook && relocation->kind != RELOCATION_LAZY && bind_if_loaded() && settings.pooling)
        state_stop_pooling("RTLD_DEEPBIND takes calls round gpupool in ",
                           relocation->module->l_name);
}

static void rebind_in_opened_module(const struct relocation *relocation)
{
    int saved_errno = errno;
    rebind_variable(relocation);
    rebind_call(relocation);
    dlerror();
    errno = saved_errno;
}

/*
 * The initial modules are all relocated by now, and the first constructors may already use
 * another's variables.
 */
static void rebind_initial_modules(void)
{
    size_t count = 0;
    for (const struct link_map *module = _r_debug.r_map; module; module = module->l_next, count++)
        relocations_visit(module, is_hooked, rebind_variable);
    initial_count = count;
}

static bool is_pytorchs(const struct link_map *module)
{
    for (const char *at = module->l_name; *at; at++)
        if (starts_with(at, "/libc10_cuda.") || starts_with(at, "/libtorch"))
            return true;
    return false;
}

static void attach_to_pytorch(const struct link_map *module)
{
    int saved_errno = errno;
    if (process_wants_profile())
        pytorch_attach(module);
    errno = saved_errno;
}

void __gmon_start__(void)
{
    if (!initial_count) {
        rebind_initial_modules();
        return;
    }
    size_t position = 0;
    const struct link_map *module = _r_debug.r_map;
    for (; module && !module_has_code_at(module, __builtin_return_address(0)); position++)
        module = module->l_next;
    if (module && position >= initial_count)
        relocations_visit(module, is_hooked_or_dlsym, rebind_in_opened_module);
    if (module && is_pytorchs(module))
        attach_to_pytorch(module);
}
