/* Callers that compilers do not make: those of coroutines, generated code and careless assembly. */
#pragma once

#include <stdint.h>

typedef void callee(void);

enum { ODD_FRAME_COUNT = 6 * 10 };

/* Calls the function from a frame that leads an unwinder astray, and returns when it does. */
void call_from_odd_frame(unsigned which, callee *function);

/* Callers whose unwind tables put the frame at `base`, or where it really is if that is 0. */
void call_with_frame_pointer(callee *function, uintptr_t base);
void call_with_base_register(callee *function, uintptr_t base);
void call_with_expression(callee *function, uintptr_t base);

/* Calls the function from 33,000 addresses. */
void call_from_many_places(callee *function);
