/* One line of text being typed, with the editing keys of a shell, history and completion. */
#pragma once

#include "faultline/base.h"

/* Longer input is dropped: nobody means to paste a whole log into a prompt. */
#define FIELD_LIMIT ((size_t)16 << 10)

/* All zeroes is an empty one. */
typedef struct text_field {
	fl_buf text;
	size_t cursor;             /* in bytes */
	const fl_strings *history; /* borrowed, oldest first; may be NULL */
	size_t recalled;           /* how far back in the history the text is from, or 0 */
	char *draft;               /* what was typed before going back */
	bool overflowed;           /* the last thing typed did not fit */
	fl_strings choices;        /* what the last completion could not choose between */
} text_field;
void text_field_free(text_field *field);

void field_insert(text_field *field, fl_span text);
/* An editing key, or a byte to insert. Other keys do nothing. */
void field_key(text_field *field, int key);
/* Completes the word before the cursor as a verb, an option, a choice or a file name. */
void field_complete(text_field *field);
