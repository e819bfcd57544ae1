/* The three steps of an intervention, and what may be concluded from them. */
#include "change.h"
#include "observe.h"

typedef struct experiment {
	const struct fl_verify_options *options;
	fl_verification *result;
	observer runner;
	change change;
	observation first;  /* the very first run, which defines the failure and what must not break */
	fl_strings failure; /* test ids */
	fl_strings missing; /* of the failure's tests, those that did not run with the change */
	bool command_fails; /* with the change, though no test does */
} experiment;

static void experiment_free(experiment *work)
{
	observer_free(&work->runner);
	change_free(&work->change);
	observation_free(&work->first);
	fl_strings_free(&work->failure);
	fl_strings_free(&work->missing);
}

static bool has(const fl_names *ids, const char *id)
{
	return fl_names_find(ids, fl_span_of(id)) != FL_NONE;
}

static void add_once(fl_strings *ids, const char *id)
{
	if (!fl_strings_has(ids, id))
		fl_strings_add(ids, id);
}

static void define_failure(experiment *work)
{
	if (!work->runner.by_status_only)
		fl_strings_extend(&work->failure, work->options->tests);
	for (size_t i = 0, named = work->failure.count; !named && i < work->first.failed.count; i++)
		fl_strings_add(&work->failure, fl_names_at(&work->first.failed, i));
}

static void compare_with_first(experiment *work, const observation *seen)
{
	fl_verification *result = work->result;
	FL_EACH (id, work->failure)
		add_once(has(&seen->passed, *id)   ? &result->fixed
		         : has(&seen->failed, *id) ? &result->still_failing
		                                   : &work->missing,
		         *id);
	FL_EACH (id, work->first.passed) {
		if (!has(&seen->passed, id->data))
			add_once(&result->broken, id->data);
	}
	FL_EACH (id, seen->failed) {
		if (!has(&work->first.failed, id->data))
			add_once(&result->broken, id->data);
	}
	work->command_fails |= seen->status != 0 && !seen->failed.count;
}

/* Without the change the failure is there only if all its tests fail; with it, it is gone only if all of them pass. */
static bool shows_failure(const experiment *work, const observation *seen, bool with_change)
{
	FL_EACH (id, work->failure) {
		if (!has(with_change ? &seen->passed : &seen->failed, *id))
			return with_change;
	}
	return work->failure.count && !with_change;
}

static fl_error *run_step(experiment *work, enum fl_verify_step step)
{
	static const char *const doing[] = {"Running the tests without the change", "Running the tests with the change",
	                                    "Running the tests without the change again"};
	bool with_change = step == FL_STEP_WITH_CHANGE;
	FL_TRY(change_switch(&work->change, work->runner.checkout, with_change));
	size_t failures = 0, trials = work->options->trials;
	for (size_t trial = 0; trial < trials; trial++) {
		fl_task_progress(work->runner.task, doing[step], step * trials + trial, FL_STEP_COUNT * trials);
		FL_SCOPED(observation) later = {0};
		observation *seen = work->runner.runs ? &later : &work->first;
		FL_TRY(observe(&work->runner, seen));
		if (seen == &work->first)
			define_failure(work);
		if (with_change)
			compare_with_first(work, seen);
		failures += shows_failure(work, seen, with_change);
	}
	work->result->results[step] = failures == 0        ? FL_STEP_PASSED
	                              : failures == trials ? FL_STEP_FAILED
	                                                   : FL_STEP_UNSTEADY;
	return NULL;
}

static bool conclude(fl_verification *result, enum fl_verify_status status, const char *reason)
{
	result->status = status;
	result->reason = fl_strdup(reason);
	return true;
}

static bool concluded_with_change(const experiment *work)
{
	fl_verification *result = work->result;
	if (work->missing.count && !result->broken.count)
		return conclude(result, FL_INCONCLUSIVE, "with the change, a failing test did not run at all");
	if (!result->fixed.count)
		return conclude(result, FL_REFUTED,
		                work->missing.count ? "with the change, the tests do not run"
		                                    : "the failure stays with the change");
	if (result->broken.count)
		return conclude(result, FL_REFUTED, "the change breaks other tests");
	if (result->still_failing.count)
		return conclude(result, FL_INCONCLUSIVE,
		                "the change mends only some tests; if the rest are another fault, name these with --test");
	return work->command_fails &&
	       conclude(result, FL_INCONCLUSIVE, "with the change no test fails, but the command does");
}

static bool concluded(const experiment *work, enum fl_verify_step step)
{
	fl_verification *result = work->result;
	enum fl_step_result seen = result->results[step];
	if (work->first.escaped) {
		FL_AUTO_FREE char *reason = fl_format("the command used %s, not the copy that is changed", work->first.escaped);
		return conclude(result, FL_INCONCLUSIVE, reason);
	}
	if (seen == FL_STEP_UNSTEADY)
		return conclude(result, FL_INCONCLUSIVE, "the failure comes and goes by itself");
	if (step == FL_STEP_WITH_CHANGE)
		return concluded_with_change(work);
	if (seen == FL_STEP_PASSED)
		return conclude(result, FL_INCONCLUSIVE,
		                step == FL_STEP_BEFORE ? "the failure does not reproduce"
		                                       : "the failure does not return without the change");
	return step == FL_STEP_REVERTED &&
	       conclude(result, FL_CAUSALLY_SUPPORTED,
	                "the failure goes with the change, nothing else breaks, and it returns without");
}

fl_error *fl_verify(fl_verification **out, fl_task *task, fl_project *project, const struct fl_verify_options *options)
{
	FL_AUTO(fl_checkout) *checkout = NULL;
	fl_task_progress(task, "Copying the working tree", 0, 0);
	FL_TRY(fl_checkout_open(&checkout, task, fl_project_root(project), &(struct fl_checkout_options){.ignored = true}));
	FL_AUTO(fl_verification) *result = FL_NEW(fl_verification);
	fl_strings_extend(&result->command, options->command);
	FL_SCOPED(experiment) work = {.options = options, .result = result};
	work.runner = (observer){.task = task, .checkout = checkout, .time_limit = options->time_limit};
	FL_TRY(change_prepare(&work.change, result, task, project, checkout, options));
	FL_TRY(observer_start(&work.runner, fl_project_root(project), options->command));

	FL_AUTO(fl_error) *error = NULL;
	for (enum fl_verify_step step = 0;
	     step < FL_STEP_COUNT && !(error = run_step(&work, step)) && !concluded(&work, step);)
		step++;
	if (error && error->code != FL_ECANCELLED)
		return FL_TAKE(error);
	if (error)
		conclude(result, FL_INCONCLUSIVE, "it was cancelled");
	if (work.runner.by_status_only) {
		fl_strings_free(&result->fixed);
		fl_strings_free(&result->still_failing);
		fl_task_note(task, "no single failing test was seen, so only the command's exit status was judged");
	}
	*out = FL_TAKE(result);
	return FL_TAKE(error);
}

void fl_verification_free(fl_verification *verification)
{
	if (!verification)
		return;
	FL_EACH (place, verification->places)
		free(place->file);
	free(verification->places.items);
	free(verification->change);
	free(verification->reason);
	fl_strings_free(&verification->command);
	fl_strings_free(&verification->fixed);
	fl_strings_free(&verification->still_failing);
	fl_strings_free(&verification->broken);
	free(verification);
}

const char *fl_verify_step_name(enum fl_verify_step step)
{
	static const char *const names[FL_STEP_COUNT] = {"before", "with_change", "reverted"};
	return names[step];
}

const char *fl_step_result_name(enum fl_step_result result)
{
	static const char *const names[FL_STEP_RESULT_COUNT] = {NULL, "passed", "failed", "unsteady"};
	return names[result];
}

const char *fl_verify_status_name(enum fl_verify_status status)
{
	static const char *const names[FL_VERIFY_STATUS_COUNT] = {"inconclusive", "refuted", "causally supported"};
	return names[status];
}
