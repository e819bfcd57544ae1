/* See cell.h. What is unsafe is decided by fl_buf_add_safe, so the screen and plain output agree. */
#include "cell.h"

#include <langinfo.h>

bool locale_is_utf8(void)
{
	return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

/* Takes one character. If it cannot be sent as it is, `escape` gets what to show for it. */
static int32_t take_character(fl_span *rest, fl_buf *escape)
{
	fl_span bytes = *rest;
	int32_t character = fl_utf8_next(rest);
	bytes.size -= rest->size;
	fl_buf_add_safe(escape, bytes, locale_is_utf8() ? 0 : FL_SAFE_ASCII);
	if (fl_span_equal(fl_buf_span(escape), bytes))
		fl_buf_resize(escape, 0);
	return character;
}

static void take_marks(struct cell *cell, fl_span *rest)
{
	for (size_t count = 1; count <= CELL_MARKS && rest->size && (unsigned char)rest->data[0] >= 0x80; count++) {
		FL_SCOPED(fl_buf) escape = {0};
		fl_span after = *rest;
		int32_t mark = take_character(&after, &escape);
		if (escape.size || wcwidth(mark) != 0)
			return;
		cell->text[count] = mark;
		*rest = after;
	}
}

static struct cell unusual_cell(fl_span *rest)
{
	FL_SCOPED(fl_buf) escape = {0};
	int32_t character = take_character(rest, &escape);
	if (!escape.size && wcwidth(character) > 0)
		return (struct cell){CELL_CHARACTER, wcwidth(character), {character}};
	if (!escape.size) /* unassigned, or a mark with nothing to sit on */
		fl_buf_printf(&escape, "<U+%04X>", (unsigned)character);

	struct cell cell = {CELL_ESCAPE, (int)FL_MIN(escape.size, FL_COUNT(cell.text) - 1), {0}};
	for (int i = 0; i < cell.width; i++)
		cell.text[i] = (unsigned char)escape.data[i];
	return cell;
}

struct cell cell_next(fl_span *rest, size_t column)
{
	unsigned char first = (unsigned char)rest->data[0];
	struct cell cell = {CELL_CHARACTER, 1, {first}};
	if (first == '\t')
		cell = (struct cell){CELL_BLANKS, TAB_WIDTH - (int)(column % TAB_WIDTH), {0}};
	if (first == '\t' || (first >= ' ' && first <= '~'))
		*rest = fl_span_from(*rest, 1);
	else
		cell = unusual_cell(rest);
	if (cell.kind == CELL_CHARACTER)
		take_marks(&cell, rest);
	return cell;
}
