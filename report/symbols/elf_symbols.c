#include "report/symbols/elf_symbols.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct image {
    char *bytes;
    size_t size;
};

struct table {
    const Elf64_Sym *symbols;
    const char *names;
    size_t count, names_size;
};

static struct image map_file(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return (struct image){0};
    struct stat status;
    size_t size = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    return bytes == MAP_FAILED ? (struct image){0} : (struct image){bytes, size};
}

/* NULL if the part is outside the file. The loader reads no section, so they may be damaged. */
static const void *part_of(struct image image, size_t start, size_t size)
{
    return start <= image.size && size <= image.size - start ? image.bytes + start : NULL;
}

static struct table table_of_type(struct image image, Elf64_Word type)
{
    const Elf64_Ehdr *header = part_of(image, 0, sizeof *header);
    const Elf64_Shdr *sections =
        header ? part_of(image, header->e_shoff, header->e_shnum * sizeof *sections) : NULL;
    for (size_t i = 0; sections && i < header->e_shnum; i++) {
        if (sections[i].sh_type != type || sections[i].sh_link >= header->e_shnum)
            continue;
        const Elf64_Shdr *names = &sections[sections[i].sh_link];
        struct table table = {part_of(image, sections[i].sh_offset, sections[i].sh_size),
                              part_of(image, names->sh_offset, names->sh_size),
                              sections[i].sh_size / sizeof *table.symbols, names->sh_size};
        if (table.symbols && table.names)
            return table;
    }
    return (struct table){0};
}

static size_t first_at_least(const uintptr_t *offsets, size_t count, uintptr_t start)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (offsets[middle] < start)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static void find_in(struct table table, const uintptr_t *offsets, size_t count, char **names)
{
    for (size_t s = 0; s < table.count; s++) {
        const Elf64_Sym *symbol = &table.symbols[s];
        if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_name >= table.names_size)
            continue;
        for (size_t i = first_at_least(offsets, count, symbol->st_value);
             i < count && offsets[i] - symbol->st_value < symbol->st_size; i++)
            if (!names[i])
                names[i] =
                    strndup(table.names + symbol->st_name, table.names_size - symbol->st_name);
    }
}

/* A stripped file keeps only the symbols that it exports. */
void elf_symbols_find(const char *path, const uintptr_t *offsets, size_t count, char **names)
{
    struct image image = map_file(path);
    if (!image.bytes)
        return;
    find_in(table_of_type(image, SHT_SYMTAB), offsets, count, names);
    find_in(table_of_type(image, SHT_DYNSYM), offsets, count, names);
    munmap(image.bytes, image.size);
}
