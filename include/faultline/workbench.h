/* The curses workbench, as `main` sees it. */
#pragma once

#include "faultline/verb.h"

/* True if standard output is a terminal that curses can drive, and there is a terminal to read keys from. */
bool fl_workbench_possible(void);
/*
 * Opens on the case, runs `first` (which it takes) into it as a job, and returns when the user quits, with the terminal
 * as it was found. It honours the call's --theme. If `first` fails while the case is still empty, the workbench closes
 * and returns that error.
 */
FL_MUST_USE fl_error *fl_workbench_run(fl_case *c, fl_call *first);
