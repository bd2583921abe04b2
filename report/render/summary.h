/* A profile on one screen: the few lines of the program that lead in each measure. */
#pragma once

#include "report/render/resolved_profile.h"

void summary_print(const struct resolved_profile *resolved);
