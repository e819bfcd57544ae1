/* Sets up the Python probes, and reads what they wrote. */
#include "observe.h"

/* The slice only breaks ties, so it may take this long, plus a multiple of the plain run. */
static const double SLICE_SECONDS = 20, SLICE_PATIENCE = 3;
/* With the probes in, a test gets this multiple of its time limit. */
static const double SLOWDOWN = 30;

fl_error *fl_python_features_prepare(const observer *o, const char *folder, json_t *lines, fl_strings *env)
{
	FL_TRY(fl_probe_settings_write(lines ? json_pack("{sO}", "lines", lines) : json_object(), folder, env));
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
