#include "report/module.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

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
    void *start, *end;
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
    return (struct mapping){map->l_addr, map->l_name, (uintptr_t)found.dlfo_eh_frame};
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
        search->found = (struct mapping){info->dlpi_addr, info->dlpi_name, index};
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

static int read_counts(struct dl_phdr_info *info, size_t size, void *counts)
{
    (void)size;
    *(struct load_counts *)counts = (struct load_counts){info->dlpi_adds, info->dlpi_subs};
    return 1;
}

struct load_counts module_load_counts(void)
{
    struct load_counts counts = {0};
    dl_iterate_phdr(read_counts, &counts);
    return counts;
}

static bool is_named(const struct module *module, const char *name)
{
    return module->is_program ? !name[0] : strcmp(module->path, name) == 0;
}

bool module_is_loaded_at(const struct module *module, uintptr_t base, uintptr_t address)
{
    struct mapping mapping = mapping_at(address);
    return mapping.name && mapping.base == base && is_named(module, mapping.name);
}

static int add_base(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct frame *frame = data;
    bool found = is_named(frame->module, info->dlpi_name);
    if (found)
        frame->offset += info->dlpi_addr;
    return found;
}

uintptr_t frame_address(const struct frame *frame)
{
    struct frame moved = *frame;
    return frame->module && !frame_is_python(frame) && dl_iterate_phdr(add_base, &moved)
               ? moved.offset
               : 0;
}

static const struct module *module_named(const char *name)
{
    for (size_t i = 0; i < module_count; i++)
        if (is_named(&modules[i], name))
            return &modules[i];
    if (module_count == MODULE_LIMIT)
        return NULL;
    const char *path = name[0] ? strdup(name) : realpath("/proc/self/exe", NULL);
    if (!path)
        return NULL;
    modules[module_count] = (struct module){.path = path, .is_program = !name[0]};
    return &modules[module_count++];
}

/* The return address itself may belong to the next line, or even the next function. */
struct frame frame_returning_to(uintptr_t address)
{
    struct mapping mapping = mapping_at(address - 1);
    const struct module *module = mapping.name ? module_named(mapping.name) : NULL;
    return (struct frame){module, address - 1 - (module ? mapping.base : 0)};
}
