/* The source scan, as an indented language and as two with braces. */
#include "../../src/rank/outline.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const paths[] = {"a.py", "a.js", "a.rs"};
	for (size_t path = 0; path < FL_COUNT(paths); path++) {
		FL_SCOPED(fl_outline) outline = fl_outline_scan(paths[path], (fl_span){(const char *)data, size});
		for (uint32_t line = 1; line <= outline.lines.count; line++)
			if (fl_outline_statement(&outline, line).size > size)
				abort();
	}
	return 0;
}
