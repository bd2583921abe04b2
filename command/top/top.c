/* gpupool top: the running profiled jobs, on the screen or once as plain text. */
#include "base/thread.h"
#include "base/timeouts.h"
#include "command/common/command.h"
#include "command/top/overview.h"
#include "command/top/screen.h"

#include <unistd.h>

static void *ask_nvml(void *answer)
{
    *(struct cards **)answer = cards_read();
    return NULL;
}

/* NULL if NVML does not answer. Its thread may still do so later, so the answer is static. */
static struct cards *cards_in_time(void)
{
    static struct cards *answer;
    return thread_run_within(NVML_TIMEOUT, ask_nvml, &answer) ? answer : NULL;
}

static void print_table(enum order order, struct holding **holdings, const struct cards *cards)
{
    struct table table = {0};
    overview_add(&table, &(struct view){.order = order}, holdings, cards);
    if (table.count > 0)
        puts(table_heading().chars);
    bool has_rise = false;
    for (size_t i = 0; i < table.count; i++) {
        puts(table_row_text(&table.rows[i]).chars);
        has_rise |= table.rows[i].keeps_rising;
    }
    if (has_rise)
        puts("A line with ! keeps rising.");
    table_clear(&table);
}

static int print_once(enum order order)
{
    struct holding *holdings = holdings_read();
    struct cards *cards = cards_in_time();
    print_table(order, &holdings, cards);
    if (!holdings)
        puts(NO_JOB_NOTE);
    if (!cards || cards->problem)
        puts(cards ? cards->problem : NO_ANSWER_NOTE);
    /* exit() would wait for the loader's lock, which the thread that is stuck in NVML may hold. */
    if (!cards)
        _exit(fflush(stdout) == 0 && !ferror(stdout) ? EXIT_SUCCESS : EXIT_FAILURE);
    holdings_free(holdings);
    cards_free(cards);
    return EXIT_SUCCESS;
}

int verb_top(const struct arguments *arguments)
{
    int order = arguments->sort ? parse_word(arguments->sort, ORDERS) : BY_MEMORY;
    if (order < 0) {
        log_to_stderr("--sort \"%.200s\" is not memory, growth or name", arguments->sort);
        return EXIT_USAGE;
    }
    if (arguments->once || !isatty(STDOUT_FILENO) || !isatty(STDIN_FILENO))
        return print_once((enum order)order);
    screen_run((enum order)order);
    return EXIT_FAILURE;
}
