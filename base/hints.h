/* A hit passes through some thirty small functions. These make it one straight piece of code. */
#pragma once

/* Inlines all that a function calls, however deep, except for what is RARE. */
#define FLAT __attribute__((flatten))

/* Not reached by a hit, unless a reporting or checking option is on. */
#define RARE __attribute__((noinline, cold))
