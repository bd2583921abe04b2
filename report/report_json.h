/* GPUPOOL_JSON. docs/json.md is the schema: keys may be added, but never renamed or removed. */
#pragma once

#include "report/findings.h"

void report_json_write(const struct report *report);
