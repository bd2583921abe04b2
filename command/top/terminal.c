#include "command/top/terminal.h"

#include "base/timeouts.h"
#include "command/common/command.h"

#include <dlfcn.h>
#include <locale.h>
#include <wchar.h>

#define LIBRARY "libncursesw.so.6"
#define ADVICE "gpupool top --once prints plain text"

/* Declared here, so that no build needs ncurses' header for its architecture and its glibc. */
#define FUNCTIONS(X)                                                 \
    X(void *, newterm, const char *type, FILE *output, FILE *input)  \
    X(int, endwin, void)                                             \
    X(char *, tigetstr, const char *capability)                      \
    X(int, cbreak, void)                                             \
    X(int, noecho, void)                                             \
    X(int, curs_set, int visibility)                                 \
    X(int, keypad, void *window, bool is_on)                         \
    X(void, wtimeout, void *window, int milliseconds)                \
    X(int, wgetch, void *window)                                     \
    X(int, getmaxx, const void *window)                              \
    X(int, getmaxy, const void *window)                              \
    X(int, werase, void *window)                                     \
    X(int, wmove, void *window, int y, int x)                        \
    X(int, wattrset, void *window, int attributes)                   \
    X(int, waddnwstr, void *window, const wchar_t *text, int length) \
    X(int, wrefresh, void *window)

static struct {
#define DECLARE(result, name, ...) result (*(name))(__VA_ARGS__);
    FUNCTIONS(DECLARE)
    void **stdscr;
} curses;

static void *window;

static bool load(void)
{
    void *library = dlopen(LIBRARY, RTLD_NOW);
#define FIND(result, name, ...) &&(curses.name = dlsym(library, #name))
    return library && (curses.stdscr = dlsym(library, "stdscr")) FUNCTIONS(FIND);
}

/* A terminal such as "dumb" has a description, but cannot move its cursor. */
static bool start(void)
{
    if (!curses.newterm(NULL, stdout, stdin))
        return false;
    if (curses.tigetstr("cup"))
        return true;
    curses.endwin();
    return false;
}

bool terminal_open(void)
{
    setlocale(LC_CTYPE, "");
    if (!load()) {
        log_to_stderr("top needs ncurses: %s", dlerror());
        log_to_stderr(
            "install libncursesw6 (Debian, Ubuntu) or ncurses-libs (Fedora, RHEL); " ADVICE);
        return false;
    }
    if (!start()) {
        log_to_stderr("top cannot draw on the terminal that TERM=%s names; " ADVICE,
                      getenv("TERM") ?: "");
        return false;
    }
    window = *curses.stdscr;
    curses.cbreak();
    curses.noecho();
    curses.curs_set(0);
    curses.keypad(window, true);
    curses.wtimeout(window, (int)(KEY_POLL_PERIOD / MILLISECOND));
    return true;
}

void terminal_close(void)
{
    curses.endwin();
}

int terminal_read_key(void)
{
    return curses.wgetch(window);
}

int terminal_height(void)
{
    return curses.getmaxy(window);
}

void terminal_begin_drawing(void)
{
    curses.werase(window);
}

/* Takes the next character. One that the locale cannot show becomes a question mark. */
static wchar_t take_character(const char **text)
{
    wchar_t character = 0;
    mbstate_t state = {0};
    size_t length = mbrtowc(&character, *text, strlen(*text), &state);
    bool is_valid = length <= MB_CUR_MAX;
    *text += is_valid ? length : 1;
    return is_valid && wcwidth(character) >= 0 ? character : L'?';
}

/* Blanks fill the line for reverse video. A cut is marked, as it may split a figure. */
void terminal_draw_line(int y, int attributes, const char *text)
{
    if (curses.wmove(window, y, 0) != 0)
        return;
    curses.wattrset(window, attributes);
    for (int room = curses.getmaxx(window); room > 0;) {
        wchar_t character = *text ? take_character(&text) : L' ';
        if (wcwidth(character) > room - (*text ? 1 : 0)) {
            character = L'>';
            text = "";
        }
        curses.waddnwstr(window, &character, 1);
        room -= wcwidth(character);
    }
}

void terminal_end_drawing(void)
{
    curses.wrefresh(window);
}
