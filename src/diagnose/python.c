/* Observes a Python test suite: once for its lines, and again for the values in the code that failing tests reach. */
#include "observe.h"

/* The slice only breaks ties, so it may take this long, plus a multiple of the plain run. */
static const double SLICE_SECONDS = 20, SLICE_PATIENCE = 3;
/* With the probes in, a test gets this multiple of its time limit. */
static const double SLOWDOWN = 30;

fl_error *fl_python_features_prepare(const observer *o, const char *folder, json_t *lines, fl_strings *env)
{
	FL_TRY(fl_probe_settings_write(lines ? json_pack("{so}", "lines", lines) : json_object(), folder, env));
	double limit = o->options->failing ? 0 : o->options->time_limit * SLOWDOWN;
	return fl_python_probe_prepare(o->project, folder, "features", o->options->argv, limit, env);
}

typedef struct visitor {
	feature_reader reader;
	size_t process;
	bool with_verdicts;
} visitor;

static void visitor_free(visitor *v)
{
	feature_reader_free(&v->reader);
}

static void end_test(fl_observations *observations, const json_t *record)
{
	const char *test = fl_json_get_text(record, "test"), *verdict = fl_json_get_text(record, "verdict");
	if (!test || !verdict)
		return;
	size_t run = fl_observed_run(observations, test);
	enum fl_test_verdict *known = &observations->verdicts.items[run];
	if (*known != FL_TEST_FAILED)
		*known = fl_str_equal(verdict, "failed")   ? FL_TEST_FAILED
		         : fl_str_equal(verdict, "passed") ? FL_TEST_PASSED
		                                           : FL_TEST_SKIPPED;
}

static fl_error *visit(void *user, size_t process, const json_t *record)
{
	visitor *v = user;
	fl_observations *observations = v->reader.observations;
	const char *kind = fl_json_get_text(record, "kind"), *text = fl_json_get_text(record, "text");
	enum fl_feature_class unused;
	if (process != v->process)
		feature_reader_free(&v->reader);
	v->process = process;
	if (fl_str_equal(kind, "run") || fl_feature_class_find(kind, &unused)) {
		observations->collected = ALL_CLASSES;
		return fl_feature_record_add(&v->reader, record);
	}
	if (fl_str_equal(kind, "end") && v->with_verdicts)
		end_test(observations, record);
	else if (fl_str_equal(kind, "note") && text)
		fl_observations_note(observations, "%s", text);
	else if (fl_str_equal(kind, "sampled"))
		fl_observations_note(observations,
		                     "Where a line ran over 200 times in one run, its later values were sampled.");
	else if (fl_str_equal(kind, "partial"))
		observations->partial = true;
	return NULL;
}

fl_error *fl_python_features_read(const observer *o, const char *folder, bool with_verdicts)
{
	FL_SCOPED(visitor) v = {.reader = {o->observations, .run = FL_NONE}, .with_verdicts = with_verdicts};
	return fl_probe_records_read(o->task, folder, visit, &v);
}

fl_error *fl_slice_for_ties(const observer *o, fl_slice **out, struct fl_slice_options options, double seconds)
{
	FL_AUTO(fl_slice) *slice = NULL;
	options.time_limit = SLICE_SECONDS + SLICE_PATIENCE * seconds;
	options.memory = o->observations->memory;
	FL_AUTO(fl_error) *error = fl_slice_run(&slice, o->task, o->project, &options);
	if (error && error->code == FL_ECANCELLED)
		return FL_TAKE(error);
	if (slice && !slice->problem)
		*out = FL_TAKE(slice);
	return NULL;
}

static bool is_labelled(enum fl_test_verdict verdict)
{
	return verdict == FL_TEST_PASSED || verdict == FL_TEST_FAILED;
}

/* Leaves out, and names, the tests that did not end the same way both times. */
static void compare_verdicts(fl_observations *observations, const fl_spectrum *spectrum)
{
	const char *changed = NULL, *missing = NULL;
	size_t missing_count = 0;
	FL_EACH (test, spectrum->tests) {
		size_t run = fl_observed_run(observations, test->id);
		enum fl_test_verdict *again = &observations->verdicts.items[run];
		if (*again == FL_TEST_UNKNOWN && is_labelled(test->verdict)) {
			missing = missing_count++ ? missing : test->id;
		} else if (*again != test->verdict && (is_labelled(*again) || is_labelled(test->verdict))) {
			changed = observations->changed++ ? changed : test->id;
			*again = FL_TEST_SKIPPED;
		}
	}
	if (changed)
		fl_observations_note(observations,
		                     "Left out %zu test%s whose verdict changed when run again with the probes in, such as %s.",
		                     observations->changed, fl_plural(observations->changed), changed);
	if (missing)
		fl_observations_note(observations,
		                     "Left out %zu test%s that did not end under that name when run again, such as %s.",
		                     missing_count, fl_plural(missing_count), missing);
}

static const struct fl_test *quickest_failure(const fl_spectrum *spectrum)
{
	const struct fl_test *chosen = NULL;
	FL_EACH (test, spectrum->tests) {
		/* Among quick tests the first is taken, so that the choice does not vary from run to run. */
		if (test->verdict == FL_TEST_FAILED && (!chosen || test->seconds + 1 < chosen->seconds))
			chosen = test;
	}
	return chosen;
}

static fl_error *observe_values(const observer *o, const fl_spectrum *spectrum)
{
	FL_AUTO_FREE char *folder = NULL;
	FL_SCOPED(fl_strings) env = {0};
	FL_SCOPED(fl_outcome) outcome = {0};
	FL_TRY(fl_observer_folder(o, "values", &folder));
	FL_TRY(fl_python_features_prepare(o, folder, fl_failing_lines_json(spectrum), &env));
	fl_task_progress(o->task, "Running the tests for their values", 0, 0);
	struct fl_command command = {.argv = o->options->argv, .env = fl_strings_argv(&env), .merge_errors = true};
	FL_TRY(fl_run(o->task, &command, &outcome));
	FL_TRY(fl_python_features_read(o, folder, true));
	compare_verdicts(o->observations, spectrum);
	return NULL;
}

/* Without a second run, the features are the lines that each test ran. */
static void observe_lines(fl_observations *observations, const fl_spectrum *spectrum)
{
	FL_AUTO_FREE size_t *points = fl_alloc(spectrum->lines.count + 1, sizeof *points);
	for (size_t i = 0; i < spectrum->lines.count; i++) {
		const struct fl_spectrum_line *line = &spectrum->lines.items[i];
		struct question question = {FL_FEATURE_LINE, fl_names_at(&spectrum->files, line->file), line->line, "", ""};
		points[i] = fl_observed_point(observations, &question);
	}
	FL_EACH (test, spectrum->tests) {
		size_t run = fl_observed_run(observations, test->id);
		observations->verdicts.items[run] = test->verdict;
		FL_EACH (line, test->lines)
			fl_observed(observations, run, points[*line], SAW_TRUE);
	}
	observations->collected |= 1U << FL_FEATURE_LINE;
}

fl_error *fl_observe_python_suite(observer *o, fl_slice **slice)
{
	FL_SCOPED(fl_collection) collection = {0};
	struct fl_collect_options options = {.argv = o->options->argv, .test_limit = o->options->time_limit};
	FL_TRY(fl_collect(&collection, o->task, o->project, &options));
	const fl_spectrum *spectrum = collection.spectrum;
	bool is_python = fl_strings_has(&collection.runners, "pytest") || fl_strings_has(&collection.runners, "unittest");
	if (!is_python || !spectrum->failed || !spectrum->passed) {
		observe_lines(o->observations, spectrum);
		return NULL;
	}
	FL_TRY(observe_values(o, spectrum));
	struct fl_slice_options one = {
		.argv = o->options->argv, .test = quickest_failure(spectrum)->id, .reached = spectrum};
	FL_TRY(fl_slice_for_ties(o, slice, one, collection.outcome.seconds));
	if (!*slice)
		fl_observations_note(o->observations, "No slice of %s could be had, so simplicity alone broke ties.", one.test);
	return NULL;
}
