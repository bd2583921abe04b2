/* GPUPOOL_JSON. docs/json.md is the schema: only a new version renames or removes a key. */
#pragma once

#include "report/findings.h"
#include "report/io/json.h"

void report_json_write(const struct report *report);

/* The members that say which process this is. */
void report_json_put_process(struct json *json);
