#include "report/symbols/names.h"

#include "base/prefix.h"

#include <stdbool.h>
#include <string.h>

enum { ARGUMENTS_KEPT = 20, PARAMETERS_KEPT = 40 };

#define OPERATOR "operator"

static void erase(char *from, const char *to)
{
    memmove(from, to, strlen(to) + 1);
}

/* The next character that can be a bracket: the signs of operator<< and of -> are none. */
static char *next(char *at)
{
    if (starts_with(at, OPERATOR))
        return at + strlen(OPERATOR) + strspn(at + strlen(OPERATOR), "<=>-");
    return at + (strncmp(at, "->", 2) == 0 ? 2 : 1);
}

/* The end of the name if the bracket has no partner. In parentheses, < and > may be comparisons. */
static char *partner_of(char *open)
{
    int angles = 0;
    int parentheses = 0;
    char *at = open;
    for (; *at; at = next(at)) {
        parentheses += (*at == '(') - (*at == ')');
        angles += parentheses == 0 ? (*at == '<') - (*at == '>') : 0;
        if (angles == 0 && parentheses == 0)
            break;
    }
    return at;
}

static void elide(char *name, char bracket, long longest)
{
    for (char *at = name; *at; at = next(at)) {
        const char *partner = *at == bracket ? partner_of(at) : at;
        if (*partner && partner - at - 1 > longest)
            erase((char *)memset(at + 1, '.', 3) + 3, partner);
    }
}

/* Only a template's name comes with a return type. */
static void erase_return_type(char *name)
{
    const char *start = name;
    char *at = name;
    while (*at && !starts_with(at, OPERATOR) && (*at != '(' || at == start)) {
        at = *at == '<' || *at == '(' ? partner_of(at) : at;
        start = *at == ' ' ? at + 1 : start;
        at += *at != '\0';
    }
    if (*at)
        erase(name, start);
}

/* Erases a namespace such as the second in thrust::THRUST_300001_SM_900_NS::. */
static void erase_versions(char *name)
{
    for (char *at = name; (at = strstr(at, "::THRUST_"));) {
        const char *end = at + 2 + strcspn(at + 2, ":");
        if (*end && strncmp(end - 3, "_NS", 3) == 0)
            erase(at, end);
        else
            at++;
    }
}

void name_shorten(char *name)
{
    erase_versions(name);
    elide(name, '<', ARGUMENTS_KEPT);
    elide(name, '(', PARAMETERS_KEPT);
    erase_return_type(name);
}
