/* What the Diagnosis and Slice views share. */
#pragma once

#include "../pane.h"

/* Runs a verb and its options on the command that the case ran last, asking first if that came from a saved case. */
void explain_run(struct view *view, const char *const *words);
