#include "interpose/state/context.h"

#include <stdlib.h>
#include <utlist.h>

struct context_alias {
    context_id id;
    struct context *owner;
    struct context_alias *next;
};

void context_add_alias(context_id id, struct context *owner)
{
    struct context_alias *alias = malloc(sizeof *alias);
    if (!alias)
        return;
    *alias = (struct context_alias){.id = id, .owner = owner};
    LL_PREPEND(state.aliases, alias);
}

struct context *context_find(context_id id)
{
    ASSERT_LOCKED();
    struct context *context = NULL;
    LL_SEARCH_SCALAR(state.contexts, context, id, id);
    if (context)
        return context;
    struct context_alias *alias = NULL;
    LL_SEARCH_SCALAR(state.aliases, alias, id, id);
    return alias ? alias->owner : NULL;
}

struct context *context_with_handle(CUcontext handle)
{
    ASSERT_LOCKED();
    struct context *context = NULL;
    LL_SEARCH_SCALAR(state.contexts, context, handle, handle);
    return context;
}

context_id context_id_from(context_id least)
{
    ASSERT_LOCKED();
    context_id lowest = NO_CONTEXT;
    const struct context *context = NULL;
    LL_FOREACH (state.contexts, context)
        if (context->id >= least && context->id < lowest)
            lowest = context->id;
    return lowest;
}

void context_forget_aliases(void)
{
    ASSERT_LOCKED();
    struct context_alias *alias = NULL;
    struct context_alias *next = NULL;
    LL_FOREACH_SAFE (state.aliases, alias, next)
        free(alias);
    state.aliases = NULL;
}

void context_remove_peer(struct context *owner, const struct context *peer)
{
    for (size_t i = 0; i < owner->peer_count; i++)
        if (owner->peers[i] == peer)
            owner->peers[i] = owner->peers[--owner->peer_count];
}
