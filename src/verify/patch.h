/* Choosing parts of a unified diff, and applying it. */
#pragma once

#include "faultline/run.h"

/* Appends the patch without its test files, unless it has nothing else: the tests are the measure, not the change. */
void patch_without_tests(fl_span patch, fl_buf *out);
/* Appends the patch with only the hunks whose new side holds one of these FILE:LINE. Each must name a hunk. */
FL_MUST_USE fl_error *patch_select_hunks(fl_span patch, const char *const *places, fl_buf *out);

struct patching {
	fl_task *task;
	const char *folder;
	fl_span patch;
	const char *strip; /* "-p1" or "-p0" */
	bool reverse;
};

/* Runs `git apply` with a further flag, which may be NULL. */
FL_MUST_USE fl_error *patch_apply(const struct patching *how, const char *flag, fl_buf *output);
/* Adds the paths that the patch touches, on either side. */
FL_MUST_USE fl_error *patch_paths(const struct patching *how, fl_strings *out);
