/* Segments from the driver and back to it, counted and timed. */
#pragma once

#include "interpose/driver/source.h"
#include "interpose/state/locking.h"
#include "pool/account.h"

/*
 * Sets the address. If the origin that was asked for fails, the kind's own takes its place. With a
 * NULL account the call is not counted, and the origin must be the kind's own.
 */
WITHOUT_LOCK CUresult backend_allocate(struct account *account, struct extent *extent);
WITHOUT_LOCK CUresult backend_free(struct account *account, struct extent extent);

/* The memory is free once the stream has been synchronised, which backend_finish_frees() does. */
WITHOUT_LOCK CUresult backend_free_in_stream(struct account *account, struct extent extent,
                                             CUstream stream);
WITHOUT_LOCK void backend_finish_frees(struct account *account, CUstream stream);
