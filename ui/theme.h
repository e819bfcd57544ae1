/* Themes: how each role looks. Nothing here touches the terminal. */
#pragma once

#include "line.h"

/* A colour is COLOUR_DEFAULT, a number in the 256-colour palette, or COLOUR_RGB with 0xrrggbb. */
#define COLOUR_DEFAULT (-1)
#define COLOUR_RGB 0x1000000

enum style_flags { STYLE_BOLD = 1, STYLE_DIM = 2, STYLE_UNDERLINE = 4, STYLE_REVERSE = 8 };

struct style {
	int foreground;
	int background;
	unsigned flags;
};

struct theme {
	struct style roles[ROLE_COUNT];
};

/* The name of a role in a theme file. */
const char *role_name(enum role role);
/* The theme to use: the one given, else the user's setting, else what NO_COLOR or COLORFGBG suggests. */
const char *theme_choose(const char *given, const fl_ini *settings);
/*
 * Loads a built-in theme, one in `folder`, or the file that a name with a slash or ".ini" gives. An unknown role or
 * colour is left out, and `warnings` gets its file and line.
 */
FL_MUST_USE fl_error *theme_load(struct theme *out, const char *name, const char *folder, fl_strings *warnings);
/* Reads "foreground [on background] [attributes]". If it cannot, returns false with the word at fault in *bad. */
bool style_parse(struct style *out, fl_span text, fl_span *bad);
/* The number of the nearest colour on a terminal that has `available` colours. */
int colour_round(int colour, int available);
