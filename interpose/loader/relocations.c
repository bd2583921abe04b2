#include "interpose/loader/relocations.h"

#include "interpose/loader/dynamic.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__)
enum { ABSOLUTE = R_X86_64_64, GOT = R_X86_64_GLOB_DAT };
enum { PLT = R_X86_64_JUMP_SLOT, COPY = R_X86_64_COPY };
#elif defined(__aarch64__)
enum { ABSOLUTE = R_AARCH64_ABS64, GOT = R_AARCH64_GLOB_DAT };
enum { PLT = R_AARCH64_JUMP_SLOT, COPY = R_AARCH64_COPY };
#endif

void *relocation_target(const struct relocation *relocation)
{
    char *stored = NULL;
    __builtin_memcpy(&stored, relocation->place, sizeof stored); /* it may be in a packed struct */
    return stored - relocation->addend;
}

/* A lazy entry leads back into the module's own PLT. */
static enum relocation_kind kind_of(const struct relocation *relocation, uint64_t type)
{
    if (type == COPY)
        return RELOCATION_COPY;
    return type == PLT && module_has_code_at(relocation->module, relocation_target(relocation))
               ? RELOCATION_LAZY
               : RELOCATION_ADDRESS;
}

static void visit_table(const struct link_map *module, const Elf64_Rela *table, size_t first,
                        size_t bytes, bool (*is_wanted)(const char *),
                        void (*visit)(const struct relocation *))
{
    const Elf64_Sym *symbols = dynamic_table(module, DT_SYMTAB);
    const char *names = dynamic_table(module, DT_STRTAB);
    for (size_t i = first; i < bytes / sizeof *table; i++) {
        uint64_t type = ELF64_R_TYPE(table[i].r_info);
        if (type != ABSOLUTE && type != GOT && type != PLT && type != COPY)
            continue;
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(table[i].r_info)];
        if ((symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT) ||
            !is_wanted(names + symbol->st_name))
            continue;
        struct relocation relocation = {.module = module,
                                        .name = names + symbol->st_name,
                                        .symbol = symbol,
                                        .place = module_address(module, table[i].r_offset),
                                        .addend = table[i].r_addend};
        relocation.kind = kind_of(&relocation, type);
        visit(&relocation);
    }
}

/* Most relocations have no symbol. They come first, and DT_RELACOUNT counts them. */
void relocations_visit(const struct link_map *module, bool (*is_wanted)(const char *name),
                       void (*visit)(const struct relocation *))
{
    visit_table(module, dynamic_table(module, DT_RELA), dynamic_number(module, DT_RELACOUNT),
                dynamic_number(module, DT_RELASZ), is_wanted, visit);
    visit_table(module, dynamic_table(module, DT_JMPREL), 0, dynamic_number(module, DT_PLTRELSZ),
                is_wanted, visit);
}

struct protection {
    uintptr_t address;
    bool is_data;
    uintptr_t relro_start, relro_end; /* the pages that the loader made read-only afterwards */
};

static int read_protection(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct protection *found = data;
    uintptr_t page_mask = ~((uintptr_t)getpagesize() - 1);
    *found = (struct protection){.address = found->address};
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *part = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + part->p_vaddr;
        uintptr_t end = start + part->p_memsz;
        if (part->p_type == PT_LOAD && (part->p_flags & PF_W))
            found->is_data |= start <= found->address && found->address < end;
        if (part->p_type == PT_GNU_RELRO) {
            found->relro_start = start & page_mask;
            found->relro_end = end & page_mask;
        }
    }
    return found->is_data;
}

static bool overwrite(char *place, const void *bytes, size_t size)
{
    struct protection found = {.address = (uintptr_t)place};
    if (!dl_iterate_phdr(read_protection, &found))
        return false;
    bool is_relro = found.relro_start <= found.address && found.address < found.relro_end;
    void *pages = (void *)found.relro_start; // NOLINT(performance-no-int-to-ptr)
    size_t length = found.relro_end - found.relro_start;
    if (is_relro && mprotect(pages, length, PROT_READ | PROT_WRITE) != 0)
        return false;
    memcpy(place, bytes, size);
    if (is_relro)
        mprotect(pages, length, PROT_READ);
    return true;
}

bool relocation_retarget(const struct relocation *relocation, const void *target)
{
    const char *stored = (const char *)target + relocation->addend;
    /* Under LD_AUDIT and LD_PROFILE even a lazy entry can be read-only. */
    return overwrite(relocation->place, &stored, sizeof stored);
}

bool relocation_copy(const struct relocation *relocation, const void *variable)
{
    return overwrite(relocation->place, variable, relocation->symbol->st_size);
}
