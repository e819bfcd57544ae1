/*
 * The shape of a text, guessed from brackets, commas, semicolons, line ends and indentation: nested lists whose items
 * can be deleted without unbalancing anything.
 */
#pragma once

#include "faultline/base.h"

/* Deeper nesting is left to the passes over tokens and bytes. */
#define FL_SHAPE_DEPTH_LIMIT 200

/* Bytes from `start` up to `end`. */
struct fl_range {
	uint32_t start;
	uint32_t end;
};

struct fl_item {
	struct fl_range range;
	bool has_comma; /* its last byte is the comma before the next item */
};

/* What lies between a pair of brackets, or is indented under a line. */
struct fl_nest {
	struct fl_range item;  /* the item that it is part of */
	struct fl_range outer; /* with its brackets; empty for an indented block */
	struct fl_range inner;
	size_t parent;   /* the enclosing brackets, or FL_NONE */
	uint32_t indent; /* of an indented block, beyond its heading */
};

/* Lists and nests are in the order in which they start. `FL_SCOPED(fl_shape) shape = {0};` */
typedef struct fl_shape {
	FL_VEC(struct fl_item) items;
	FL_VEC(struct fl_item_list {
		size_t first;
		size_t count;
		unsigned depth;
	}) lists;
	FL_VEC(struct fl_nest) nests;
} fl_shape;

enum fl_grain {
	FL_GRAIN_STATEMENTS,
	FL_GRAIN_TOKENS, /* an item is a token, or a pair of brackets with its contents, and the blanks after it */
};

void fl_shape_of(fl_span text, enum fl_grain grain, fl_shape *out);
void fl_shape_free(fl_shape *shape);
