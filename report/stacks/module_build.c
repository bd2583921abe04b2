#include "report/stacks/module_build.h"

#include "report/stacks/probe.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

static bool is_in_page(size_t offset, size_t size, size_t alignment)
{
    return offset <= PROBE_PAGE && size <= PROBE_PAGE - offset && offset % alignment == 0;
}

static void find_id_in(const char *page, const Elf64_Phdr *notes, struct build *build)
{
    size_t end = notes->p_offset + notes->p_filesz;
    for (size_t at = notes->p_offset; at + sizeof(Elf64_Nhdr) <= end;) {
        const Elf64_Nhdr *note = (const void *)(page + at);
        size_t contents = at + sizeof *note + (note->n_namesz + 3UL) / 4 * 4;
        at = contents + (note->n_descsz + 3UL) / 4 * 4;
        if (at <= end && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(note + 1, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
            *build = (struct build){.offset = (uint16_t)contents,
                                    .size = (uint16_t)MIN(note->n_descsz, BUILD_SIZE_LIMIT)};
    }
}

static struct build locate(const char *page)
{
    struct build build = {.size = BUILD_SIZE_LIMIT};
    const Elf64_Ehdr *header = (const void *)page;
    if (!is_in_page(header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr), 8))
        return build;
    const Elf64_Phdr *parts = (const void *)(page + header->e_phoff);
    for (const Elf64_Phdr *part = parts; part < parts + header->e_phnum; part++)
        if (part->p_type == PT_NOTE && is_in_page(part->p_offset, part->p_filesz, 4))
            find_id_in(page, part, &build);
    return build;
}

struct build build_at(uintptr_t start)
{
    const char *page = (const char *)start; // NOLINT(performance-no-int-to-ptr)
    if (!probe_is_readable(&(struct probe){0}, start, PROBE_PAGE) ||
        memcmp(page, ELFMAG, SELFMAG) != 0)
        return (struct build){0};
    struct build build = locate(page);
    void *copy = malloc(build.size);
    if (!copy)
        return (struct build){0};
    build.bytes = memcpy(copy, page + build.offset, build.size);
    return build;
}

bool build_equals(const struct build *build, const struct build *other)
{
    return build->offset == other->offset && build->size == other->size &&
           (build->size == 0 || memcmp(build->bytes, other->bytes, build->size) == 0);
}

bool build_is_at(const struct build *build, uintptr_t start)
{
    const char *page = (const char *)start; // NOLINT(performance-no-int-to-ptr)
    return !build->bytes || memcmp(page + build->offset, build->bytes, build->size) == 0;
}

bool build_is_in_file(const struct build *build, const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    char found[BUILD_SIZE_LIMIT];
    bool is_same =
        !build->bytes || (pread(file, found, build->size, build->offset) == build->size &&
                          memcmp(found, build->bytes, build->size) == 0);
    close(file);
    return is_same;
}
