/* gpupool run. It becomes the program: no parent could pass on every signal. */
#include "command/common/command.h"
#include "command/launch/preload.h"
#include "command/launch/program.h"

int verb_run(const struct arguments *arguments)
{
    /* A program that cannot take the preload still runs, as it may only start another. */
    program_takes_preload(arguments->operands[0]);
    return preload_add() ? program_launch(arguments->operands) : EXIT_CANNOT_PRELOAD;
}
