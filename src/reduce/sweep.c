/* The sweep, and its driver. */
#include "sweep.h"

struct fl_sweep fl_sweep_start(size_t count, size_t step)
{
	return (struct fl_sweep){.end = count, .step = FL_MAX(step, 1), .blocked = FL_NONE};
}

bool fl_sweep_next(const struct fl_sweep *sweep, struct fl_cut *out)
{
	size_t size = sweep->blocked == FL_NONE ? FL_MIN(sweep->step, sweep->end) : (sweep->end - sweep->blocked) / 2;
	*out = (struct fl_cut){sweep->end - size, sweep->end};
	return sweep->end > 0;
}

void fl_sweep_accept(struct fl_sweep *sweep, bool still_fails)
{
	struct fl_cut cut;
	fl_sweep_next(sweep, &cut);
	if (still_fails) {
		sweep->run += cut.to - cut.from;
		sweep->step = 2 * (cut.to - cut.from);
		sweep->end = cut.from;
	} else {
		sweep->blocked = cut.from;
	}
	/* One part is left of a cut that was refused, so it is needed. The next gap is guessed to be like the last. */
	if (sweep->blocked != FL_NONE && sweep->end - sweep->blocked == 1)
		*sweep = fl_sweep_start(sweep->blocked, sweep->run);
}

void fl_trials_free(fl_trials *trials)
{
	fl_names_free(&trials->seen);
	free(trials->verdicts.items);
}

struct attempt {
	fl_buf candidate;
	fl_digest digest;
	bool fails;
};

typedef struct batch {
	fl_trials *trials;
	FL_VEC(struct attempt) attempts;
} batch;

static void batch_free(batch *self)
{
	FL_EACH (attempt, self->attempts)
		fl_buf_free(&attempt->candidate);
	free(self->attempts.items);
}

static const bool *known_verdict(const fl_trials *trials, const fl_digest *digest)
{
	size_t number = fl_names_find(&trials->seen, fl_span_of(digest->hex));
	return number == FL_NONE ? NULL : &trials->verdicts.items[number];
}

static struct attempt attempt_of(const struct fl_cutter *cutter, struct fl_cut cut)
{
	struct attempt attempt = {0};
	cutter->build(cutter->user, cut, &attempt.candidate);
	attempt.digest = fl_digest_of(fl_buf_span(&attempt.candidate));
	return attempt;
}

static bool is_planned(const batch *self, const fl_digest *digest)
{
	FL_EACH (attempt, self->attempts)
		if (fl_str_equal(attempt->digest.hex, digest->hex))
			return true;
	return false;
}

/* Adds the untested cuts that follow if every one before them is refused. */
static void look_ahead(batch *self, struct fl_sweep sweep, const struct fl_cutter *cutter)
{
	for (struct fl_cut cut; self->attempts.count < self->trials->jobs && fl_sweep_next(&sweep, &cut);) {
		struct attempt attempt = attempt_of(cutter, cut);
		const bool *known = known_verdict(self->trials, &attempt.digest);
		if (known || is_planned(self, &attempt.digest))
			fl_buf_free(&attempt.candidate);
		else
			FL_PUSH(self->attempts, attempt);
		if (known && *known)
			return;
		fl_sweep_accept(&sweep, false);
	}
}

static fl_error *run_attempt(void *user, size_t index, size_t worker)
{
	batch *self = user;
	struct attempt *attempt = &self->attempts.items[index];
	return self->trials->test(self->trials->user, fl_buf_span(&attempt->candidate), worker, &attempt->fails);
}

static fl_error *test_ahead(fl_trials *trials, struct fl_sweep sweep, const struct fl_cutter *cutter)
{
	FL_SCOPED(batch) planned = {.trials = trials};
	look_ahead(&planned, sweep, cutter);
	FL_TRY(fl_parallel(trials->task, trials->jobs, planned.attempts.count, run_attempt, &planned));
	FL_TRY(fl_task_check(trials->task));
	FL_EACH (attempt, planned.attempts) {
		fl_names_add(&trials->seen, fl_span_of(attempt->digest.hex));
		FL_PUSH(trials->verdicts, attempt->fails);
	}
	return NULL;
}

fl_error *fl_sweep_run(fl_trials *trials, struct fl_sweep sweep, const struct fl_cutter *cutter)
{
	for (struct fl_cut cut; fl_sweep_next(&sweep, &cut);) {
		FL_TRY(fl_task_check(trials->task));
		struct attempt attempt = attempt_of(cutter, cut);
		FL_SCOPED(fl_buf) candidate = attempt.candidate;
		if (!known_verdict(trials, &attempt.digest))
			FL_TRY(test_ahead(trials, sweep, cutter));
		bool fails = *known_verdict(trials, &attempt.digest);
		if (fails)
			FL_TRY(cutter->commit(cutter->user, cut, fl_buf_span(&candidate)));
		if (fails && cutter->singly)
			break;
		fl_sweep_accept(&sweep, fails);
	}
	return NULL;
}
