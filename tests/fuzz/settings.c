/* The input as the value of every setting, and as the name of one. */
#include "config/path_pattern.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>

static void check_amount(const char *text)
{
    struct amount amount;
    struct amount again;
    char written[32];
    if (parse_amount(text, &amount))
        return;
    assert(amount.percent >= 0 && amount.percent <= 100);
    assert(amount.bytes == 0 || amount.percent == 0);
    snprintf(written, sizeof written, "%zu", amount.bytes);
    assert(!parse_amount(written, &again) && again.bytes == amount.bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct options options;
    char *text = strndup((const char *)data, size);
    check_amount(text);
    for (const struct option *option = option_table; option->name; option++)
        option_set(&options, option, text);
    assert(options.stacks <= STACK_DEPTH_MAX && options.exit_code <= 255);
    assert(options.device.prealloc.length <= BLOCK_LIST_MAX);

    free(path_pattern_resolve(options.log));
    char *variable = NULL;
    assert(asprintf(&variable, OPTION_PREFIX "%s", text) > 0);
    options_read(&options, (char *[]){variable, NULL}, log_to_stderr);
    free(variable);
    free(text);
    return 0;
}
