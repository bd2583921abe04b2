#include "report/stacks/python_code.h"

#include "base/hash.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

/* A program that generates code can make functions without end. */
enum { FUNCTION_LIMIT = 50000, NAME_LIMIT = 1024, RECENT_COUNT = 8192, TABLE_HASHED = 64 };
enum { NAME_BYTES = 4 * NAME_LIMIT };

/* The contents of a str or a bytes object. */
struct characters {
    const uint8_t *data;
    size_t count, width;
};

struct function {
    struct module module;
    UT_hash_handle hh;
    char names[]; /* of the file and of the function, each with its terminator */
};

static struct characters string_in(const struct python_layout *layout, const void *string)
{
    enum { COMPACT = 1 << 5, ASCII = 1 << 6 };
    unsigned state = PYTHON_FIELD(uint8_t, string, STRING_STATE);
    if (!(state & COMPACT)) /* of a subclass */
        return (struct characters){.data = (const uint8_t *)"?", .count = 1, .width = 1};
    size_t start = state & ASCII ? layout->characters.ascii : layout->characters.other;
    return (struct characters){.data = (const uint8_t *)string + start,
                               .count =
                                   MIN(PYTHON_FIELD(size_t, string, OBJECT_LENGTH), NAME_LIMIT),
                               .width = state >> 2 & 7};
}

static struct characters bytes_in(const void *bytes)
{
    return (struct characters){.data = (const uint8_t *)bytes + BYTES_DATA,
                               .count = PYTHON_FIELD(size_t, bytes, OBJECT_LENGTH),
                               .width = 1};
}

/* iconv() would load a library. Python holds a file name's undecodable byte as a surrogate. */
static char *put_utf8(char *out, struct characters text)
{
    for (size_t i = 0; i < text.count; i++) {
        uint32_t code = 0;
        memcpy(&code, text.data + i * text.width, text.width);
        bool is_raw = code < 0x80 || (code >= 0xdc80 && code <= 0xdcff);
        int more = is_raw ? 0 : 1 + (code >= 0x800) + (code >= 0x10000);
        *out++ = (char)(is_raw ? code : 0xf80U >> more | code >> 6 * more);
        while (more-- > 0)
            *out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    }
    *out++ = '\0';
    return out;
}

static char names[2 * (NAME_BYTES + 1)];

/* The function whose file and name are in `names`. */
static const struct module *intern_function(void)
{
    static struct function *functions;
    const char *second = strchr(names, '\0') + 1;
    unsigned size = (unsigned)(strchr(second, '\0') + 1 - names);
    struct function *function = NULL;
    HASH_FIND(hh, functions, names, size, function);
    if (function)
        return &function->module;

    function = HASH_COUNT(functions) < FUNCTION_LIMIT ? malloc(sizeof *function + size) : NULL;
    if (!function)
        return NULL;
    memcpy(function->names, names, size);
    function->module = (struct module){.path = function->names,
                                       .python_function = function->names + (second - names)};
    HASH_ADD_KEYPTR(hh, functions, function->names, size, function);
    if (function->hh.tbl)
        return &function->module;
    free(function);
    return NULL;
}

static const struct module *function_named(struct characters file, struct characters name)
{
    put_utf8(put_utf8(names, file), name);
    return intern_function();
}

const struct module *python_code_module(const char *file, const char *function)
{
    snprintf(names, sizeof names, "%.*s%c%.*s", NAME_BYTES, file, '\0', NAME_BYTES, function);
    return intern_function();
}

/* 3.10 has pairs of bytes: a length of code, and a change of line. Returns 0 for no line. */
static long line_in_pairs(struct characters table, long line, long offset)
{
    for (size_t i = 0; i + 1 < table.count; i += 2) {
        int change = table.data[i + 1] - (table.data[i + 1] & 0x80 ? 256 : 0);
        line += change == INT8_MIN ? 0 : change;
        offset -= table.data[i];
        if (offset < 0)
            return change == INT8_MIN ? 0 : line;
    }
    return 0;
}

static long signed_varint(const uint8_t *at)
{
    unsigned long value = *at & 0x3fU;
    for (int shift = 6; (*at & 0x40) && shift < 36; shift += 6)
        value |= (*++at & 0x3fUL) << shift;
    return value & 1 ? -(long)(value >> 1) : (long)(value >> 1);
}

/* From 3.11 on, only an entry's first byte has its top bit set. It holds a form and a length. */
static long line_in_entries(struct characters table, long line, long offset)
{
    enum { FIRST_SHORT_STEP = 10, FIRST_LONG_STEP = 13, NO_LINE = 15 };
    for (const uint8_t *at = table.data; at < table.data + table.count; at++) {
        if (!(*at & 0x80))
            continue;
        int form = *at >> 3 & 15;
        if (form >= FIRST_SHORT_STEP && form != NO_LINE)
            line += form < FIRST_LONG_STEP ? form - FIRST_SHORT_STEP : signed_varint(at + 1);
        offset -= 2L * ((*at & 7) + 1);
        if (offset < 0)
            return form == NO_LINE ? 0 : line;
    }
    return 0;
}

static uint64_t mix_bytes(uint64_t hash, const uint8_t *data, size_t size)
{
    size_t at = 0;
    for (; at + sizeof hash <= size; at += sizeof hash)
        hash = hash_append(hash, PYTHON_FIELD(uint64_t, data, at));
    uint64_t rest = 0;
    for (; at < size; at++)
        rest = rest << 8 | data[at];
    return hash_append(hash, rest);
}

/* What a code object has that decides its frames. */
struct description {
    struct characters file, name, table;
    long first_line;
};

static struct description describe(const struct python_layout *layout, const void *code)
{
    return (struct description){.file = string_in(layout, python_pointer(code, layout->code.file)),
                                .name = string_in(layout, python_pointer(code, layout->code.name)),
                                .table = bytes_in(python_pointer(code, layout->code.line_table)),
                                .first_line = PYTHON_FIELD(int, code, layout->code.first_line)};
}

/* New code often takes the address of freed code, so it is known by its contents too. */
static uint64_t digest_of(const struct description *code, struct python_instruction at)
{
    uint64_t hash = hash_append((uintptr_t)at.code, code->table.count);
    hash = hash_append(hash_append(hash, (uint64_t)at.offset), (uint64_t)code->first_line);
    hash = mix_bytes(hash, code->file.data, code->file.count * code->file.width);
    hash = mix_bytes(hash, code->name.data, code->name.count * code->name.width);
    return mix_bytes(hash, code->table.data, MIN(code->table.count, TABLE_HASHED));
}

uint64_t python_code_digest(const struct python_layout *layout, struct python_instruction at)
{
    uint64_t version =
        layout->code.version ? PYTHON_FIELD(uint32_t, at.code, layout->code.version) : 0;
    if (version)
        return hash_append(hash_append(0, (uintptr_t)at.code), version << 32 | (uint32_t)at.offset);
    struct description code = describe(layout, at.code);
    return digest_of(&code, at);
}

struct frame python_code_frame(const struct python_layout *layout, struct python_instruction at)
{
    static struct recent {
        uint64_t hash;
        struct frame frame;
    } recents[RECENT_COUNT];
    struct description code = describe(layout, at.code);
    uint64_t hash = digest_of(&code, at);
    struct recent *recent = &recents[hash % RECENT_COUNT];
    if (recent->hash != hash) {
        long line = (layout->minor == 10 ? line_in_pairs
                                         : line_in_entries)(code.table, code.first_line, at.offset);
        *recent = (struct recent){
            .hash = hash,
            .frame = {.module = line > 0 ? function_named(code.file, code.name) : NULL,
                      .offset = (uintptr_t)line}};
    }
    return recent->frame;
}
