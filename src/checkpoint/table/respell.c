/* The numbers and dates of a spreadsheet's locale, rewritten as programs write them. */
#include <stdio.h>

#include "formats.h"

static bool take_number(fl_span *text, unsigned *out, size_t *digits)
{
	*out = 0;
	for (*digits = 0; text->size && fl_is_digit(text->data[0]) && *digits < 5; ++*digits) {
		*out = *out * 10 + (unsigned)(text->data[0] - '0');
		*text = fl_span_from(*text, 1);
	}
	return *digits == 1 || *digits == 2 || *digits == 4;
}

bool fl_local_date(fl_span *text, unsigned parts[3])
{
	fl_span rest = *text;
	size_t digits[3];
	if (!take_number(&rest, &parts[0], &digits[0]) || !rest.size)
		return false;
	const char separator[] = {rest.data[0], '\0'};
	if (separator[0] != '/' && separator[0] != '.' && (separator[0] != '-' || digits[0] == 4))
		return false;
	for (size_t i = 1; i < 3; i++) {
		if (!fl_span_eat(&rest, separator) || !take_number(&rest, &parts[i], &digits[i]))
			return false;
	}
	if (digits[1] == 4 || (digits[0] == 4) == (digits[2] == 4) || (rest.size && rest.data[0] != ' '))
		return false;
	*text = rest;
	return true;
}

static struct cell respell_date(fl_table *table, const unsigned parts[3], fl_span time)
{
	bool year_first = parts[0] > 99;
	bool day_first = table->boundary->dialect.local_dates == DATES_DAY_FIRST;
	unsigned month = year_first || day_first ? parts[1] : parts[0];
	unsigned day = year_first ? parts[2] : parts[day_first ? 0 : 1];
	/* Spreadsheets write 09:30:00 as 9:30. */
	fl_span clock = fl_span_from(time, 1);
	const char *before = !time.size ? "" : fl_span_at(clock, 1) == ':' ? " 0" : " ";
	const char *after = clock.size == 4 || clock.size == 5 ? ":00" : "";
	size_t room = time.size + 20;
	char *text = fl_table_scratch(table, room);
	int size = snprintf(text, room, "%04u-%02u-%02u%s%.*s%s", parts[year_first ? 0 : 2], month, day, before,
	                    FL_SPAN_ARG(clock), after);
	return (struct cell){text, (uint32_t)size, CELL_FIELD};
}

/* Steps over a point or any kind of space between thousands. */
static bool eat_thousands_mark(fl_span *text)
{
	fl_span rest = *text;
	if (!fl_span_eat(&rest, ".") && !fl_span_eat(&rest, " ") && !fl_span_eat(&rest, "\u00a0") &&
	    !fl_span_eat(&rest, "\u202f"))
		return false;
	size_t digits = 0;
	while (digits < rest.size && fl_is_digit(rest.data[digits]))
		digits++;
	if (digits == 3)
		*text = rest;
	return digits == 3;
}

static struct cell respell_number(fl_table *table, struct cell cell)
{
	char *text = fl_table_scratch(table, cell.size);
	uint32_t size = 0;
	for (fl_span rest = fl_cell_span(cell); rest.size;) {
		if (size && eat_thousands_mark(&rest))
			continue;
		text[size++] = rest.data[0] == ',' ? '.' : rest.data[0];
		rest = fl_span_from(rest, 1);
	}
	struct cell respelled = {text, size, CELL_FIELD};
	struct number number;
	return fl_cell_number(respelled, &number) ? respelled : cell;
}

struct cell fl_cell_respell(fl_table *table, struct cell cell)
{
	if (cell.type == CELL_ABSENT || cell.size > 64 || (!fl_is_digit(cell.data[0]) && cell.data[0] != '-'))
		return cell;
	fl_span rest = fl_cell_span(cell);
	unsigned parts[3];
	if (table->boundary->read_dates && fl_local_date(&rest, parts))
		return respell_date(table, parts, rest);
	return table->boundary->dialect.decimal_comma ? respell_number(table, cell) : cell;
}
