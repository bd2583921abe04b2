#include "report/io/utf8.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

size_t utf8_character_length(const unsigned char *text)
{
    static const unsigned least[] = {0, 0x80, 0x800, 0x10000};
    if (text[0] < 0x80)
        return 1;
    if (text[0] < 0xc0 || text[0] >= 0xf8)
        return 0;
    size_t more = 1U + (text[0] >= 0xe0) + (text[0] >= 0xf0);
    unsigned code = text[0] & 0x3FU >> more;
    for (size_t i = 1; i <= more; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3FU);
    }
    bool is_surrogate = code >= 0xd800 && code < 0xe000;
    return code >= least[more] && code <= 0x10ffff && !is_surrogate ? more + 1 : 0;
}

char *utf8_repair(const char *text)
{
    char *repaired = malloc(strlen(text) * strlen(UTF8_REPLACEMENT) + 1);
    char *end = repaired;
    while (repaired && *text) {
        size_t length = utf8_character_length((const unsigned char *)text);
        end = length ? mempcpy(end, text, length) : stpcpy(end, UTF8_REPLACEMENT);
        text += length ? length : 1;
    }
    if (repaired)
        *end = '\0';
    return repaired;
}
