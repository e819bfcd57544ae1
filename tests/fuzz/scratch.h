/* For targets whose parser takes a file. */
#pragma once

#include "faultline/base.h"

static fl_scratch fuzz_scratch;

static void remove_fuzz_scratch(void)
{
	fl_scratch_free(&fuzz_scratch);
}

/* Writes a file into a folder that lasts for the run, and returns its path. */
static inline char *fuzz_file(const char *name, const void *data, size_t size)
{
	if (!fuzz_scratch.path && (fl_scratch_make(&fuzz_scratch) || atexit(remove_fuzz_scratch)))
		abort();
	char *path = fl_path_join(fuzz_scratch.path, name);
	if (fl_file_write(path, (fl_span){data, size}))
		abort();
	return path;
}
