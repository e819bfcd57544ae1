/* The passes that delete ranges: blocks, lines, tokens, blanks and bytes. */
#include "passes.h"

struct item_sweep {
	struct fl_reducer *reducer;
	struct fl_item *items;
	size_t count;
};

/* Cutting the end off a list must take the comma before it too. */
static bool strands_comma(const struct item_sweep *sweep, struct fl_cut cut)
{
	return cut.from > 0 && cut.to == sweep->count && sweep->items[cut.from - 1].has_comma &&
	       !sweep->items[cut.to - 1].has_comma;
}

static void build_without_items(void *user, struct fl_cut cut, fl_buf *out)
{
	const struct item_sweep *sweep = user;
	fl_span text = fl_buf_span(sweep->reducer->best);
	fl_buf_add(out, fl_span_head(text, sweep->items[cut.from].range.start - strands_comma(sweep, cut)));
	for (size_t i = cut.from; i < cut.to; i++) {
		size_t end = i + 1 < cut.to ? sweep->items[i + 1].range.start : text.size;
		fl_buf_add(out, fl_span_from(fl_span_head(text, end), sweep->items[i].range.end));
	}
}

static fl_error *commit_items(void *user, struct fl_cut cut, fl_span candidate)
{
	struct item_sweep *sweep = user;
	if (strands_comma(sweep, cut)) {
		sweep->items[cut.from - 1].range.end--;
		sweep->items[cut.from - 1].has_comma = false;
	}
	if (cut.to == sweep->count)
		sweep->count = cut.from;
	return fl_reducer_adopt(sweep->reducer, candidate);
}

static fl_error *sweep_items(struct fl_reducer *reducer, struct fl_item *items, size_t count, size_t step)
{
	struct item_sweep sweep = {reducer, items, count};
	struct fl_cutter cutter = {.build = build_without_items, .commit = commit_items, .user = &sweep};
	return fl_sweep_run(&reducer->trials, fl_sweep_start(count, step), &cutter);
}

fl_error *fl_cut_items(struct fl_reducer *reducer, struct fl_item *items, size_t count)
{
	return sweep_items(reducer, items, count, count / 2);
}

/* Outermost lists first. The lists of one depth do not overlap, so going backwards one shape serves them all. */
static fl_error *cut_top_down(struct fl_reducer *reducer, enum fl_grain grain)
{
	bool found = true;
	for (unsigned depth = 0; found; depth++) {
		FL_SCOPED(fl_shape) shape = {0};
		fl_shape_of(fl_buf_span(reducer->best), grain, &shape);
		found = false;
		for (size_t i = shape.lists.count; i-- > 0;) {
			const struct fl_item_list *list = &shape.lists.items[i];
			if (list->depth == depth)
				FL_TRY(sweep_items(reducer, shape.items.items + list->first, list->count,
				                   depth ? list->count : list->count / 2));
			found |= list->depth == depth;
		}
	}
	return NULL;
}

fl_error *fl_cut_blocks(struct fl_reducer *reducer)
{
	return cut_top_down(reducer, FL_GRAIN_STATEMENTS);
}

fl_error *fl_cut_tokens(struct fl_reducer *reducer)
{
	return cut_top_down(reducer, FL_GRAIN_TOKENS);
}

fl_error *fl_cut_lines(struct fl_reducer *reducer)
{
	FL_AUTO_VEC FL_VEC(struct fl_item) lines = {0};
	fl_span text = fl_buf_span(reducer->best);
	for (uint32_t start = 0, i = 0; i < text.size; i++)
		if (text.data[i] == '\n' || i + 1 == text.size) {
			FL_PUSH(lines, (struct fl_item){.range = {start, i + 1}});
			start = i + 1;
		}
	return fl_cut_items(reducer, lines.items, lines.count);
}

/* All at once first: where layout means nothing, that saves a run for each line. */
fl_error *fl_cut_blanks(struct fl_reducer *reducer)
{
	FL_AUTO_VEC FL_VEC(struct fl_item) runs = {0};
	fl_span text = fl_buf_span(reducer->best);
	for (uint32_t i = 0; i < text.size; i++) {
		if (!text.data[i] || !strchr(" \t\r\n", text.data[i]))
			continue;
		if (runs.count && runs.items[runs.count - 1].range.end == i)
			runs.items[runs.count - 1].range.end++;
		else
			FL_PUSH(runs, (struct fl_item){.range = {i, i + 1}});
	}
	return sweep_items(reducer, runs.items, runs.count, runs.count);
}

static void build_without_bytes(void *user, struct fl_cut cut, fl_buf *out)
{
	const struct fl_reducer *reducer = user;
	fl_buf_add(out, fl_span_head(fl_buf_span(reducer->best), cut.from));
	fl_buf_add(out, fl_span_from(fl_buf_span(reducer->best), cut.to));
}

static fl_error *commit_bytes(void *user, FL_UNUSED struct fl_cut cut, fl_span candidate)
{
	return fl_reducer_adopt(user, candidate);
}

fl_error *fl_cut_bytes(struct fl_reducer *reducer)
{
	struct fl_cutter cutter = {.build = build_without_bytes, .commit = commit_bytes, .user = reducer};
	return fl_sweep_run(&reducer->trials, fl_sweep_start(reducer->best->size, 1), &cutter);
}
