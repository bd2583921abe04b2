/* The input as a trace, replayed by the engine without and with splitting. */
#include "command/traces/replayer.h"
#include "tests/fuzz/fuzz.h"

static void replay_input(const uint8_t *data, size_t size, bool split)
{
    static struct walk walk;
    static struct replay replay;
    walk = (struct walk){
        .reader = {.csv = {fmemopen((void *)data, size, "r"), "input"}, .wants_history = split}};
    replay = (struct replay){0};
    options_read(&replay.settings, NULL, NULL);
    replay.settings.device_split = split;
    messages = 0;
    while (walk_next(&walk)) {
        replay_event(&replay, &walk);
        size_t account = account_number(walk.row.device);
        assert(walk.reader.csv.failed ||
               replay.accounts[account].budget.requested == walk.usage[account].requested);
        assert(walk.reader.csv.failed ||
               replay.footprints[account].now >= walk.usage[account].stock);
    }
    replay_finish(&replay);
    assert(walk_finish(&walk) || messages > 0);
    fclose(walk.reader.csv.file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    replay_input(data, size, false);
    replay_input(data, size, true);
    return 0;
}
