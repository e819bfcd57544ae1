/* Building styled lines and measuring them. */
#include "line.h"

#include "cell.h"

const char *glyph(enum glyph which)
{
	static const char *const forms[GLYPH_COUNT][2] = {
		[GLYPH_TICK] = {"+", "✓"},       [GLYPH_CROSS] = {"x", "✗"},     [GLYPH_ELLIPSIS] = {"~", "…"},
		[GLYPH_DOT] = {".", "·"},        [GLYPH_ARROW] = {">", "→"},     [GLYPH_RULE] = {"-", "─"},
		[GLYPH_HEAVY_RULE] = {"=", "━"}, [GLYPH_UPRIGHT] = {"|", "│"},   [GLYPH_BRANCH] = {"|", "├"},
		[GLYPH_LAST] = {"`", "└"},       [GLYPH_TEE_DOWN] = {"+", "┬"},  [GLYPH_TEE_UP] = {"+", "┴"},
		[GLYPH_CROSSING] = {"+", "┼"},   [GLYPH_HEAT_1] = {".", "░"},    [GLYPH_HEAT_2] = {"+", "▓"},
		[GLYPH_HEAT_3] = {"#", "█"},     [GLYPH_BAR_1] = {"_", "▁"},     [GLYPH_BAR_1 + 1] = {".", "▂"},
		[GLYPH_BAR_1 + 2] = {"-", "▃"},  [GLYPH_BAR_1 + 3] = {":", "▄"}, [GLYPH_BAR_1 + 4] = {"=", "▅"},
		[GLYPH_BAR_1 + 5] = {"+", "▆"},  [GLYPH_BAR_1 + 6] = {"*", "▇"}, [GLYPH_BAR_8] = {"#", "█"},
	};
	return forms[which][locale_is_utf8()];
}

void ui_line_free(ui_line *line)
{
	fl_buf_free(&line->text);
	free(line->pieces.items);
	*line = (ui_line){0};
}

void line_add(ui_line *line, enum role role, fl_span text)
{
	if (!text.size)
		return;
	fl_buf_add_uncoloured(&line->text, text);
	if (line->pieces.count && line->pieces.items[line->pieces.count - 1].role == role)
		line->pieces.count--;
	FL_PUSH(line->pieces, (struct line_piece){line->text.size, role});
}

void line_puts(ui_line *line, enum role role, const char *text)
{
	line_add(line, role, fl_span_of(text));
}

void line_printf(ui_line *line, enum role role, const char *format, ...)
{
	FL_SCOPED(fl_buf) text = {0};
	va_list arguments;
	va_start(arguments, format);
	fl_buf_vprintf(&text, format, arguments);
	va_end(arguments);
	line_add(line, role, fl_buf_span(&text));
}

void line_repeat(ui_line *line, enum role role, const char *text, int times)
{
	for (int i = 0; i < times; i++)
		line_puts(line, role, text);
}

void line_pad(ui_line *line, int column)
{
	line_repeat(line, ROLE_TEXT, " ", column - line_width(line));
}

void line_start_body(ui_line *line)
{
	line->body = line->text.size;
}

int text_width(fl_span text)
{
	int width = 0;
	while (text.size && width < TEXT_WIDTH_LIMIT) {
		size_t colour = fl_colour_code_size(text);
		if (colour)
			text = fl_span_from(text, colour);
		else
			width += cell_next(&text, (size_t)width).width;
	}
	return width;
}

int line_width(const ui_line *line)
{
	fl_span text = fl_buf_span(&line->text);
	return text_width(fl_span_head(text, line->body)) + text_width(fl_span_from(text, line->body));
}

/* The longest start of `text` that is at most `width` wide. */
static fl_span head_within(fl_span text, int width)
{
	fl_span rest = text;
	for (int used = 0; rest.size;) {
		fl_span after = rest;
		used += cell_next(&after, (size_t)used).width;
		if (used > width)
			break;
		rest = after;
	}
	return fl_span_head(text, text.size - rest.size);
}

static fl_span tail_within(fl_span text, int width)
{
	size_t excess = 0;
	for (fl_span rest = text; rest.size;)
		excess += (size_t)cell_next(&rest, 0).width;
	while (text.size && excess > (size_t)width)
		excess -= (size_t)cell_next(&text, 0).width;
	return text;
}

/* Appends the text so that it is at most `width` wide. A tab's width depends on its place, so it becomes a blank. */
static void add_shortened(fl_buf *out, const char *text, int width, bool keep_tail)
{
	FL_SCOPED(fl_buf) plain = {0};
	fl_buf_add_uncoloured(&plain, fl_span_of(text));
	for (size_t i = 0; i < plain.size; i++) {
		if (plain.data[i] == '\t')
			plain.data[i] = ' ';
	}
	fl_span whole = fl_buf_span(&plain);
	if (text_width(whole) <= width) {
		fl_buf_add(out, whole);
	} else if (keep_tail) {
		fl_buf_puts(out, glyph(GLYPH_ELLIPSIS));
		fl_buf_add(out, tail_within(whole, width - 1));
	} else {
		fl_buf_add(out, head_within(whole, width - 1));
		fl_buf_puts(out, glyph(GLYPH_ELLIPSIS));
	}
}

void line_cell(ui_line *line, enum role role, const char *text, int width, enum fit fit)
{
	if (width <= 0)
		return;
	FL_SCOPED(fl_buf) shown = {0};
	add_shortened(&shown, text, width, fit == FIT_PATH || fit == FIT_TAIL);
	int padding = width - text_width(fl_buf_span(&shown));
	line_repeat(line, ROLE_TEXT, " ", fit == FIT_RIGHT ? padding : 0);
	line_add(line, role, fl_buf_span(&shown));
	line_repeat(line, ROLE_TEXT, " ", fit == FIT_LEFT || fit == FIT_PATH ? padding : 0);
}

ui_line *lines_add(ui_lines *lines)
{
	FL_PUSH(*lines, (ui_line){0});
	return &lines->items[lines->count - 1];
}

void ui_lines_free(ui_lines *lines)
{
	FL_EACH (line, *lines)
		ui_line_free(line);
	free(lines->items);
	*lines = (ui_lines){0};
}

void line_append(ui_line *line, const ui_line *other)
{
	size_t start = 0;
	if (!line->text.size)
		line->body = other->body;
	FL_EACH (piece, other->pieces) {
		line_add(line, piece->role, (fl_span){other->text.data + start, piece->end - start});
		start = piece->end;
	}
}
