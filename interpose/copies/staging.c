#include "interpose/copies/staging.h"

bool staging_copy(const struct copy *copy)
{
    (void)copy;
    return false;
}
