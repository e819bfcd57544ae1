/* The list of keys under `?`, made from the key table. */
#include "frame.h"

#define KEY_COLUMN 15
#define HELP_WIDTH 54
#define COLUMN_GAP 2

/* Adds the keys of a binding and of those after it that share its line, as many as fit. Returns the next. */
static const struct binding *add_keys(const struct binding *first, const struct binding *end, ui_line *out)
{
	const struct binding *next = first + 1;
	while (next < end && !next->action->help)
		next++;
	FL_SCOPED(fl_buf) names = {0};
	for (size_t index = 0; index < KEYS_AN_ACTION; index++) {
		size_t fitting = names.size;
		for (const struct binding *binding = first; binding < next; binding++) {
			if (index < binding->key_count) {
				key_spell(binding->keys[index], &names);
				fl_buf_putc(&names, ' ');
			}
		}
		if (fitting && names.size > KEY_COLUMN)
			fl_buf_resize(&names, fitting);
	}
	line_puts(out, ROLE_KEY, fl_buf_str(&names));
	line_pad(out, KEY_COLUMN);
	return next;
}

static void add_section(const struct workbench *bench, const struct view_ops *owner, ui_lines *out)
{
	if (owner && !owner->actions)
		return;
	if (out->count)
		lines_add(out);
	ui_line *heading = lines_add(out);
	line_puts(heading, ROLE_TITLE, owner ? pane_name(owner->pane) : "Everywhere");
	if (owner && (owner->title || owner->pane == PANE_CHECKPOINTS))
		line_printf(heading, ROLE_TITLE, ": %s", owner->name);

	const struct binding *end = bench->keys.items + bench->keys.count;
	for (const struct binding *binding = bench->keys.items; binding < end;) {
		if (binding->owner != owner) {
			binding++;
			continue;
		}
		ui_line *line = lines_add(out);
		const char *help = binding->action->help;
		binding = add_keys(binding, end, line);
		line_puts(line, ROLE_TEXT, help);
	}
}

/* What `o` turns a pane through, with how to fill each. */
static void add_other_views(const struct workbench *bench, ui_lines *out)
{
	if (out->count)
		lines_add(out);
	line_printf(lines_add(out), ROLE_TITLE, "Further views, which %s turns to once they are filled",
	            KEY_FOR(bench, "other-view"));
	for (size_t i = 1; view_at(i); i++) {
		const struct view_ops *ops = view_at(i);
		if (ops->pane != view_at(i - 1)->pane)
			continue;
		ui_line *line = lines_add(out);
		line_printf(line, ROLE_KEY, "%u %s", ops->pane + 1, ops->name);
		line_pad(line, KEY_COLUMN);
		line_cell(line, ROLE_TEXT, ops->when_empty, HELP_WIDTH, FIT_LEFT);
	}
}

static int widest(const ui_lines *lines)
{
	int width = 0;
	FL_EACH (line, *lines)
		width = FL_MAX(width, line_width(line));
	return width;
}

/* The keys of the focused view come first; the general ones stand beside the views' where there is room. */
static void fill(struct workbench *bench, int width, ui_lines *out)
{
	const struct view_ops *focused = bench->panes[bench->focus].shown->view.ops;
	FL_SCOPED(ui_lines) general = {0};
	FL_SCOPED(ui_lines) own = {0};
	add_section(bench, NULL, &general);
	add_section(bench, focused, &own);
	size_t focused_lines = own.count;
	add_other_views(bench, &own);
	for (size_t i = 0; view_at(i); i++) {
		if (view_at(i) != focused)
			add_section(bench, view_at(i), &own);
	}

	int column = widest(&general) + COLUMN_GAP;
	if (column + widest(&own) <= width) {
		for (size_t i = 0; i < FL_MAX(general.count, own.count); i++) {
			ui_line *line = lines_add(out);
			line_append(line, i < general.count ? &general.items[i] : &(ui_line){0});
			line_pad(line, column);
			line_append(line, i < own.count ? &own.items[i] : &(ui_line){0});
		}
	} else {
		for (size_t i = 0; i < focused_lines; i++)
			line_append(lines_add(out), &own.items[i]);
		if (focused_lines)
			lines_add(out);
		FL_EACH (line, general)
			line_append(lines_add(out), line);
		for (size_t i = focused_lines; i < own.count; i++)
			line_append(lines_add(out), &own.items[i]);
	}
}

void act_help(struct view *view)
{
	struct workbench *bench = slot_of(view)->bench;
	if (bench->paging && fl_str_equal(pager_title(bench), "Keys"))
		bench->paging = false;
	else
		pager_open(bench, "Keys", fill);
}
