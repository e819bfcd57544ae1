/* What the Diagnosis and Slice views share. */
#pragma once

#include "../pane.h"

/* Runs a verb and its options on the command that the case ran last, asking first if that came from a saved case. */
void explain_run(struct view *view, const char *const *words);
/* Adds "file:line", giving up the file's folders and then its start to fit `width`. */
void explain_add_place(ui_line *out, const char *file, uint32_t line, int width);
/* The test that the slice is of, else the first failing one, else NULL. Borrowed. */
const char *explain_failing_test(const struct view *view);
