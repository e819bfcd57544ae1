/* See field.h. */
#include "field.h"

#include <curses.h>
#include <dirent.h>

#include "faultline/verb.h"
#include "input.h"

void text_field_free(text_field *field)
{
	fl_buf_free(&field->text);
	free(field->draft);
	fl_strings_free(&field->choices);
	*field = (text_field){0};
}

/* Puts `text` in place of the bytes from `start` to `end`, and the cursor after it. */
static void replace(text_field *field, size_t start, size_t end, fl_span text)
{
	fl_buf changed = {0};
	fl_buf_add(&changed, fl_span_head(fl_buf_span(&field->text), start));
	fl_buf_add(&changed, text);
	field->cursor = changed.size;
	fl_buf_add(&changed, fl_span_from(fl_buf_span(&field->text), end));
	fl_buf_free(&field->text);
	field->text = changed;
}

void field_insert(text_field *field, fl_span text)
{
	field->overflowed = field->text.size + text.size > FIELD_LIMIT;
	if (!field->overflowed)
		replace(field, field->cursor, field->cursor, text);
}

static size_t character_before(const text_field *field)
{
	size_t at = field->cursor;
	while (at && (field->text.data[--at] & 0xc0) == 0x80)
		continue;
	return at;
}

static size_t character_after(const text_field *field)
{
	fl_span rest = fl_span_from(fl_buf_span(&field->text), field->cursor);
	if (rest.size)
		fl_utf8_next(&rest);
	return field->text.size - rest.size;
}

static size_t word_before(const text_field *field)
{
	size_t at = field->cursor;
	while (at && field->text.data[at - 1] == ' ')
		at--;
	while (at && field->text.data[at - 1] != ' ')
		at--;
	return at;
}

static void recall(text_field *field, size_t back)
{
	if (!field->history || back > field->history->count)
		return;
	if (!field->recalled) {
		free(field->draft);
		field->draft = fl_strdup(fl_buf_str(&field->text));
	}
	field->recalled = back;
	const char *text = back ? field->history->items[field->history->count - back] : field->draft;
	replace(field, 0, field->text.size, fl_span_of(text));
}

void field_key(text_field *field, int key)
{
	fl_strings_free(&field->choices);
	field->overflowed = false;
	if (key == KEY_LEFT || key == CONTROL('B'))
		field->cursor = character_before(field);
	else if (key == KEY_RIGHT || key == CONTROL('F'))
		field->cursor = character_after(field);
	else if (key == KEY_HOME || key == CONTROL('A'))
		field->cursor = 0;
	else if (key == KEY_END || key == CONTROL('E'))
		field->cursor = field->text.size;
	else if (key == KEY_UP || key == CONTROL('P'))
		recall(field, field->recalled + 1);
	else if (key == KEY_DOWN || key == CONTROL('N'))
		recall(field, field->recalled ? field->recalled - 1 : 0);
	else if (key == KEY_BACKSPACE)
		replace(field, character_before(field), field->cursor, FL_SPAN(""));
	else if (key == KEY_DC || key == CONTROL('D'))
		replace(field, field->cursor, character_after(field), FL_SPAN(""));
	else if (key == CONTROL('W'))
		replace(field, word_before(field), field->cursor, FL_SPAN(""));
	else if (key == CONTROL('U'))
		replace(field, 0, field->cursor, FL_SPAN(""));
	else if (key == CONTROL('K'))
		replace(field, field->cursor, field->text.size, FL_SPAN(""));
	else if (key >= ' ' && key < KEY_MIN)
		field_insert(field, (fl_span){&(char){(char)key}, 1});
}

/* Where the word that ends at the cursor starts, as fl_shell_split would cut it. */
static size_t start_of_last_word(const text_field *field)
{
	size_t start = 0;
	char quote = 0;
	for (size_t i = 0; i < field->cursor; i++) {
		char byte = field->text.data[i];
		if (byte == '\\' && quote != '\'')
			i++;
		else if (byte == quote)
			quote = 0;
		else if (!quote && (byte == '\'' || byte == '"'))
			quote = byte;
		else if (!quote && byte == ' ')
			start = i + 1;
	}
	return start;
}

static void add_file_names(const char *word, fl_strings *out)
{
	const char *slash = strrchr(word, '/');
	const char *stem = slash ? slash + 1 : word;
	FL_AUTO_FREE char *folder = fl_span_dup((fl_span){word, (size_t)(stem - word)});
	DIR *listing = opendir(*folder ? folder : ".");
	if (!listing)
		return;
	for (const struct dirent *entry; (entry = readdir(listing));) {
		if (!fl_span_starts(fl_span_of(entry->d_name), stem) || (entry->d_name[0] == '.' && stem[0] != '.'))
			continue;
		FL_AUTO_FREE char *path = fl_format("%s%s", folder, entry->d_name);
		fl_strings_take(out, fl_format("%s%s", path, fl_path_is_folder(path) ? "/" : ""));
	}
	closedir(listing);
}

static char *common_start(const fl_strings *sorted)
{
	const char *first = sorted->items[0];
	const char *last = sorted->items[sorted->count - 1];
	size_t size = 0;
	while (first[size] && first[size] == last[size])
		size++;
	while (size && (first[size] & 0xc0) == 0x80)
		size--;
	return fl_span_dup((fl_span){first, size});
}

void field_complete(text_field *field)
{
	fl_strings_free(&field->choices);
	size_t start = start_of_last_word(field);
	FL_AUTO_FREE char *typed = fl_span_dup(fl_span_head(fl_buf_span(&field->text), field->cursor));
	FL_SCOPED(fl_strings) words = {0};
	if (!fl_shell_split(typed, &words))
		return;
	if (start == field->cursor)
		fl_strings_add(&words, "");
	if (fl_verb_complete(fl_strings_argv(&words), &field->choices) && words.count)
		add_file_names(words.items[words.count - 1], &field->choices);
	if (!field->choices.count)
		return;

	fl_strings_sort(&field->choices);
	FL_AUTO_FREE char *common = common_start(&field->choices);
	FL_SCOPED(fl_buf) word = {0};
	if (*common)
		fl_buf_add_quoted(&word, common);
	bool whole = field->choices.count == 1;
	if (whole && !fl_span_ends(fl_span_of(common), "/") && !fl_span_ends(fl_span_of(common), "="))
		fl_buf_putc(&word, ' ');
	replace(field, start, field->cursor, fl_buf_span(&word));
	if (whole)
		fl_strings_free(&field->choices);
}
