/* Delta debugging over any list: sweeps, until one deletes nothing. A candidate is the bytes of a `keep` array. */
#include "faultline/reduce.h"

#include "sweep.h"

struct list {
	bool *keep;
	size_t count;
	FL_VEC(size_t) left; /* the parts that were kept when this sweep began */
	bool shrank;
	fl_parts_test *test;
	void *user;
};

static void build(void *user, struct fl_cut cut, fl_buf *out)
{
	const struct list *list = user;
	fl_buf_add(out, (fl_span){(const char *)list->keep, list->count * sizeof(bool)});
	for (size_t i = cut.from; i < cut.to; i++)
		((bool *)out->data)[list->left.items[i]] = false;
}

static fl_error *commit(void *user, FL_UNUSED struct fl_cut cut, fl_span candidate)
{
	struct list *list = user;
	memcpy(list->keep, candidate.data, candidate.size);
	list->shrank = true;
	return NULL;
}

static fl_error *test_parts(void *user, fl_span candidate, size_t worker, bool *fails)
{
	const struct list *list = user;
	return list->test(list->user, (const bool *)candidate.data, worker, fails);
}

fl_error *fl_minimise(fl_task *task, bool *keep, size_t count, size_t jobs, fl_parts_test *test, void *user)
{
	struct list list = {.keep = keep, .count = count, .shrank = true, .test = test, .user = user};
	FL_SCOPED(fl_trials) trials = {.task = task, .jobs = FL_MAX(jobs, 1), .test = test_parts, .user = &list};
	const struct fl_cutter cutter = {.build = build, .commit = commit, .user = &list};
	fl_error *error = NULL;
	for (bool first = true; list.shrank && !error; first = false) {
		list.shrank = false;
		list.left.count = 0;
		for (size_t i = 0; i < count; i++)
			if (keep[i])
				FL_PUSH(list.left, i);
		error = fl_sweep_run(&trials, fl_sweep_start(list.left.count, first ? list.left.count / 2 : 1), &cutter);
	}
	free(list.left.items);
	return error;
}
