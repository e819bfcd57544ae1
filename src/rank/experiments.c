/* Runs the mutation server (src/probes/python/faultline_probe/experiments) in a copy, and follows its results. */
#include "experiments.h"

#include "faultline/checkout.h"
#include "faultline/collect.h"

#define RESULTS_SIZE_LIMIT ((size_t)64 << 20)

/* One run of the server. */
struct session {
	fl_task *task;
	const struct fl_experiment_plan *plan;
	fl_experiments *experiments;
	json_t *document;
	char *results; /* the path of its records */
	size_t read;   /* bytes of them */
};

static void take_record(struct session *session, fl_span line)
{
	json_auto_t *record = json_loadb(line.data, line.size, 0, NULL);
	fl_experiments *experiments = session->experiments;
	const char *kind = fl_json_get_text(record, "kind");
	if (fl_str_equal(kind, "ready"))
		experiments->failing_tried = fl_stored_count(record, "failing");
	else if (fl_str_equal(kind, "spent"))
		experiments->out_of_budget = true;
	else if (fl_str_equal(kind, "line"))
		fl_experiments_add(experiments, record);
}

static void read_results(void *user, FL_UNUSED fl_span bytes, FL_UNUSED bool is_error)
{
	struct session *session = user;
	FL_SCOPED(fl_buf) text = {0};
	FL_AUTO(fl_error) *none_yet = fl_file_read(session->results, RESULTS_SIZE_LIMIT, &text);
	size_t before = session->experiments->lines.count;
	for (fl_span line; fl_span_cut(fl_span_from(fl_buf_span(&text), session->read), "\n", &line, NULL);) {
		session->read += line.size + 1;
		take_record(session, line);
	}
	size_t done = session->experiments->lines.count;
	fl_task_progress(session->task, "Experimenting on the top lines", done,
	                 json_array_size(json_object_get(session->document, "targets")));
	if (done > before && session->plan->watch)
		session->plan->watch(session->plan->user, session->experiments);
}

static fl_error *write_plan(struct session *session, const char *scratch, const char *const *roots, fl_strings *env)
{
	json_object_set_new(session->document, "roots", fl_json_texts(roots));
	json_object_set_new(session->document, "results", fl_json_text(session->results));
	FL_SCOPED(fl_buf) text = {0};
	fl_buf_add_json(&text, session->document, false);
	FL_AUTO_FREE char *path = fl_path_join(scratch, "plan.json");
	fl_strings_take(env, fl_format("FAULTLINE_EXPERIMENTS=%s", path));
	return fl_file_write(path, fl_buf_span(&text));
}

/* Both the probe and the copy set PYTHONPATH: the probe's folder, which is its first entry, goes before the copy's. */
static void add_redirections(fl_strings *env, const fl_strings *redirections)
{
	FL_AUTO_FREE char *probe_setting = NULL;
	FL_EACH (setting, *env)
		if (!probe_setting && fl_span_starts(fl_span_of(*setting), "PYTHONPATH="))
			probe_setting = fl_span_dup(fl_span_head(fl_span_of(*setting), strcspn(*setting, ":")));
	FL_EACH (setting, *redirections) {
		fl_span value = fl_span_of(*setting);
		bool merges = probe_setting && fl_span_eat(&value, "PYTHONPATH=");
		fl_strings_take(env, merges ? fl_format("%s:%s", probe_setting, value.data) : fl_strdup(*setting));
	}
}

static fl_error *run_server(struct session *session, fl_project *project, bool with_ignored_files, fl_outcome *outcome)
{
	const fl_test_run *run = session->plan->run;
	const char *root = fl_project_root(project);
	fl_task_progress(session->task, "Copying the project", 0, 0);
	FL_AUTO(fl_checkout) *copy = NULL;
	FL_TRY(fl_checkout_open(&copy, session->task, root, &(struct fl_checkout_options){.ignored = with_ignored_files}));
	FL_SCOPED(fl_redirected) redirected = {0};
	fl_checkout_redirect(copy, fl_strings_argv(&run->command), &redirected);
	FL_AUTO_FREE char *folder = fl_path_join(fl_checkout_root(copy), run->folder ? run->folder : "");
	FL_AUTO_FREE char *clean = fl_path_clean(folder);

	FL_SCOPED(fl_scratch) scratch = {0};
	FL_TRY(fl_scratch_make(&scratch));
	FL_SCOPED(fl_strings) env = {0};
	FL_TRY(fl_python_probe_prepare(project, scratch.path, "experiments", fl_strings_argv(&run->command), 0, &env));
	add_redirections(&env, &redirected.env);
	fl_strings_take(&env, fl_format("TMPDIR=%s", scratch.path));
	/* Sets and dictionaries of strings then come out the same in every session, and so do the results. */
	if (!getenv("PYTHONHASHSEED"))
		fl_strings_add(&env, "PYTHONHASHSEED=0");
	FL_AUTO_FREE char *results = fl_path_join(scratch.path, "results.jsonl");
	session->results = results;
	session->read = 0;
	FL_TRY(write_plan(session, scratch.path, FL_ARGV(fl_checkout_root(copy), root), &env));

	struct fl_command command = {
		.argv = fl_strings_argv(&redirected.argv),
		.folder = fl_path_below(fl_checkout_root(copy), clean) ? clean : redirected.folder,
		.env = fl_strings_argv(&env),
		.merge_errors = true,
		.on_output = read_results,
		.user = session,
	};
	fl_error *error = fl_run(session->task, &command, outcome);
	read_results(session, FL_SPAN(""), false);
	return error;
}

static const char *explain_silence(fl_arena *arena, const fl_outcome *outcome)
{
	fl_span output = fl_span_trim(fl_buf_span(&outcome->output));
	size_t last_break = fl_span_rfind(output, "\n");
	fl_span last_words = fl_span_head(fl_span_from(output, last_break == FL_NONE ? 0 : last_break + 1), 200);
	return fl_arena_format(
		arena, "No experiment was made: in a copy of the project, no failing test failed again on its own%s%.*s%s.",
		outcome->status ? " (" : "", outcome->status ? (int)last_words.size : 0, last_words.data,
		outcome->status ? ")" : "");
}

fl_error *fl_experiments_run(fl_experiments **out, fl_task *task, fl_project *project,
                             const struct fl_experiment_plan *plan)
{
	FL_AUTO(fl_experiments) *experiments = FL_NEW(fl_experiments);
	experiments->failing = plan->ranking->counted;
	json_auto_t *document = fl_experiments_plan(plan, project);
	if (!json_array_size(json_object_get(document, "targets"))) {
		experiments->obstacle =
			"No experiment was made: --deep needs suspects in Python functions, unedited since the run.";
		*out = FL_TAKE(experiments);
		return NULL;
	}
	struct session session = {.task = task, .plan = plan, .experiments = experiments, .document = document};
	FL_SCOPED(fl_outcome) outcome = {0};
	fl_error *error = run_server(&session, project, false, &outcome);
	/* What git ignores can be large, so it is copied only if the tests need it: a generated module, say. */
	if (!error && !experiments->failing_tried)
		error = run_server(&session, project, true, &outcome);
	if (!error && !experiments->failing_tried)
		experiments->obstacle = explain_silence(&experiments->arena, &outcome);
	if (!error || error->code == FL_ECANCELLED)
		*out = FL_TAKE(experiments);
	return error;
}
