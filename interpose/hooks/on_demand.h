/* GPUPOOL_REPORT_SIGNAL. The handler only wakes a thread, as it may have interrupted anything. */
#pragma once

void on_demand_listen(void);

/* Not until there is a context: the process may yet fork, and the thread would stay behind. */
void on_demand_start_answering(void);
