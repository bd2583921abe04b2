/*
 * The driver's plain free waits for kernels, and holds back launches meanwhile. Were it to catch a
 * kernel that waits for a later launch, the program would hang. So outside the program's own frees,
 * such a release closes the gate that the program's work passes through, and goes ahead only if it
 * then finds the GPU idle.
 */
#pragma once

#include "interpose/state/state.h"

/* Launches pass the gate only from when memory that needs a plain free is first cached. */
void launch_gate_install(void);
bool launch_gate_is_installed(void);

/* Around a call that can queue work. Pass launch_gate_leave() what launch_gate_enter() returned. */
bool launch_gate_enter(void);
void launch_gate_leave(bool has_entered);

/* False, at once, while a call is inside. */
bool launch_gate_close(void);
void launch_gate_open(void);
