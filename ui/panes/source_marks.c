/* See source_marks.h. */
#include "source_marks.h"

/* The slice shows as dimming and the ranking as heat, so they have no sign. */
static const struct {
	const char *sign;
	enum role role;
} signs[FL_TECHNIQUE_COUNT] = {
	[FL_BY_TRACE] = {"*", ROLE_FRAME_FAULT},    [FL_BY_LOGS] = {"!", ROLE_LEVEL_WARN},
	[FL_BY_BISECTION] = {"+", ROLE_DIFF_ADD},   [FL_BY_CHECKPOINT] = {"=", ROLE_VERDICT_MISMATCH},
	[FL_BY_DIAGNOSIS] = {"?", ROLE_LEVEL_WARN},
};

void source_marks_free(source_marks *marks)
{
	for (int kind = 0; kind < FL_KIND_COUNT; kind++)
		fl_clues_free(&marks->clues[kind]);
	free(marks->in_file.items);
}

void source_marks_update(source_marks *marks, const struct view *view, unsigned kinds)
{
	for (int kind = 0; kind < FL_KIND_COUNT; kind++) {
		if (!(kinds & FL_KIND_BIT(kind)))
			continue;
		fl_clues_free(&marks->clues[kind]);
		if (view_data(view, kind) && fl_evidence_type_of(kind)->clues)
			fl_evidence_type_of(kind)->clues(view_data(view, kind), &marks->clues[kind]);
	}
}

static int compare_clues(const void *left, const void *right)
{
	const struct fl_clue *a = *(const struct fl_clue *const *)left;
	const struct fl_clue *b = *(const struct fl_clue *const *)right;
	if (a->line != b->line)
		return FL_ORDER(a->line, b->line);
	return a->strength != b->strength ? FL_ORDER(b->strength, a->strength) : FL_ORDER(a->technique, b->technique);
}

void source_marks_choose(source_marks *marks, const char *file)
{
	marks->in_file.count = 0;
	for (int kind = 0; file && kind < FL_KIND_COUNT; kind++) {
		FL_EACH (clue, marks->clues[kind].all) {
			if (fl_str_equal(clue->file, file))
				FL_PUSH(marks->in_file, clue);
		}
	}
	FL_SORT(marks->in_file, compare_clues);
}

/* The index of the first clue about that line or a later one. */
static size_t first_from(const source_marks *marks, uint32_t line)
{
	size_t low = 0;
	for (size_t high = marks->in_file.count; low < high;) {
		size_t middle = (low + high) / 2;
		if (marks->in_file.items[middle]->line < line)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static const struct fl_clue *about(const source_marks *marks, uint32_t line, size_t index)
{
	return index < marks->in_file.count && marks->in_file.items[index]->line == line ? marks->in_file.items[index]
	                                                                                 : NULL;
}

static enum role role_of(const struct fl_clue *clue)
{
	return clue->strength >= 1 ? signs[clue->technique].role : ROLE_DIM;
}

void source_marks_add_sign(const source_marks *marks, uint32_t line, ui_line *out)
{
	const struct fl_clue *clue;
	for (size_t i = first_from(marks, line); (clue = about(marks, line, i)); i++) {
		if (signs[clue->technique].sign) {
			line_puts(out, role_of(clue), signs[clue->technique].sign);
			return;
		}
	}
	line_puts(out, ROLE_TEXT, " ");
}

void source_marks_explain(const source_marks *marks, uint32_t line, ui_line *out)
{
	const struct fl_clue *clue;
	unsigned said = 0;
	for (size_t i = first_from(marks, line); (clue = about(marks, line, i)); i++) {
		if (!signs[clue->technique].sign || said & 1U << clue->technique)
			continue;
		line_printf(out, role_of(clue), "%s%s ", said ? "  " : "", signs[clue->technique].sign);
		line_puts(out, ROLE_DIM, clue->reason);
		said |= 1U << clue->technique;
	}
}

bool source_marks_outside_slice(const source_marks *marks, uint32_t line)
{
	const struct fl_clue *clue;
	for (size_t i = first_from(marks, line); (clue = about(marks, line, i)); i++) {
		if (clue->technique == FL_BY_SLICE)
			return false;
	}
	return marks->clues[FL_SLICE].all.count;
}

uint32_t source_marks_next(const source_marks *marks, uint32_t line, bool backwards)
{
	size_t index = first_from(marks, backwards ? line : line + 1);
	if (backwards)
		return index ? marks->in_file.items[index - 1]->line : 0;
	return index < marks->in_file.count ? marks->in_file.items[index]->line : 0;
}
