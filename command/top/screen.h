/* top on a terminal. */
#pragma once

#include "command/top/node.h"

/* Returns only if the screen cannot be opened. */
void screen_run(enum order order);
