/*
 * The blocks that are in no pool of gpupool's: stream-ordered, virtual, registered, imported and
 * graph memory, and arrays that have no shape. The driver's pointer or handle for a block is its
 * name, and stands as its address.
 */
#pragma once

#include "interpose/state/events.h"

/* Records a block. It goes with `context`, unless that is NULL. */
NEEDS_LOCK void unpooled_add(struct block_info info, struct context *context, uint64_t nanoseconds);

/*
 * Records a stream-ordered block, and counts it in the account of `heap`. Returns NULL if the host
 * has no memory. The caller emits the allocation.
 */
NEEDS_LOCK struct block *unpooled_add_counted(uint64_t address, size_t size, struct heap *heap);

/*
 * Drops a reference. The driver may give the name to another thread before a free returns, so a
 * block that is newer than `last_serial` is not the one that is meant.
 */
NEEDS_LOCK void unpooled_release(uint64_t name, uint64_t last_serial);

/*
 * unpooled_release() for a free of the program's. Returns the account that counted the block, or
 * NULL. Only such a block's event has the type that is given.
 */
NEEDS_LOCK struct account *unpooled_release_as(enum event_type type, struct stack *stack,
                                               uint64_t name, uint64_t last_serial);

/* Virtual memory lasts while it has a handle or a mapping, which is a block with it as parent. */
void unpooled_retain(uint64_t name);
NEEDS_LOCK void unpooled_map(uint64_t name, uint64_t address, size_t size);
NEEDS_LOCK void unpooled_unmap(uint64_t address, size_t size, uint64_t last_serial);

/* The mapping or other block that has `address` in it, if it starts there or on a page; or NULL. */
NEEDS_LOCK struct block *unpooled_containing(uint64_t address);

/* Ends the blocks that have gone with a context. */
NEEDS_LOCK void unpooled_note_loss(struct context *context, enum event_type loss);
