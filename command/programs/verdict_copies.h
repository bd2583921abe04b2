/* The part of compare's verdict about copies between the host and a GPU. */
#pragma once

#include "command/programs/tally.h"

void verdict_print_copies(const struct tally *counted, const struct tally *pooled);
