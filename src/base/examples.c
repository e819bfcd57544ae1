/* Counting things, and naming the first few in a note. */
#include "faultline/base/examples.h"

enum { NAMES_SHOWN = 3 };

void fl_examples_add(fl_examples *examples, const char *name)
{
	if (examples->count++ <= NAMES_SHOWN)
		fl_buf_printf(&examples->names, "%s%s", examples->count > 1 ? ", " : "",
		              examples->count > NAMES_SHOWN ? "..." : name);
}

char *fl_examples_sentence(const fl_examples *examples, const char *noun, const char *predicate)
{
	if (!examples->count)
		return NULL;
	return fl_format("%zu %s%s %s: %s", examples->count, noun, fl_plural(examples->count), predicate,
	                 fl_buf_str(&examples->names));
}

void fl_examples_free(fl_examples *examples)
{
	fl_buf_free(&examples->names);
}
