#include "interpose/state/live.h"

struct block_info block_info_of(const struct block *block, struct stack *freed)
{
    const struct unpooled *unpooled = unpooled_of(block);
    return (struct block_info){
        .address = block->address,
        .serial = block->serial,
        .parent = unpooled ? unpooled->parent : 0,
        .birth = block->birth,
        .size = block->requested,
        .memory = unpooled ? unpooled->memory : block_heap(block)->account->memory,
        .allocated = block->stack,
        .freed = freed,
    };
}

struct block *live_pooled_at(uint64_t address)
{
    struct block *block = index_block_containing(&state.index, address);
    return block && block->state == BLOCK_LIVE && block->address == address ? block : NULL;
}

struct block *live_unpooled_at(uint64_t name)
{
    struct block *block = index_unpooled_at(&state.index, name);
    return block && !unpooled_of(block)->parent ? block : NULL;
}

struct block *live_counted_at(uint64_t address)
{
    struct block *block = live_unpooled_at(address);
    return block && block_account(block) ? block : NULL;
}

struct block *live_find_again(uint64_t address, uint64_t serial)
{
    struct block *block = index_block_containing(&state.index, address);
    return block && !block_is_anonymous(block) && block->serial == serial ? block : NULL;
}

static void add_if_live(struct groups *groups, const struct block *block, enum fate fate)
{
    if (block->state != BLOCK_LIVE)
        return;
    struct block_info info = block_info_of(block, NULL);
    if (!info.parent)
        groups_add(
            groups,
            group_of_block(block->tag & TAG_POSSIBLY_FREED ? FATE_POSSIBLY_FREED : fate, &info));
}

void live_list(struct groups *groups, enum fate fate)
{
    FOR_EACH_BLOCK (&state.index, block)
        add_if_live(groups, block, fate);
}

void live_find_holders(struct memory memory, struct groups *holders)
{
    state_lock();
    FOR_EACH_BLOCK (&state.index, block)
        if (block_account(block) == state_account(memory))
            add_if_live(holders, block, FATE_LIVE);
    state_unlock();
}
