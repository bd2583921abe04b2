/*
 * The search is written out, because dlsym() needs a handle, and dlopen() of a library that is
 * still being loaded can run its constructors before those of its dependencies.
 */
#include "interpose/loader/scope.h"

#include "interpose/loader/dynamic.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static const char *string_of(const struct link_map *module, uintptr_t offset)
{
    return (const char *)dynamic_table(module, DT_STRTAB) + offset;
}

/* The symbols from `first` up to `end` include every definition of a name. */
struct symbol_range {
    uint32_t first, end;
};

static struct symbol_range gnu_hash_chain(const uint32_t *table, const char *name)
{
    uint32_t bucket_count = table[0];
    uint32_t first_hashed = table[1];
    const uint32_t *buckets = table + 4 + 2 * (size_t)table[2]; /* after the Bloom filter */
    const uint32_t *chains = buckets + bucket_count;
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    uint32_t first = bucket_count ? buckets[hash % bucket_count] : 0;
    uint32_t last = first;
    while (first && !(chains[last - first_hashed] & 1))
        last++;
    return (struct symbol_range){.first = first, .end = first ? last + 1 : 0};
}

static struct symbol_range candidates(const struct link_map *module, const char *name)
{
    if (dynamic_number(module, DT_GNU_HASH))
        return gnu_hash_chain(dynamic_table(module, DT_GNU_HASH), name);
    const uint32_t *table = dynamic_table(module, DT_HASH);
    return (struct symbol_range){.first = 0, .end = dynamic_number(module, DT_HASH) ? table[1] : 0};
}

static void *definition_in(const struct link_map *module, const char *name)
{
    const Elf64_Sym *symbols = dynamic_table(module, DT_SYMTAB);
    struct symbol_range range = candidates(module, name);
    for (const Elf64_Sym *at = symbols + range.first; at < symbols + range.end; at++)
        if (at->st_shndx != SHN_UNDEF && strcmp(string_of(module, at->st_name), name) == 0)
            return module_address(module, at->st_value);
    return NULL;
}

static bool is_called(const struct link_map *module, const char *needed)
{
    uintptr_t soname = dynamic_number(module, DT_SONAME);
    return strcmp(basename(module->l_name), basename(needed)) == 0 ||
           (soname && strcmp(string_of(module, soname), needed) == 0);
}

static bool needs(const struct link_map *user, const struct link_map *module)
{
    for (const Elf64_Dyn *entry = user->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && is_called(module, string_of(user, entry->d_un.d_val)))
            return true;
    return false;
}

/* The list is in the order of loading, so an earlier module that needs this one brought it in. */
static const struct link_map *opened_for(const struct link_map *module)
{
    for (const struct link_map *earlier = module->l_prev; earlier; earlier = earlier->l_prev)
        if (needs(earlier, module))
            module = earlier;
    return module;
}

/* All modules. The first `reached` are in the scope, in the loader's breadth-first order. */
struct scope {
    const struct link_map **modules;
    size_t count, reached;
};

static struct scope scope_from(const struct link_map *root)
{
    const struct link_map *head = root;
    while (head->l_prev)
        head = head->l_prev;
    size_t count = 1;
    for (const struct link_map *module = head->l_next; module; module = module->l_next)
        count++;
    const struct link_map **modules = calloc(count, sizeof(void *));
    if (!modules)
        return (struct scope){0};
    struct scope scope = {.modules = modules, .count = 1, .reached = 1};
    modules[0] = root;
    for (const struct link_map *module = head; module; module = module->l_next)
        if (module != root && module->l_ld != _DYNAMIC)
            modules[scope.count++] = module;
    return scope;
}

static void reach(struct scope *scope, const char *needed)
{
    size_t i = 0;
    while (i < scope->count && !is_called(scope->modules[i], needed))
        i++;
    if (i < scope->reached || i == scope->count)
        return;
    const struct link_map *found = scope->modules[i];
    scope->modules[i] = scope->modules[scope->reached];
    scope->modules[scope->reached++] = found;
}

void *scope_find(const struct link_map *module, const char *name)
{
    struct scope scope = scope_from(opened_for(module));
    void *address = NULL;
    for (size_t i = 0; i < scope.reached && !address; i++) {
        const struct link_map *at = scope.modules[i];
        address = definition_in(at, name);
        for (const Elf64_Dyn *entry = at->l_ld; entry && entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == DT_NEEDED)
                reach(&scope, string_of(at, entry->d_un.d_val));
    }
    free((void *)scope.modules);
    return address;
}

struct search {
    struct link_map *module;
    const char *name;
    void *address;
};

/* The list of modules does not change during a callback of dl_iterate_phdr(). */
static int search_once(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)info;
    (void)size;
    struct search *search = data;
    search->address = scope_find(search->module, search->name);
    return 1;
}

void *scope_find_for_caller(const void *caller, const char *name)
{
    Dl_info info;
    struct search search = {.name = name};
    if (dladdr1(caller, &info, (void **)&search.module, RTLD_DL_LINKMAP))
        dl_iterate_phdr(search_once, &search);
    return search.address;
}

static bool is_defined_as(const void *address, unsigned type)
{
    Dl_info info;
    Elf64_Sym *symbol = NULL;
    return address && dladdr1(address, &info, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
           symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == type;
}

bool address_is_variable(const void *address)
{
    return is_defined_as(address, STT_OBJECT);
}

bool address_is_function(const void *address)
{
    return is_defined_as(address, STT_FUNC);
}

bool address_is_in_driver(const void *address)
{
    Dl_info info;
    return address && dladdr(address, &info) && info.dli_fname &&
           strncmp(basename(info.dli_fname), "libcuda.so", strlen("libcuda.so")) == 0;
}

bool addresses_share_a_module(const void *first, const void *second)
{
    Dl_info a;
    Dl_info b;
    return dladdr(first, &a) && dladdr(second, &b) && a.dli_fbase == b.dli_fbase;
}
