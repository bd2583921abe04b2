#include "command/top/node.h"

#include "base/hash.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

uint64_t node_key(uint64_t parent_key, const char *name)
{
    uint64_t key = hash_append(~parent_key, strlen(name));
    for (; *name; name++)
        key = hash_append(key, (unsigned char)*name);
    return key;
}

int node_compare(const struct node *a, const struct node *b, enum order order)
{
    if (order == BY_GROWTH && a->rate != b->rate)
        return a->rate > b->rate ? -1 : 1;
    if (order != BY_NAME && a->bytes != b->bytes)
        return a->bytes > b->bytes ? -1 : 1;
    return strverscmp(a->text, b->text);
}

void node_sort(struct node **list, enum order order) // NOLINT(misc-no-recursion)
{
#define COMPARE(a, b) node_compare(a, b, order)
    LL_SORT(*list, COMPARE); // NOLINT(clang-analyzer-core.NullDereference)
    for (struct node *node = *list; node; node = node->next)
        node_sort(&node->first, order);
}

void node_free(struct node *list) // NOLINT(misc-no-recursion)
{
    for (struct node *next = NULL; list; list = next) {
        next = list->next;
        node_free(list->first);
        free(list->text);
        free(list->stack);
        free(list);
    }
}
