/* Which copies are staged, and what a staged copy holds while it lasts. */
#pragma once

#include "interpose/copies/copy.h"
#include "interpose/state/locking.h"

enum staging_outcome {
    STAGING_DECLINED, /* the program's own call is to make the copy, or to meet its error */
    STAGING_DONE,
    STAGING_DONE_BY_DRIVER, /* most of it, after all */
};

WITHOUT_LOCK enum staging_outcome staging_copy(const struct copy *copy);
