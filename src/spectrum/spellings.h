/* Finding the test that a name means, when a tool has changed its punctuation or left out its group. */
#pragma once

#include "faultline/base.h"

/* All zeroes is an empty index. */
typedef struct spellings {
	fl_names keys;
	FL_VEC(struct meaning {
		size_t test;
		bool whole;
	}) meanings; /* by key */
	fl_buf scratch;
} spellings;

/* `name_start` is where the test's own name follows its group in `id`. */
void spellings_add(spellings *index, size_t test, const char *id, size_t name_start);
/* The one test that fits at the strictest level at which any does, or FL_NONE. */
size_t spellings_find(spellings *index, fl_span name);
void spellings_free(spellings *index);
