/* The terminal, through ncurses. It is loaded only here, so the other verbs need only glibc. */
#pragma once

#include <stdbool.h>

/* The values of <curses.h>, which are part of its ABI. Other keys are their characters. */
enum {
    NO_KEY = -1,
    KEY_DOWN = 0402,
    KEY_UP = 0403,
    KEY_LEFT = 0404,
    KEY_RIGHT = 0405,
    KEY_HOME = 0406,
    KEY_NPAGE = 0522,
    KEY_PPAGE = 0523,
    KEY_END = 0550,
};
enum { A_NORMAL = 0, A_REVERSE = 1 << 18, A_DIM = 1 << 20, A_BOLD = 1 << 21 };

/* Says why if it fails. ncurses restores the terminal around a Ctrl-Z, and follows its size. */
bool terminal_open(void);
void terminal_close(void);

/* Waits briefly. A change of size counts as a key. */
int terminal_read_key(void);

int terminal_height(void);

/* Drawing begins with an empty screen. A line that is outside it is left out, and a long one is
 * cut. */
void terminal_begin_drawing(void);
void terminal_draw_line(int y, int attributes, const char *text);
void terminal_end_drawing(void);
