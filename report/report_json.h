/* GPUPOOL_JSON. docs/json.md is the schema: keys may be added, but never renamed or removed. */
#pragma once

#include "report/findings.h"
#include "report/json.h"

void report_json_write(const struct report *report);

/* The members that say which process this is. */
void report_json_put_process(struct json *json);
