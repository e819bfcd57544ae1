/* The overlay for help, messages and answers that have no pane. Being a view, it scrolls and searches as any does. */
#include "frame.h"

/* How far into a line its second column may start. */
#define COLUMN_REACH 36

struct pager {
	char *title;
	ui_lines lines;
	void (*fill)(struct workbench *bench, int width, ui_lines *out);
	int filled_width;
};

static void release(struct view *view)
{
	struct pager *pager = view->state;
	free(pager->title);
	ui_lines_free(&pager->lines);
}

static size_t row_count(const struct view *view)
{
	return ((const struct pager *)view->state)->lines.count;
}

static void format_row(const struct view *view, size_t row, ui_line *out)
{
	line_append(out, &((const struct pager *)view->state)->lines.items[row]);
}

static void remark(const struct view *view, ui_line *out)
{
	const struct slot *slot = slot_of(view);
	if (slot->top < slot->end_top)
		line_printf(out, ROLE_DIM, "%s shows more, ", UI_KEY(view, "page-down"));
	line_printf(out, ROLE_DIM, "%s closes", UI_KEY(view, "back"));
}

const struct view_ops pager_view = {
	.name = "pager",
	.when_empty = "Nothing so far.",
	.state_size = sizeof(struct pager),
	.release = release,
	.row_count = row_count,
	.format_row = format_row,
	.remark = remark,
};

const char *pager_title(const struct workbench *bench)
{
	return ((const struct pager *)bench->pager.view.state)->title;
}

void pager_open(struct workbench *bench, const char *title,
                void (*fill)(struct workbench *bench, int width, ui_lines *out))
{
	slot_release(&bench->pager);
	slot_init(&bench->pager, bench, &pager_view);
	*(struct pager *)bench->pager.view.state = (struct pager){.title = fl_strdup(title), .fill = fill};
	bench->paging = bench->pager.cursorless = true;
}

/* A long line wraps under its second column, as in a list of options, or else under its first word. */
static void add_hanging(ui_line *out, fl_span text)
{
	fl_span groups[1];
	fl_span start = fl_span_head(text, COLUMN_REACH);
	size_t indent = fl_pattern_match(FL_PATTERN("^ *(?:\\S.*?  +(?=\\S))?"), start, groups, 1) ? groups[0].size : 0;
	line_add(out, ROLE_TEXT, fl_span_head(text, indent));
	line_start_body(out);
	line_add(out, ROLE_TEXT, fl_span_from(text, indent));
}

void pager_open_text(struct workbench *bench, const char *title, fl_span text)
{
	pager_open(bench, title, NULL);
	bench->pager.wrapped = true;
	struct pager *pager = bench->pager.view.state;
	for (fl_span line; fl_span_next_line(&text, &line);)
		add_hanging(lines_add(&pager->lines), line);
}

void pager_fit(struct workbench *bench, int width)
{
	struct pager *pager = bench->pager.view.state;
	if (!pager->fill || pager->filled_width == width)
		return;
	struct hold hold = slot_hold(&bench->pager);
	ui_lines_free(&pager->lines);
	pager->fill(bench, width, &pager->lines);
	pager->filled_width = width;
	slot_restore(&bench->pager, hold);
}
