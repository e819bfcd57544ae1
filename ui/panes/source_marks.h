/* What the evidence says about lines, for Source's gutter. */
#pragma once

#include "../pane.h"

/* All zeroes is none. */
typedef struct source_marks {
	fl_clues clues[FL_KIND_COUNT];
	FL_VEC(const struct fl_clue *) in_file; /* by line, strongest first */
} source_marks;
void source_marks_free(source_marks *marks);

/* Takes the clues of the kinds that changed. source_marks_choose must follow. */
void source_marks_update(source_marks *marks, const struct view *view, unsigned kinds);
/* Picks out the clues about one file, which may be NULL. */
void source_marks_choose(source_marks *marks, const char *file);

/* Adds one cell: the sign of the strongest clue about the line, or a blank. */
void source_marks_add_sign(const source_marks *marks, uint32_t line, ui_line *out);
/* Adds each sign of the line with its reason. */
void source_marks_explain(const source_marks *marks, uint32_t line, ui_line *out);
bool source_marks_outside_slice(const source_marks *marks, uint32_t line);
/* The nearest line with a clue after or before `line`, or 0. */
uint32_t source_marks_next(const source_marks *marks, uint32_t line, bool backwards);
