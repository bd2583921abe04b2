/* Where each release of CPython keeps what a walk of its frames reads, on 64-bit Linux. */
#pragma once

#include <stdint.h>
#include <string.h>

/* How a frame shows that the native call which runs it began with it. */
enum python_entry {
    ENTRY_ALWAYS, /* so `entry` is free to say where its state is */
    ENTRY_FLAG,   /* by a byte that is set */
    ENTRY_SHIM,   /* by its caller, which is on the C stack and has an owner from SHIM_OWNER on */
};

enum { SHIM_OWNER = 3 };

/* Offsets in bytes. A field is 0 where a release has no such thing, or has it first. */
struct python_layout {
    int minor;
    enum python_entry entry;
    struct {
        uint8_t frame, cframe;
    } thread;
    struct {
        uint8_t frame, previous;
    } cframe; /* one for each native call of the interpreter, on the C stack */
    struct {
        uint8_t code, previous, instruction, entry;
    } frame;
    struct {
        uint8_t file, name, first_line, line_table;
        uint8_t size;    /* from 3.11 on, the bytecode follows */
        uint8_t version; /* a serial number, from 3.12 on */
    } code;
    struct {
        uint8_t ascii, other;
    } characters;
};

/* Offsets that no release has changed. */
enum { OBJECT_TYPE = 8, OBJECT_LENGTH = 16, TYPE_SIZE = 32, BYTES_DATA = 32, STRING_STATE = 32 };

#define PYTHON_FIELD(type, object, offset)                               \
    ({                                                                   \
        __typeof__(type) field;                                          \
        memcpy(&field, (const char *)(object) + (offset), sizeof(type)); \
        field;                                                           \
    })

static inline const void *python_pointer(const void *object, size_t offset)
{
    return PYTHON_FIELD(const void *, object, offset);
}
