/* The registers that a walk of the stack follows. */
#pragma once

/* First come those that a function keeps across a call. */
#if defined(__x86_64__)
enum { PRESERVED_COUNT = 6 };
#else
enum { PRESERVED_COUNT = 11 };
#endif
enum {
    FRAME_POINTER = PRESERVED_COUNT - 1,
    STACK_POINTER,
    RETURN_ADDRESS,
    FOLLOWED_COUNT,
    NOT_FOLLOWED = FOLLOWED_COUNT,
};
