/* Cells, styled lines, the prompt's editing, diffs and the editor's command line. */
#include <curses.h>
#include <locale.h>
#include <sys/stat.h>

#include "../../../ui/cell.h"
#include "../../../ui/frame.h"
#include "../../../ui/panes/document.h"
#include "support.h"

static int use_utf8(void **state FL_UNUSED)
{
	return setlocale(LC_CTYPE, "C.UTF-8") ? 0 : -1;
}

static void assert_cell(const char *text, int width, enum fit fit, const char *expected)
{
	FL_SCOPED(ui_line) line = {0};
	line_cell(&line, ROLE_TEXT, text, width, fit);
	assert_string_equal(fl_buf_str(&line.text), expected);
}

static void width_is_in_cells(void **state FL_UNUSED)
{
	assert_int_equal(text_width(FL_SPAN("日本語")), 6);
	assert_int_equal(text_width(FL_SPAN("e\u0301")), 1);
	assert_int_equal(text_width(FL_SPAN("a\tb")), TAB_WIDTH + 1);
	assert_int_equal(text_width(FL_SPAN("\033[31mred\033[0m")), 3);
	assert_int_equal(text_width(FL_SPAN("\033\0\xff")), strlen("^[^@\\xff"));
	assert_int_equal(text_width(FL_SPAN("\u0301")), strlen("<U+0301>"));
}

static void other_locales_get_ascii(void **state FL_UNUSED)
{
	assert_non_null(setlocale(LC_CTYPE, "C"));
	assert_int_equal(text_width(FL_SPAN("日")), strlen("\\u65e5"));
	for (int which = 0; which < GLYPH_COUNT; which++)
		assert_int_equal(strlen(glyph(which)), 1);
}

static void cells_are_cut_between_characters(void **state FL_UNUSED)
{
	assert_cell("ab", 4, FIT_LEFT, "ab  ");
	assert_cell("ab", 4, FIT_RIGHT, "  ab");
	assert_cell("日本語", 4, FIT_LEFT, "日… ");
	assert_cell("shop/tax.py:42", 11, FIT_PATH, "…/tax.py:42");
	assert_cell("日本語", 4, FIT_TAIL, "…語");
	assert_cell("xxe\u0301z", 2, FIT_TAIL, "…z");
}

static void any_cell_has_its_width(void **state FL_UNUSED)
{
	static const char *const parts[] = {"a", " ", "日", "\u0301", "\t", "\033", "\xff", "\xc2\x9b", "😀", "\n"};
	uint64_t seed = 1;
	for (int round = 0; round < 3000; round++) {
		FL_SCOPED(fl_buf) text = {0};
		for (uint64_t count = random_below(&seed, 12); count; count--)
			fl_buf_puts(&text, parts[random_below(&seed, FL_COUNT(parts))]);
		int width = 1 + (int)random_below(&seed, 20);
		FL_SCOPED(ui_line) line = {0};
		FL_AUTO_FREE char *based = fl_format("x%s", fl_buf_str(&text));
		line_cell(&line, ROLE_TEXT, based, width, round % 2 ? FIT_LEFT : FIT_RIGHT);
		assert_int_equal(line_width(&line), width);
	}
}

static int wrapped_rows(const char *gutter, const char *text, int width)
{
	FL_SCOPED(ui_line) line = {0};
	line_puts(&line, ROLE_DIM, gutter);
	line_start_body(&line);
	line_puts(&line, ROLE_TEXT, text);
	return paint_line(&line, (struct rect){0, 0, width, 50}, (struct brush){.wrapped = true});
}

static void wrapping_keeps_words_whole(void **state FL_UNUSED)
{
	assert_int_equal(wrapped_rows("", "0123456789", 10), 1);
	assert_int_equal(wrapped_rows("", "aaaaaa bbbbbb cccccc", 10), 3);
	assert_int_equal(wrapped_rows("", "0123456789012345678901", 10), 3);
	assert_int_equal(wrapped_rows("12: ", "0123456789012", 10), 3);
	assert_int_equal(wrapped_rows("", "日本語", 3), 3);
}

static void press(text_field *field, const char *keys)
{
	for (; *keys; keys++)
		field_key(field, (unsigned char)*keys);
}

static void a_field_edits_whole_characters(void **state FL_UNUSED)
{
	FL_SCOPED(text_field) field = {0};
	press(&field, "one 日本 two\027");
	assert_string_equal(field.text.data, "one 日本 ");
	field_key(&field, KEY_LEFT);
	field_key(&field, KEY_LEFT);
	field_key(&field, KEY_BACKSPACE);
	press(&field, "x\001\004");
	assert_string_equal(field.text.data, "ne x本 ");
}

static void history_keeps_the_draft(void **state FL_UNUSED)
{
	FL_SCOPED(fl_strings) history = {0};
	fl_strings_extend(&history, FL_ARGV("older", "newer"));
	FL_SCOPED(text_field) field = {.history = &history};
	press(&field, "draft\020\020\020");
	assert_string_equal(field.text.data, "older");
	press(&field, "\016");
	assert_string_equal(field.text.data, "newer");
	press(&field, "\016");
	assert_string_equal(field.text.data, "draft");
}

static void history_is_merged_trimmed_and_private(void **state FL_UNUSED)
{
	FL_SCOPED(fl_scratch) scratch = {0};
	assert_ok(fl_scratch_make(&scratch));
	FL_AUTO_FREE char *path = fl_path_join(scratch.path, "state/history");
	FL_SCOPED(prompt_history) one = {0};
	FL_SCOPED(prompt_history) other = {0};
	FL_SCOPED(prompt_history) later = {0};
	assert_ok(history_load(&one, fl_strdup(path)));
	assert_ok(history_load(&other, fl_strdup(path)));
	for (int i = 0; i < HISTORY_LIMIT; i++)
		assert_ok(history_add(&one, HISTORY_COMMAND, FL_GROUPED(i)));
	for (const char *const *text = FL_ARGV("error", "error", "", " secret", "two\n:lines"); *text; text++)
		assert_ok(history_add(&other, HISTORY_QUERY, *text));
	assert_int_equal(other.queries.count, 3);

	assert_ok(history_load(&later, fl_strdup(path)));
	assert_int_equal(later.commands.count, HISTORY_LIMIT - 1);
	assert_string_equal(later.commands.items[0], "1");
	assert_int_equal(later.queries.count, 1);
	assert_string_equal(later.queries.items[0], "error");
	struct stat status;
	assert_int_equal(stat(path, &status), 0);
	assert_int_equal(status.st_mode & 0777, 0600);
}

static void history_that_cannot_be_kept_says_so_once(void **state FL_UNUSED)
{
	FL_SCOPED(prompt_history) history = {0};
	assert_ok(history_load(&history, fl_strdup("/dev/null/faultline/history")));
	assert_error(history_add(&history, HISTORY_COMMAND, "rank"), "history is not kept");
	assert_ok(history_add(&history, HISTORY_COMMAND, "report"));
	assert_int_equal(history.commands.count, 2);
}

static void mouse_reports_of_both_forms_are_read(void **state FL_UNUSED)
{
	struct input click = mouse_parse(FL_SPAN("<16;300;7M"));
	assert_true(click.kind == INPUT_CLICK && click.x == 299 && click.y == 6);
	struct input wheel = mouse_parse(FL_SPAN("Ma!\xe8"));
	assert_true(wheel.kind == INPUT_WHEEL_DOWN && wheel.x == 0 && wheel.y == 199);
	for (const char *const *other = FL_ARGV("<0;1;1m", "M#!!", "<2;1;1M", "<0;1M", "<0;99999999999;1M"); *other;
	     other++)
		assert_int_equal(mouse_parse(fl_span_of(*other)).kind, INPUT_NONE);
}

static void a_copied_line_keeps_its_gutter(void **state FL_UNUSED)
{
	FL_SCOPED(ui_line) line = {0};
	FL_SCOPED(ui_line) copy = {0};
	line_puts(&line, ROLE_DIM, "12: ");
	line_start_body(&line);
	line_puts(&line, ROLE_TEXT, "0123456789012");
	line_append(&copy, &line);
	assert_int_equal(paint_line(&copy, (struct rect){0, 0, 10, 50}, (struct brush){.wrapped = true}), 3);
}

static void diff_lines_know_their_place(void **state FL_UNUSED)
{
	FL_SCOPED(document) diff = {0};
	document_set(&diff, FL_SPAN("--- a/q.sql\n+++ b/q.sql\n@@ -7,3 +9,3 @@\n same\n--- comment\n+new\n same\n"), true);
	assert_int_equal(diff.lines.items[4].role, ROLE_DIFF_REMOVE);
	assert_int_equal(diff.lines.items[5].role, ROLE_DIFF_ADD);
	assert_int_equal(diff.lines.items[5].line, 10);
	assert_int_equal(document_find(&diff, "q.sql", 11), 6);
	assert_int_equal(document_find(&diff, "other.sql", 11), FL_NONE);
}

static void assert_editor(const char *editor, const char *expected)
{
	FL_SCOPED(fl_strings) words = {0};
	assert_true(editor_command(editor, "/a b.py", 7, &words));
	FL_SCOPED(fl_buf) joined = {0};
	FL_EACH (word, words)
		fl_buf_printf(&joined, "[%s]", *word);
	assert_string_equal(joined.data, expected);
}

static void each_editor_gets_its_own_syntax(void **state FL_UNUSED)
{
	assert_editor("emacs -nw", "[emacs][-nw][+7][/a b.py]");
	assert_editor("/opt/bin/hx", "[/opt/bin/hx][/a b.py:7]");
	assert_editor("code --wait", "[code][--wait][--goto][/a b.py:7]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(width_is_in_cells, use_utf8),
		cmocka_unit_test(other_locales_get_ascii),
		cmocka_unit_test_setup(cells_are_cut_between_characters, use_utf8),
		cmocka_unit_test_setup(any_cell_has_its_width, use_utf8),
		cmocka_unit_test_setup(wrapping_keeps_words_whole, use_utf8),
		cmocka_unit_test(a_field_edits_whole_characters),
		cmocka_unit_test(history_keeps_the_draft),
		cmocka_unit_test(history_is_merged_trimmed_and_private),
		cmocka_unit_test(history_that_cannot_be_kept_says_so_once),
		cmocka_unit_test(mouse_reports_of_both_forms_are_read),
		cmocka_unit_test(a_copied_line_keeps_its_gutter),
		cmocka_unit_test(diff_lines_know_their_place),
		cmocka_unit_test(each_editor_gets_its_own_syntax),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
