/* The order of the passes over an input: structure until it yields no more, then bytes, until nothing changes. */
#include "passes.h"

struct pass {
	const char *name;
	fl_error *(*run)(struct fl_reducer *reducer);
};

static const struct pass passes[] = {
	{"rows", fl_cut_rows},   {"columns", fl_cut_columns}, {"blocks", fl_cut_blocks}, {"lifting", fl_lift_nodes},
	{"lines", fl_cut_lines}, {"tokens", fl_cut_tokens},   {"blanks", fl_cut_blanks},
};
static const struct pass last_pass = {"bytes", fl_cut_bytes};

fl_error *fl_reducer_adopt(struct fl_reducer *reducer, fl_span candidate)
{
	fl_buf_resize(reducer->best, 0);
	fl_buf_add(reducer->best, candidate);
	return reducer->test->shrank ? reducer->test->shrank(reducer->test->user, candidate, reducer->pass) : NULL;
}

static fl_error *run_pass(struct fl_reducer *reducer, const struct pass *pass)
{
	reducer->pass = pass->name;
	return pass->run(reducer);
}

static fl_error *run_passes(struct fl_reducer *reducer)
{
	for (size_t before = FL_NONE; reducer->best->size != before;) {
		before = reducer->best->size;
		for (size_t i = 0; i < FL_COUNT(passes); i++)
			FL_TRY(run_pass(reducer, &passes[i]));
		if (reducer->best->size == before)
			FL_TRY(run_pass(reducer, &last_pass));
	}
	return NULL;
}

fl_error *fl_reduce_input(fl_task *task, fl_buf *input, size_t jobs, const struct fl_input_test *test)
{
	if (input->size > FL_REDUCE_SIZE_LIMIT)
		return fl_error_new(FL_ELIMIT, "the input is over %zu MB; cut it in half first", FL_REDUCE_SIZE_LIMIT >> 20);
	struct fl_reducer reducer = {
		.best = input,
		.trials = {.task = task, .jobs = FL_MAX(jobs, 1), .test = test->fails, .user = test->user},
		.test = test,
	};
	fl_error *error = run_passes(&reducer);
	fl_trials_free(&reducer.trials);
	return error;
}
