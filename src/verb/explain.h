/* What `diagnose` and `slice` share. */
#pragma once

#include "faultline/verb.h"

/* Joins the project's case, and appends the command to run: the one given, else that of the case's test run. */
FL_MUST_USE fl_error *fl_explain_command(fl_call *call, fl_strings *command);
/* --memory, in bytes; left alone if it was not given. */
FL_MUST_USE fl_error *fl_explain_memory(const fl_call *call, size_t *bytes);
