/* Lifting: a nested part takes the place of what encloses it, which no deletion of one range can do. */
#include "passes.h"

#define LONG_LIFT 8 /* levels */

/* `by` lies within `replaced`. */
struct lift {
	struct fl_range replaced;
	struct fl_range by;
	uint32_t indent; /* taken off each of its lines */
};

struct lift_sweep {
	struct fl_reducer *reducer;
	FL_VEC(struct lift) lifts;
	size_t made; /* which one succeeded, or FL_NONE */
};

static void offer(struct lift_sweep *sweep, struct fl_range replaced, struct fl_range by, uint32_t indent)
{
	if (by.end > by.start && by.end - by.start < replaced.end - replaced.start)
		FL_PUSH(sweep->lifts, (struct lift){replaced, by, indent});
}

/* An object may be allowed only where an object was, though a list lies between them. */
static const struct fl_nest *enclosing_alike(const fl_shape *shape, fl_span text, const struct fl_nest *nest)
{
	for (size_t i = nest->parent; i != FL_NONE; i = shape->nests.items[i].parent)
		if (text.data[shape->nests.items[i].outer.start] == text.data[nest->outer.start])
			return &shape->nests.items[i];
	return NULL;
}

/* Deep nesting would otherwise be peeled off one level a run. */
static void offer_long_lifts(struct lift_sweep *sweep, const fl_shape *shape)
{
	FL_AUTO_FREE size_t *depths = fl_alloc(shape->nests.count + 1, sizeof *depths);
	size_t deepest = 0;
	for (size_t i = 0; i < shape->nests.count; i++) {
		size_t parent = shape->nests.items[i].parent;
		depths[i] = parent == FL_NONE ? 0 : depths[parent] + 1;
		deepest = depths[i] > depths[deepest] ? i : deepest;
	}
	FL_AUTO_FREE size_t *chain = fl_alloc(depths[deepest] + 1, sizeof *chain);
	for (size_t i = deepest; depths[deepest] && i != FL_NONE; i = shape->nests.items[i].parent)
		chain[depths[i]] = i;
	for (size_t levels = depths[deepest]; levels >= LONG_LIFT; levels /= 2)
		offer(sweep, shape->nests.items[chain[0]].outer, shape->nests.items[chain[levels]].outer, 0);
}

static void list_lifts(struct lift_sweep *sweep)
{
	FL_SCOPED(fl_shape) shape = {0};
	fl_span text = fl_buf_span(sweep->reducer->best);
	fl_shape_of(text, FL_GRAIN_STATEMENTS, &shape);
	sweep->lifts.count = 0;
	offer_long_lifts(sweep, &shape);
	FL_EACH (nest, shape.nests) {
		offer(sweep, nest->item, nest->inner, nest->indent);
		if (nest->indent)
			continue;
		const struct fl_nest *alike = enclosing_alike(&shape, text, nest);
		offer(sweep, (struct fl_range){0, (uint32_t)text.size}, nest->outer, 0);
		if (alike)
			offer(sweep, alike->outer, nest->outer, 0);
		if (nest->parent != FL_NONE)
			offer(sweep, shape.nests.items[nest->parent].outer, nest->outer, 0);
		offer(sweep, nest->outer, nest->inner, 0);
	}
}

static void add_dedented(fl_span text, uint32_t indent, fl_buf *out)
{
	for (size_t i = 0, owed = indent; i < text.size; i++) {
		if (owed && (text.data[i] == ' ' || text.data[i] == '\t')) {
			owed--;
			continue;
		}
		fl_buf_putc(out, text.data[i]);
		owed = text.data[i] == '\n' ? indent : 0;
	}
}

/* A sweep counts down, and the outermost lifts, which gain most, come first. */
static size_t lift_number(const struct lift_sweep *sweep, struct fl_cut cut)
{
	return sweep->lifts.count - cut.to;
}

static void build_lifted(void *user, struct fl_cut cut, fl_buf *out)
{
	const struct lift_sweep *sweep = user;
	const struct lift *lift = &sweep->lifts.items[lift_number(sweep, cut)];
	fl_span text = fl_buf_span(sweep->reducer->best);
	fl_buf_add(out, fl_span_head(text, lift->replaced.start));
	add_dedented(fl_span_from(fl_span_head(text, lift->by.end), lift->by.start), lift->indent, out);
	fl_buf_add(out, fl_span_from(text, lift->replaced.end));
}

static fl_error *commit_lift(void *user, struct fl_cut cut, fl_span candidate)
{
	struct lift_sweep *sweep = user;
	sweep->made = lift_number(sweep, cut);
	return fl_reducer_adopt(sweep->reducer, candidate);
}

fl_error *fl_lift_nodes(struct fl_reducer *reducer)
{
	struct lift_sweep sweep = {.reducer = reducer};
	struct fl_cutter cutter = {.build = build_lifted, .commit = commit_lift, .user = &sweep, .singly = true};
	fl_error *error = NULL;
	/* After a success it goes on from the same place: those before were just refused. */
	while (!error && sweep.made != FL_NONE) {
		list_lifts(&sweep);
		size_t left = sweep.lifts.count - FL_MIN(sweep.made, sweep.lifts.count);
		sweep.made = FL_NONE;
		error = fl_sweep_run(&reducer->trials, fl_sweep_start(left, 1), &cutter);
	}
	free(sweep.lifts.items);
	return error;
}
