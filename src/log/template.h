/*
 * Message templates, in two steps. Indexing reduces each message to its shape, by masking what is plainly a value. The
 * few distinct shapes are then merged into templates, where they differ only in a word that acts like a value.
 */
#pragma once

#include "line.h"

#define WILDCARD "<*>"
enum { SHAPE_SIZE = 640 };

/* Writes the shape of an entry's message into `out`, and returns it. */
fl_span fl_message_shape(const struct facts *facts, char out[static SHAPE_SIZE]);
/* A coarser shape, for when there are too many. */
fl_span fl_message_coarse_shape(fl_span shape, char out[static SHAPE_SIZE]);

/* Numbers the templates in `texts`, in order of their first shape, and sets each shape's number. */
void fl_templates_mine(const fl_span *shapes, size_t count, uint32_t *template_of_shape, fl_names *texts);
