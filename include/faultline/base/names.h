/* The one map: it numbers distinct byte strings from 0, so that values can live in a vector beside it. */
#pragma once

#include "faultline/base/text.h"

/* All zeroes is an empty set. Reading is thread-safe while nothing is added. */
typedef struct fl_names {
	fl_span *items; /* by number; each is NUL-terminated, and its bytes never move */
	size_t count;
	size_t capacity;
	struct fl_name_slot *slots;
	size_t slot_count;
	fl_arena arena;
} fl_names;

/* The name's number. A new name is copied and gets the number that `count` was. */
size_t fl_names_add(fl_names *names, fl_span name);
/* The name's number, or FL_NONE. */
size_t fl_names_find(const fl_names *names, fl_span name);
static inline const char *fl_names_at(const fl_names *names, size_t number)
{
	return names->items[number].data;
}
void fl_names_free(fl_names *names);
