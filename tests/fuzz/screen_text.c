/* Any bytes as a theme's style, a key's name, a diff, and a line to be measured and wrapped. */
#include <assert.h>
#include <locale.h>

#include "../../ui/cell.h"
#include "../../ui/input.h"
#include "../../ui/paint.h"
#include "../../ui/panes/document.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fl_span text = {(const char *)data, size};
	if (!locale_is_utf8())
		(void)setlocale(LC_CTYPE, "C.UTF-8");

	struct style style;
	if (style_parse(&style, text, &(fl_span){0}))
		assert(colour_round(style.foreground, 256) < 256 && colour_round(style.background, 8) < 8);
	key_parse(text);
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
