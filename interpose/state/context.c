#include "interpose/state/context.h"

#include <stdlib.h>
#include <utlist.h>

struct context_alias {
    context_id id;
    struct context *owner;
    struct context_alias *next;
};

static struct {
    struct context *list;
    struct context *abandoned; /* destroyed under a claim, and so never freed */
    struct context_alias *aliases;
} contexts GUARDED;
RESET_IN_CHILD(contexts);

struct context *context_first(void)
{
    return contexts.list;
}

void context_add(struct context *context)
{
    LL_PREPEND(contexts.list, context);
}

void context_remove(struct context *context)
{
    context_forget_aliases();
    LL_DELETE(contexts.list, context);
    FOR_EACH_CONTEXT (owner)
        context_remove_peer(owner, context);
}

void context_free(struct context *context)
{
    if (context_is_claimed(context)) {
        LL_PREPEND(contexts.abandoned, context);
        return;
    }
    for (enum memory_kind kind = 0; kind < KIND_COUNT; kind++)
        heap_free_others(&context->heaps[kind]);
    free(context);
}

void context_add_alias(context_id id, struct context *owner)
{
    struct context_alias *alias = malloc(sizeof *alias);
    if (!alias)
        return;
    *alias = (struct context_alias){.id = id, .owner = owner};
    LL_PREPEND(contexts.aliases, alias);
}

struct context *context_find(context_id id)
{
    struct context *context = NULL;
    LL_SEARCH_SCALAR(contexts.list, context, id, id);
    if (context)
        return context;
    struct context_alias *alias = NULL;
    LL_SEARCH_SCALAR(contexts.aliases, alias, id, id);
    return alias ? alias->owner : NULL;
}

struct context *context_with_handle(CUcontext handle)
{
    struct context *context = NULL;
    LL_SEARCH_SCALAR(contexts.list, context, handle, handle);
    return context;
}

context_id context_id_from(context_id least)
{
    context_id lowest = NO_CONTEXT;
    FOR_EACH_CONTEXT (context)
        if (context->id >= least && context->id < lowest)
            lowest = context->id;
    return lowest;
}

void context_forget_aliases(void)
{
    struct context_alias *alias = NULL;
    struct context_alias *next = NULL;
    LL_FOREACH_SAFE (contexts.aliases, alias, next)
        free(alias);
    contexts.aliases = NULL;
}

void context_remove_peer(struct context *owner, const struct context *peer)
{
    for (size_t i = 0; i < owner->peer_count; i++)
        if (owner->peers[i] == peer)
            owner->peers[i] = owner->peers[--owner->peer_count];
}
