/* The input as a trace, replayed without and with splitting. */
#include "command/traces/replayer.h"
#include "tests/fuzz/fuzz.h"

static void replay_input(const uint8_t *data, size_t size, bool split)
{
    static struct walk walk;
    static struct replayer replayer;
    walk = (struct walk){
        .reader = {.csv = {.file = fmemopen((void *)data, size, "r"), .name = "input"},
                   .wants_history = split}};
    replayer = (struct replayer){0};
    options_read(&replayer.settings, NULL, NULL);
    replayer.settings.device.split = split;
    messages = 0;
    while (walk_next(&walk)) {
        replayer_event(&replayer, &walk);
        size_t account = memory_number(walk.row.memory);
        assert(walk.reader.csv.failed ||
               replayer.accounts[account].budget.requested == walk.usage[account].requested);
        assert(walk.reader.csv.failed ||
               replayer.footprints[account].now >= walk.usage[account].stock.now);
    }
    replayer_finish(&replayer);
    assert(walk_finish(&walk) || messages > 0);
    fclose(walk.reader.csv.file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    replay_input(data, size, false);
    replay_input(data, size, true);
    return 0;
}
