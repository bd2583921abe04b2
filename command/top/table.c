#include "command/top/table.h"

#include "command/common/command.h"
#include "report/io/utf8.h"

#include <math.h>

#define COLUMNS "%10s %15s%c "

struct sentence *table_add(struct table *table, const struct row *row)
{
    if (table->count == table->capacity) {
        table->capacity = 2 * table->capacity + 64;
        table->rows = must(reallocarray(table->rows, table->capacity, sizeof *table->rows));
    }
    table->rows[table->count] = *row;
    return &table->rows[table->count++].text;
}

void table_clear(struct table *table)
{
    free(table->rows);
    *table = (struct table){0};
}

struct sentence table_heading(void)
{
    struct sentence text = {.chars = ""};
    sentence_append(&text, COLUMNS "GPU, PROCESS, LINE", "HELD", "GROWTH", ' ');
    return text;
}

/* Terminals also obey DEL, and the controls from U+0080 to U+009F. */
static bool is_control(const unsigned char *character)
{
    return character[0] < ' ' || character[0] == 0x7f ||
           (character[0] == 0xc2 && character[1] < 0xa0);
}

static void make_harmless(char *text)
{
    for (unsigned char *at = (unsigned char *)text; *at;) {
        size_t length = utf8_character_length(at);
        if (length > 0 && !is_control(at))
            at += length;
        else
            *at++ = '?';
    }
}

/* Rates that cancel out in a sum leave a rounding error, which is less than a byte an hour. */
static struct text text_of_rate(double rate)
{
    struct text text = {.chars = ""};
    if (fabs(rate) * 3600 >= 1)
        snprintf(text.chars, sizeof text.chars, "%c%.30s", rate > 0 ? '+' : '-',
                 text_rate(fabs(rate)).chars);
    return text;
}

struct sentence table_row_text(const struct row *row)
{
    struct sentence text = {.chars = ""};
    sentence_append(&text, COLUMNS "%*s%s", row->held.chars, text_of_rate(row->rate).chars,
                    row->keeps_rising ? '!' : ' ', (int)(2 * row->depth), "", row->text.chars);
    make_harmless(text.chars);
    return text;
}
