/* Checkpoints during a reduction: what each pass left, newest first, with the best input so far in Source. */
#include "../pane.h"

#include <math.h>

#include "faultline/reduce.h"

static const fl_reduction *record_of(const struct view *view)
{
	return view_data(view, FL_REDUCTION);
}

static size_t row_count(const struct view *view)
{
	return record_of(view) ? record_of(view)->steps.count : 0;
}

/* Sizes fall by orders of magnitude, so the bar is logarithmic. */
static void format_row(const struct view *view, size_t row, ui_line *out)
{
	const fl_reduction *record = record_of(view);
	const struct fl_reduction_step *step = &record->steps.items[record->steps.count - 1 - row];
	line_cell(out, ROLE_TEXT, step->pass, 9, FIT_LEFT);
	line_printf(out, ROLE_TEXT, "%11s bytes", FL_GROUPED((int64_t)step->bytes));
	line_printf(out, ROLE_DIM, "  by run %-6zu ", step->runs);
	double share = fmin(1, log1p((double)step->bytes) / log1p((double)FL_MAX(record->bytes_before, 1)));
	line_repeat(out, row ? ROLE_DIM : ROLE_VERDICT_MATCH, glyph(GLYPH_HEAT_2),
	            (int)(share * FL_MAX(view->width - line_width(out) - 1, 0)));
}

static bool is_stopped(const struct view *view)
{
	return record_of(view) && record_of(view)->state == FL_REDUCTION_UNFINISHED && !ui_running(view, "reduce");
}

static void remark(const struct view *view, ui_line *out)
{
	const fl_reduction *record = record_of(view);
	if (record->state != FL_REDUCTION_NO_FAILURE)
		line_puts(out, ROLE_DIM,
		          record->state == FL_REDUCTION_MINIMAL ? "minimal, "
		          : is_stopped(view)                    ? "stopped, "
		                                                : "shrinking, ");
	line_printf(out, ROLE_DIM, "%s run%s", FL_GROUPED((int64_t)record->runs), fl_plural(record->runs));
}

static void footer(const struct view *view, ui_lines *out)
{
	const fl_reduction *record = record_of(view);
	if (record && record->state == FL_REDUCTION_NO_FAILURE)
		line_puts(lines_add(out), ROLE_LEVEL_WARN, record->failure);
	else if (record)
		line_printf(lines_add(out), ROLE_DIM, "Still fails with: %s", record->failure);
}

static bool stays_open(const struct view *view)
{
	return record_of(view) != NULL;
}

static void select_row(const struct view *view, FL_UNUSED size_t row, struct selection *out)
{
	const fl_reduction *record = record_of(view);
	bool whole = record->bytes_after <= FL_REDUCTION_PREVIEW;
	out->file = record->output;
	out->line = 1;
	out->document.title = fl_arena_format(&out->arena, "%s%s", whole ? "" : "the start of ", record->output);
	out->document.text = fl_buf_span(&record->preview);
}

static void resume(struct view *view)
{
	FL_SCOPED(fl_strings) words = {0};
	bool restored = false;
	if (!fl_case_recall(view_case(view), "reduce", &words, &restored))
		ui_say(view, "Give the same :reduce command again to go on.");
	else if (restored)
		ui_run_confirmed(view, NULL, fl_strings_argv(&words));
	else
		ui_run(view, fl_strings_argv(&words));
}

static const struct view_action actions[] = {
	{"continue", "c", "continue", "go on reducing", resume, is_stopped, 0},
	{0},
};

const struct view_ops reduction_view = {
	.name = "reduction",
	.pane = PANE_CHECKPOINTS,
	.when_empty = "No reduction. Try :reduce FILE -- CMD {}",
	.shows = FL_KIND_BIT(FL_REDUCTION),
	.actions = actions,
	.row_count = row_count,
	.format_row = format_row,
	.remark = remark,
	.footer = footer,
	.stays_open = stays_open,
	.select_row = select_row,
};
