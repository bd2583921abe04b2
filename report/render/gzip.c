#include "report/render/gzip.h"

#include <stdint.h>
#include <sys/param.h>

static void put_little_endian(FILE *stream, size_t value, unsigned bytes)
{
    for (unsigned i = 0; i < bytes; i++)
        fputc((uint8_t)(value >> 8 * i), stream);
}

static uint32_t crc_of(const uint8_t *data, size_t size)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++) {
        crc ^= data[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320U : 0);
    }
    return ~crc;
}

/* RFC 1952, around the stored blocks of RFC 1951. */
void gzip_write(FILE *stream, const void *data, size_t size)
{
    enum { DEFLATE = 8, UNIX = 3 };
    static const uint8_t header[10] = {0x1f, 0x8b, DEFLATE, [9] = UNIX};
    fwrite(header, sizeof header, 1, stream);
    size_t done = 0;
    do {
        size_t length = MIN(size - done, UINT16_MAX);
        fputc(done + length == size, stream);
        put_little_endian(stream, length, 2);
        put_little_endian(stream, ~length, 2);
        fwrite((const char *)data + done, 1, length, stream);
        done += length;
    } while (done < size);
    put_little_endian(stream, crc_of(data, size), 4);
    put_little_endian(stream, size, 4);
}
