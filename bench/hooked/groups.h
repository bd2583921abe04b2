/* Each of these prints a group of rows, in the current context. */
#pragma once

void time_beside_neighbours(void);
void time_capacity(void);
void time_work(void);
void time_stream_ordered(void);
void time_memory(void);
void time_contexts(void);
void time_lookups(void);
void time_registering(void);
void time_checkpoint(void);
