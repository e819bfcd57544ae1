/* Cutting raw text into the pieces that a terminal draws whole, so that nothing in it can act on the terminal. */
#pragma once

#include <wchar.h>

#include "faultline/base.h"

#define TAB_WIDTH 4
/* A character and four marks is all that curses keeps in one place. */
#define CELL_MARKS 4

enum cell_kind {
	CELL_CHARACTER, /* one character with its combining marks */
	CELL_BLANKS,    /* a tab */
	CELL_ESCAPE,    /* ASCII that stands for what cannot be shown: ^[, \xff, <U+202E> */
};

struct cell {
	enum cell_kind kind;
	int width;
	wchar_t text[16];
};

/* Takes the next cell off a non-empty text. `column` is where it will stand, for tab stops. */
struct cell cell_next(fl_span *rest, size_t column);
/* Whether the locale, as it is now set, is UTF-8. */
bool locale_is_utf8(void);
