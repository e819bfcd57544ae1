/* The shape of a source file from a light scan: its statements, what sort each is, and its functions. */
#pragma once

#include "faultline/base.h"

/* Larger files are ranked as if their source were missing. */
#define FL_OUTLINE_SIZE_LIMIT ((size_t)16 << 20)
#define FL_OUTLINE_LINE_LIMIT 1000000

enum fl_statement_kind {
	FL_STATEMENT_PLAIN,
	FL_STATEMENT_CONTROL, /* only passes control on, or is no code at all: `try:`, `break`, `}`, a function's heading */
	FL_STATEMENT_RAISE,   /* reports a failure */
	FL_STATEMENT_DEFINITION, /* gives a name its value outside any function */
};

struct fl_outline_line {
	fl_span text;
	uint32_t first, last; /* the lines of its statement */
	uint32_t function_line;
	const char *function; /* the innermost named one, or NULL */
	enum fl_statement_kind kind;
	bool has_string;
};

/* All zeroes is the outline of a missing file. */
typedef struct fl_outline {
	FL_VEC(struct fl_outline_line) lines; /* line 1 is first */
	bool indented;                        /* Python or Ruby, whose statements are found reliably */
	fl_arena arena;
} fl_outline;

/* The language is taken from `path`. Any bytes are accepted. */
fl_outline fl_outline_scan(const char *path, fl_span source);
void fl_outline_free(fl_outline *outline);
/* A line that the file does not have is a plain statement of its own. */
struct fl_outline_line fl_outline_at(const fl_outline *outline, uint32_t line);
/* Makes a line a statement of its own. */
void fl_outline_detach(fl_outline *outline, uint32_t line);
/* All the text of the statement that a line is in. */
fl_span fl_outline_statement(const fl_outline *outline, uint32_t line);

/* Takes the next identifier off `rest`; false if there is none. */
bool fl_next_identifier(fl_span *rest, fl_span *identifier);
