#include "report/stacks/module.h"

#include "base/mappings.h"
#include "report/stacks/probe.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <unistd.h>

/* A program that compiles code as it runs can load files without end. */
enum { MODULE_LIMIT = 4096 };

static struct module modules[MODULE_LIMIT];
static size_t module_count;

#ifdef DLFO_STRUCT_HAS_EH_DBASE
#define CAN_FIND_OBJECT true
#else
/* A build for a glibc before 2.35, such as the wheel, often runs with a later one. */
struct dl_find_object {
    unsigned long long flags;
    void *dlfo_map_start, *dlfo_map_end;
    struct link_map *dlfo_link_map;
    void *dlfo_eh_frame;
    unsigned long long rest[7];
};
__attribute__((weak)) int _dl_find_object(void *address, struct dl_find_object *found);
#define CAN_FIND_OBJECT (_dl_find_object != NULL)
#endif

/* Takes no lock: a thread that holds the loader's may be waiting for the one that allocates. */
static struct mapping find_object(uintptr_t address)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0) // NOLINT(performance-no-int-to-ptr)
        return (struct mapping){0};
    const struct link_map *map = found.dlfo_link_map;
    return (struct mapping){.base = map->l_addr,
                            .name = map->l_name,
                            .start = (uintptr_t)found.dlfo_map_start,
                            .frame_index = (uintptr_t)found.dlfo_eh_frame};
}

struct search {
    uintptr_t address;
    struct mapping found;
};

static int note_if_spanning(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    uintptr_t start = UINTPTR_MAX;
    uintptr_t end = 0;
    uintptr_t index = 0;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++) {
        if (part->p_type == PT_LOAD) {
            start = MIN(start, info->dlpi_addr + part->p_vaddr);
            end = MAX(end, info->dlpi_addr + part->p_vaddr + part->p_memsz);
        } else if (part->p_type == PT_GNU_EH_FRAME) {
            index = info->dlpi_addr + part->p_vaddr;
        }
    }
    bool spans = start <= search->address && search->address < end;
    if (spans)
        search->found = (struct mapping){
            .base = info->dlpi_addr, .name = info->dlpi_name, .start = start, .frame_index = index};
    return spans;
}

struct mapping mapping_at(uintptr_t address)
{
    if (CAN_FIND_OBJECT)
        return find_object(address);
    struct search search = {.address = address};
    dl_iterate_phdr(note_if_spanning, &search);
    return search.found;
}

static bool is_mapped_by(const struct module *module, const struct mapping *mapping)
{
    if (module->is_program)
        return !mapping->name[0];
    return strcmp(module->path, mapping->name) == 0 && build_is_at(&module->build, mapping->start);
}

bool module_is_loaded_at(const struct module *module, uintptr_t base, uintptr_t address)
{
    struct mapping mapping = mapping_at(address);
    return mapping.name && mapping.base == base && is_mapped_by(module, &mapping);
}

/* realpath() would take several KiB of the caller's stack, and fails for a deleted program. */
static struct module describe_program(void)
{
    static char path[PATH_MAX];
    bool is_known = readlink("/proc/self/exe", path, sizeof path - 1) > 0;
    uintptr_t start = getauxval(AT_PHDR) / PROBE_PAGE * PROBE_PAGE;
    return (struct module){
        .path = is_known ? path : NULL, .is_program = true, .file = path, .build = build_at(start)};
}

/* The program may have changed its directory since it loaded the library by a relative path. */
static struct module describe_library(const struct mapping *mapping)
{
    const char *path = strdup(mapping->name);
    if (!path)
        return (struct module){0};
    const char *file = path[0] == '/' ? path : mappings_file_at(mapping->start);
    return (struct module){.path = path, .file = file ?: path, .build = build_at(mapping->start)};
}

static const struct module *module_of(const struct mapping *mapping)
{
    for (size_t i = 0; i < module_count; i++)
        if (is_mapped_by(&modules[i], mapping))
            return &modules[i];
    if (module_count == MODULE_LIMIT)
        return NULL;
    modules[module_count] = mapping->name[0] ? describe_library(mapping) : describe_program();
    return modules[module_count].path ? &modules[module_count++] : NULL;
}

static struct module copy_of(const struct module *description)
{
    struct build build = description->build;
    char *path = malloc(strlen(description->path) + strlen(description->file) + 2 + build.size);
    if (!path)
        return (struct module){0};
    char *file = stpcpy(path, description->path) + 1;
    char *bytes = stpcpy(file, description->file) + 1;
    build.bytes = build.size ? memcpy(bytes, build.bytes, build.size) : NULL;
    return (struct module){.path = path, .file = file, .build = build};
}

const struct module *module_like(const struct module *description)
{
    for (const struct module *at = modules; at < modules + module_count; at++)
        if (strcmp(at->path, description->path) == 0 && strcmp(at->file, description->file) == 0 &&
            build_equals(&at->build, &description->build))
            return at;
    if (module_count == MODULE_LIMIT)
        return NULL;
    modules[module_count] = copy_of(description);
    return modules[module_count].path ? &modules[module_count++] : NULL;
}

/* The return address itself may belong to the next line, or even the next function. */
struct frame frame_returning_to(uintptr_t address)
{
    struct mapping mapping = mapping_at(address - 1);
    const struct module *module = mapping.name ? module_of(&mapping) : NULL;
    return (struct frame){.module = module, .offset = address - 1 - (module ? mapping.base : 0)};
}
