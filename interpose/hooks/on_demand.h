/* GPUPOOL_REPORT_SIGNAL. The handler only wakes a thread, as it may have interrupted anything. */
#pragma once

void on_demand_listen(void);

/* In the child of a fork, which has no one to answer until it has a context of its own. */
void on_demand_disown(void);

/* Not until there is a context: the process may yet fork, and the thread would stay behind. */
void on_demand_start_answering(void);
