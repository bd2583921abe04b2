/* A process or one of its lines. It points into no profile, so another thread can show it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct node {
    uint64_t key; /* the same at every refresh */
    char *text;
    char *stack; /* of a line: its frames, each with a terminator, and then an empty one */
    uint64_t bytes;
    double rate;        /* in bytes a second */
    bool keeps_rising;  /* by the verdict of growth.h, which none of its children has */
    bool has_rise;      /* it keeps rising, or a node below it does */
    struct node *first; /* of its children: a process's lines, or a line's callers */
    struct node *next;
};

enum order { BY_MEMORY, BY_GROWTH, BY_NAME, ORDER_COUNT };
#define ORDERS "memory|growth|name"

/* Keys are digests, so 0 can stand for no key. */
uint64_t node_key(uint64_t parent_key, const char *name);

/* Sorts a list, and every list below it. */
void node_sort(struct node **list, enum order order);

/* Negative if `a` comes first. */
int node_compare(const struct node *a, const struct node *b, enum order order);

/* Frees a list, and every list below it. */
void node_free(struct node *list);
