/* Which lines of the working tree are new: since the tests last passed, uncommitted, or lately committed. */
#pragma once

#include "faultline/project.h"

typedef struct fl_changes fl_changes;
