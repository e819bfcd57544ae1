/* Counting a timeline's rows by level, file and template. Without a filter, the index has the counts already. */
#include "index.h"

static int compare_uses(const void *left, const void *right)
{
	const struct template_use *a = left, *b = right;
	return a->count != b->count ? FL_ORDER(b->count, a->count) : FL_ORDER(a->number, b->number);
}

static void count_rows(log_totals *totals, const fl_timeline *timeline)
{
	totals->first_error = FL_NONE;
	for (size_t row = 0; row < timeline->answer.rows; row++) {
		struct fl_log_mark mark = fl_timeline_mark(timeline, timeline->rows[row]);
		totals->levels[mark.level]++;
		totals->files[mark.file]++;
		totals->templates.items[mark.template].count++;
		if (mark.level >= FL_LEVEL_ERROR && totals->first_error == FL_NONE)
			totals->first_error = timeline->rows[row];
	}
}

static void copy_counts(log_totals *totals, const struct fl_log_overview *overview)
{
	totals->first_error = overview->first_error;
	memcpy(totals->levels, overview->levels, sizeof(totals->levels));
	for (size_t i = 0; i < overview->file_count; i++)
		totals->files[i] = overview->files[i].entries;
	for (size_t i = 0; i < overview->template_count; i++)
		totals->templates.items[i].count = overview->templates[i].count;
}

void log_totals_count(log_totals *totals, const fl_timeline *timeline)
{
	const struct fl_log_overview *overview = fl_timeline_overview(timeline);
	totals->files = fl_alloc(overview->file_count + 1, sizeof(*totals->files));
	for (size_t i = 0; i < overview->template_count; i++)
		FL_PUSH(totals->templates, (struct template_use){i, 0});
	if (timeline->rows)
		count_rows(totals, timeline);
	else
		copy_counts(totals, overview);
	FL_SORT(totals->templates, compare_uses);
	while (totals->templates.count && !totals->templates.items[totals->templates.count - 1].count)
		totals->templates.count--;
}

void log_totals_free(log_totals *totals)
{
	free(totals->files);
	free(totals->templates.items);
}
