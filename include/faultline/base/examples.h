/* Counting things, and naming the first few in a note. */
#pragma once

#include "faultline/base/text.h"

/* All zeroes is an empty one. */
typedef struct fl_examples {
	size_t count;
	fl_buf names;
} fl_examples;

void fl_examples_add(fl_examples *examples, const char *name);
/* "5 NOUNs PREDICATE: a, b, c, ...", or NULL if there are none. */
char *fl_examples_sentence(const fl_examples *examples, const char *noun, const char *predicate);
void fl_examples_free(fl_examples *examples);
