/* Completion in bash and zsh, whose scripts ask the command what may come next. */
#pragma once

#include "command/syntax.h"

/* The scripts run gpupool with this flag, and then the words up to the cursor. */
#define COMPLETION_REQUEST "--complete"

/*
 * Answers for the last of `words`, which may be empty. The first line is one of these:
 *
 *   words      Each further line is WORD or WORD:DESCRIPTION. The shell picks those that match.
 *   files      The word is the name of a file.
 *   program N  The program is at place N of the command line, where gpupool is at place 0.
 *
 * If the word starts as in --fill=, the answer is for the rest of it.
 */
void completion_answer(const struct verb *verbs, char **words);
