/* The ways of cutting an input. Each makes the best text so far as small as it can, and never larger. */
#pragma once

#include "faultline/reduce.h"
#include "shape.h"
#include "sweep.h"

struct fl_reducer {
	fl_buf *best;
	fl_trials trials;
	const struct fl_input_test *test;
	const char *pass;
};

/* Makes a candidate that still fails the best text. */
FL_MUST_USE fl_error *fl_reducer_adopt(struct fl_reducer *reducer, fl_span candidate);
/* Deletes what it can of some items of the best text, which are in order. Text before the first is left in place. */
FL_MUST_USE fl_error *fl_cut_items(struct fl_reducer *reducer, struct fl_item *items, size_t count);

FL_MUST_USE fl_error *fl_cut_rows(struct fl_reducer *reducer);
FL_MUST_USE fl_error *fl_cut_columns(struct fl_reducer *reducer);
FL_MUST_USE fl_error *fl_cut_blocks(struct fl_reducer *reducer);
FL_MUST_USE fl_error *fl_lift_nodes(struct fl_reducer *reducer);
FL_MUST_USE fl_error *fl_cut_lines(struct fl_reducer *reducer);
FL_MUST_USE fl_error *fl_cut_tokens(struct fl_reducer *reducer);
FL_MUST_USE fl_error *fl_cut_blanks(struct fl_reducer *reducer);
FL_MUST_USE fl_error *fl_cut_bytes(struct fl_reducer *reducer);
