/* GPUPOOL_JSON. docs/json.md is the schema: only a new version renames or removes a key. */
#pragma once

#include "report/findings.h"

void report_json_write(const struct report *report);
