/* Putting styled lines into curses' picture of the screen. */
#pragma once

#include "theme.h"

struct rect {
	int x, y, width, height;
};

/* A theme as curses knows it: each role, plain and on the selected row. */
struct palette {
	struct ink {
		unsigned long attributes;
		short pair;
	} inks[2][ROLE_COUNT];
};
/* Defines the colour pairs. Curses must have been started. */
void palette_start(struct palette *palette, const struct theme *theme);

struct brush {
	const struct palette *palette; /* NULL only measures */
	bool wrapped;                  /* at blanks, where a word fits a row */
	size_t shift;                  /* cells of the body that are scrolled off to the left */
	bool selected;
	const fl_pattern *highlight;
};

/* Paints a line from the top of `area`, blank to its right edge, and returns how many of its rows that took. */
int paint_line(const ui_line *line, struct rect area, struct brush brush);
/* One row of one text, or of one glyph over and over. */
void paint_text(const struct palette *palette, enum role role, const char *text, struct rect area);
void paint_fill(const struct palette *palette, enum role role, const char *glyph, struct rect area);
