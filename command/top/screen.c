#include "command/top/screen.h"

#include "base/timeouts.h"
#include "command/common/command.h"
#include "command/top/cursor.h"
#include "command/top/overview.h"
#include "command/top/poller.h"
#include "command/top/terminal.h"

#include <signal.h>
#include <sys/param.h>
#include <unistd.h>

enum { NOTE_LIMIT = 2 };

struct screen {
    struct view view;
    struct cursor cursor;
    struct table table;
    struct holding *holdings;
    struct cards *cards;
    bool has_read_holdings, is_nvml_silent;
};

static void *read_holdings(void)
{
    return holdings_read();
}

static void discard_holdings(void *holdings)
{
    holdings_free(holdings);
}

static void *read_cards(void)
{
    return cards_read();
}

static void discard_cards(void *cards)
{
    cards_free(cards);
}

static struct poller holdings_poller = {.read = read_holdings, .discard = discard_holdings};
static struct poller cards_poller = {.read = read_cards, .discard = discard_cards};

static volatile sig_atomic_t ending_signal;

static void note_signal(int number)
{
    ending_signal = number;
}

/* ncurses' own handlers would hide the signal from the exit status. */
static void catch_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (signal(numbers[i], note_signal) == SIG_IGN)
            signal(numbers[i], SIG_IGN);
}

/* Returns whether anything has changed. Figures that NVML no longer renews would mislead. */
static bool take_readings(struct screen *screen)
{
    void *holdings = screen->holdings;
    void *cards = screen->cards;
    bool has_holdings = poller_take(&holdings_poller, &holdings);
    bool has_cards = poller_take(&cards_poller, &cards);
    screen->holdings = holdings;
    screen->cards = cards;
    screen->has_read_holdings |= has_holdings;
    screen->is_nvml_silent = poller_silence(&cards_poller) > TOP_PERIOD + NVML_TIMEOUT;
    return has_holdings || has_cards;
}

static int list_notes(const struct screen *screen, const char *notes[NOTE_LIMIT])
{
    int count = 0;
    if (!screen->holdings)
        notes[count++] = screen->has_read_holdings ? NO_JOB_NOTE : "Reading the jobs' symbols...";
    if (screen->is_nvml_silent)
        notes[count++] = NO_ANSWER_NOTE;
    else if (screen->cards && screen->cards->problem)
        notes[count++] = screen->cards->problem;
    return count;
}

static void draw_rows(const struct screen *screen, int y)
{
    static const int attributes[] = {[PLAIN] = A_NORMAL, [STRONG] = A_BOLD, [FAINT] = A_DIM};
    const struct cursor *cursor = &screen->cursor;
    for (size_t i = cursor->top; i < MIN(screen->table.count, cursor->top + cursor->height); i++) {
        const struct row *row = &screen->table.rows[i];
        terminal_draw_line(y++, attributes[row->style] | (i == cursor->row ? A_REVERSE : 0),
                           table_row_text(row).chars);
    }
}

static void draw_keys(const struct screen *screen, int y)
{
    static const char *const orders[ORDER_COUNT] = {
        [BY_MEMORY] = "memory", [BY_GROWTH] = "growth", [BY_NAME] = "name"};
    struct sentence text = {.chars = ""};
    sentence_append(&text, "q quit   Up/Down select   Enter stack   s sort: %-6s   ! keeps rising",
                    orders[screen->view.order]);
    terminal_draw_line(y, A_DIM, text.chars);
}

/* The heading, the notes and the keys are left out of a window that they would fill. */
static void draw(struct screen *screen)
{
    const char *notes[NOTE_LIMIT];
    int note_count = list_notes(screen, notes);
    int height = terminal_height();
    int room = height - note_count - 2;
    screen->cursor.height = (size_t)(room > 0 ? room : height);
    cursor_follow(&screen->cursor, &screen->table, &screen->view);
    terminal_begin_drawing();
    draw_rows(screen, room > 0 ? 1 : 0);
    if (room > 0) {
        terminal_draw_line(0, A_BOLD, table_heading().chars);
        for (int i = 0; i < note_count; i++)
            terminal_draw_line(1 + room + i, A_NORMAL, notes[i]);
        draw_keys(screen, height - 1);
    }
    terminal_end_drawing();
}

static void refresh(struct screen *screen)
{
    table_clear(&screen->table);
    overview_add(&screen->table, &screen->view, &screen->holdings,
                 screen->is_nvml_silent ? NULL : screen->cards);
    draw(screen);
}

/* A terminal that has hung up is no terminal any more, and nohup keeps its signal away. */
static void serve(struct screen *screen)
{
    refresh(screen);
    for (int key = NO_KEY; key != 'q' && !ending_signal && isatty(STDIN_FILENO);) {
        key = terminal_read_key();
        if (key != NO_KEY)
            cursor_press(&screen->cursor, &screen->table, &screen->view, key);
        if (take_readings(screen) || key != NO_KEY)
            refresh(screen);
    }
}

/* exit() would wait for the loader's lock, which a thread that is stuck in NVML may hold. */
static _Noreturn void leave(void)
{
    if (ending_signal) {
        signal(ending_signal, SIG_DFL);
        raise(ending_signal);
    }
    _exit(EXIT_SUCCESS);
}

void screen_run(enum order order)
{
    catch_signals();
    if (!terminal_open())
        return;
    bool has_threads = poller_start(&holdings_poller) && poller_start(&cards_poller);
    if (has_threads)
        serve(&(struct screen){.view = {.order = order}});
    terminal_close();
    if (has_threads)
        leave();
    log_to_stderr("top cannot start a thread");
}
