/* See paint.h. The work is bounded by what is visible, however long the line. */
#include "paint.h"

#include <curses.h>

#include "cell.h"

/* Enough bytes to hold what one cell shows, for bounding the search for highlights. */
#define BYTES_A_CELL 8

static attr_t attributes_of(unsigned flags)
{
	return (flags & STYLE_BOLD ? A_BOLD : 0) | (flags & STYLE_DIM ? A_DIM : 0) |
	       (flags & STYLE_UNDERLINE ? A_UNDERLINE : 0) | (flags & STYLE_REVERSE ? A_REVERSE : 0);
}

/* `over`, with the colours that it leaves at their default taken from `under`. */
static struct style layered(struct style over, struct style under)
{
	return (struct style){over.foreground == COLOUR_DEFAULT ? under.foreground : over.foreground,
	                      over.background == COLOUR_DEFAULT ? under.background : over.background,
	                      over.flags | under.flags};
}

static struct ink make_ink(struct style style, short pair)
{
	int available = has_colors() ? COLORS : 0;
	int foreground = colour_round(style.foreground, available);
	int background = colour_round(style.background, available);
	/* Rounded to eight colours, a grey is black or white: on the terminal's own background it may vanish. */
	bool grey = available < 256 && style.foreground >= 8 && (foreground == COLOR_BLACK || foreground == COLOR_WHITE);
	if (grey && background == COLOUR_DEFAULT)
		foreground = COLOUR_DEFAULT;
	if (pair >= COLOR_PAIRS || init_extended_pair(pair, foreground, background) == ERR)
		pair = 0;
	return (struct ink){attributes_of(style.flags), pair};
}

void palette_start(struct palette *palette, const struct theme *theme)
{
	if (has_colors()) {
		start_color();
		use_default_colors();
	}
	struct style selection = theme->roles[ROLE_SELECTION];
	if (COLORS < 256 && selection.background >= 8) /* its shade would be lost in rounding */
		selection = (struct style){COLOUR_DEFAULT, COLOUR_DEFAULT, selection.flags | STYLE_REVERSE};
	for (int role = 0; role < ROLE_COUNT; role++) {
		struct style plain = layered(theme->roles[role], theme->roles[ROLE_TEXT]);
		struct style selected = role == ROLE_SEARCH ? plain : layered(selection, plain);
		selected.flags &= ~(unsigned)STYLE_DIM;
		if (role != ROLE_SEARCH && selection.flags & STYLE_REVERSE) /* or each colour would become a block */
			selected.foreground = layered(selection, theme->roles[ROLE_TEXT]).foreground;
		palette->inks[false][role] = make_ink(plain, (short)(1 + role));
		palette->inks[true][role] = make_ink(selected, (short)(1 + ROLE_COUNT + role));
	}
	cchar_t blank;
	setcchar(&blank, L" ", A_NORMAL, palette->inks[false][ROLE_TEXT].pair, NULL);
	bkgrnd(&blank);
}

/* Where painting has got to. */
struct pen {
	const ui_line *line;
	struct rect area;
	struct brush brush;
	int row, column;
	int indent;      /* of wrapped rows */
	size_t piece;    /* the one that holds the next byte */
	fl_span match;   /* the next highlight */
	fl_span unfound; /* where to look for the one after */
};

static void put(struct pen *pen, const wchar_t *text, int width, enum role role)
{
	if (pen->brush.palette) {
		struct ink ink = pen->brush.palette->inks[pen->brush.selected][role];
		cchar_t character;
		setcchar(&character, text, (attr_t)ink.attributes, ink.pair, NULL);
		mvadd_wch(pen->area.y + pen->row, pen->area.x + pen->column, &character);
	}
	pen->column += width;
}

static void blank_to(struct pen *pen, int column)
{
	if (pen->brush.palette && pen->column < column) {
		struct ink ink = pen->brush.palette->inks[pen->brush.selected][ROLE_TEXT];
		cchar_t blank;
		setcchar(&blank, L" ", (attr_t)ink.attributes, ink.pair, NULL);
		mvhline_set(pen->area.y + pen->row, pen->area.x + pen->column, &blank, column - pen->column);
	}
	pen->column = FL_MAX(pen->column, column);
}

/* Paints a cell without its first `hidden` columns. What is left of a cut character is blank. */
static void put_cell(struct pen *pen, const struct cell *cell, int hidden, enum role role)
{
	if (cell->kind == CELL_CHARACTER && !hidden && pen->column + cell->width <= pen->area.width) {
		put(pen, cell->text, cell->width, role);
		return;
	}
	bool escape = cell->kind == CELL_ESCAPE;
	for (int i = hidden; i < cell->width && pen->column < pen->area.width; i++)
		put(pen, (wchar_t[]){escape ? cell->text[i] : L' ', 0}, 1, escape ? ROLE_CONTROL : role);
}

static bool highlighted(struct pen *pen, const char *at)
{
	while (pen->unfound.size && (!pen->match.size || at >= pen->match.data + pen->match.size)) {
		if (!fl_pattern_match(pen->brush.highlight, pen->unfound, &pen->match, 1) || !pen->match.size) {
			pen->unfound.size = pen->match.size = 0;
			break;
		}
		pen->unfound = fl_span_from(pen->unfound, (size_t)(pen->match.data - pen->unfound.data) + pen->match.size);
	}
	return pen->match.size && at >= pen->match.data && at < pen->match.data + pen->match.size;
}

static enum role role_at(struct pen *pen, const char *at)
{
	while (pen->line->pieces.items[pen->piece].end <= (size_t)(at - pen->line->text.data))
		pen->piece++;
	return highlighted(pen, at) ? ROLE_SEARCH : pen->line->pieces.items[pen->piece].role;
}

/* How much room what comes next needs: its whole word, if it starts one that a row can hold. */
static int room_needed(const struct pen *pen, fl_span rest, const struct cell *cell)
{
	if (!pen->brush.wrapped || rest.data == pen->line->text.data || rest.data[-1] != ' ')
		return cell->width;
	fl_span word = fl_span_head(rest, (size_t)pen->area.width * BYTES_A_CELL);
	fl_span_cut(word, " ", &word, NULL);
	int width = text_width(word);
	return width > cell->width && width <= pen->area.width - pen->indent ? width : cell->width;
}

static bool next_row(struct pen *pen)
{
	if (!pen->brush.wrapped || pen->row + 1 >= pen->area.height)
		return false;
	blank_to(pen, pen->area.width);
	pen->row++;
	pen->column = 0;
	blank_to(pen, pen->indent);
	return true;
}

static void paint_span(struct pen *pen, fl_span rest, size_t shift)
{
	for (size_t column = 0; rest.size;) {
		fl_span here = rest;
		struct cell cell = cell_next(&rest, column);
		size_t hidden = shift > column ? shift - column : 0;
		column += (size_t)cell.width;
		if (hidden >= (size_t)cell.width)
			continue;
		if (pen->column + room_needed(pen, here, &cell) > pen->area.width && next_row(pen) && here.data[0] == ' ')
			continue;
		if (pen->column >= pen->area.width)
			return;
		put_cell(pen, &cell, (int)hidden, role_at(pen, here.data));
	}
}

int paint_line(const ui_line *line, struct rect area, struct brush brush)
{
	if (area.width <= 0 || area.height <= 0)
		return 0;
	fl_span text = fl_buf_span(&line->text);
	struct pen pen = {.line = line, .area = area, .brush = brush};
	if (brush.highlight && brush.palette) {
		size_t rows = brush.wrapped ? (size_t)area.height : 1;
		pen.unfound = fl_span_head(text, (brush.shift + rows * (size_t)area.width) * BYTES_A_CELL);
	}
	paint_span(&pen, fl_span_head(text, line->body), 0);
	pen.indent = pen.column <= area.width / 2 ? pen.column : 0;
	paint_span(&pen, fl_span_from(text, line->body), brush.wrapped ? 0 : brush.shift);
	blank_to(&pen, area.width);
	return pen.row + 1;
}

void paint_text(const struct palette *palette, enum role role, const char *text, struct rect area)
{
	FL_SCOPED(ui_line) line = {0};
	line_puts(&line, role, text);
	paint_line(&line, area, (struct brush){.palette = palette});
}

void paint_fill(const struct palette *palette, enum role role, const char *glyph, struct rect area)
{
	fl_span text = fl_span_of(glyph);
	struct ink ink = palette->inks[false][role];
	cchar_t character;
	setcchar(&character, cell_next(&text, 0).text, (attr_t)ink.attributes, ink.pair, NULL);
	for (int row = 0; row < area.height && area.width > 0; row++)
		mvhline_set(area.y + row, area.x, &character, area.width);
}
