/* Any bytes as a style, keys' names and settings, a mouse report, typing, a diff, and a line to measure and wrap. */
#include <assert.h>
#include <locale.h>

#include "../../ui/cell.h"
#include "../../ui/field.h"
#include "../../ui/input.h"
#include "../../ui/keys.h"
#include "../../ui/paint.h"
#include "../../ui/panes/document.h"

static void bind_keys(fl_span text)
{
	FL_SCOPED(fl_ini) settings = {0};
	FL_SCOPED(fl_strings) warnings = {0};
	FL_AUTO_VEC key_table table = {0};
	FL_AUTO(fl_error) *malformed = fl_ini_parse(&settings, "fuzz.ini", text);
	if (!malformed)
		keys_load(&table, &settings, &warnings);
}

/* Completing lists folders, so it is done once, and never outside the current one. */
static void type(fl_span text)
{
	FL_SCOPED(text_field) field = {0};
	for (size_t i = 0; i < text.size; i++) {
		if (text.data[i] != '/')
			field_key(&field, (unsigned char)text.data[i]);
	}
	field_complete(&field);
	assert(field.cursor <= field.text.size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fl_span text = {(const char *)data, size};
	if (!locale_is_utf8())
		(void)setlocale(LC_CTYPE, "C.UTF-8");

	struct style style;
	if (style_parse(&style, text, &(fl_span){0}))
		assert(colour_round(style.foreground, 256) < 256 && colour_round(style.background, 8) < 8);
	key_parse(text);
	bind_keys(text);
	mouse_parse(text);
	type(text);
	FL_SCOPED(document) diff = {0};
	document_set(&diff, text, true);

	for (fl_span rest = text; rest.size;) {
		struct cell cell = cell_next(&rest, 0);
		assert(cell.width > 0);
		for (const wchar_t *character = cell.text; *character; character++)
			assert(*character >= ' ' && (*character < 0x7f || *character > 0x9f));
	}
	FL_SCOPED(ui_line) line = {0};
	FL_AUTO_FREE char *string = fl_span_dup(text);
	line_cell(&line, ROLE_TEXT, string, 9, FIT_PATH);
	line_start_body(&line);
	line_add(&line, ROLE_DIM, text);
	paint_line(&line, (struct rect){0, 0, 1 + (int)(size % 40), 20}, (struct brush){.wrapped = true});
	return 0;
}
