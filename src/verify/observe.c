/* Running the test command in the checkout, and seeing which tests pass. */
#include "observe.h"

#include "faultline/collect.h"

const char WHOLE_COMMAND[] = "the command";

enum { CACHE_LIMIT = 16 << 20 };

/* A copied CMake folder still names the user's tree, and would build that, in the user's own folder. */
static fl_error *rehome_cmake(observer *runner, const char *user_root, const char *relative)
{
	const char *root = fl_checkout_root(runner->checkout);
	FL_AUTO_FREE char *path = fl_path_join(root, relative);
	FL_AUTO_FREE char *folder = fl_path_parent(path);
	FL_SCOPED(fl_buf) cache = {0};
	FL_TRY(fl_file_read(path, CACHE_LIMIT, &cache));
	FL_AUTO_FREE char *moved = fl_replace_folder(fl_buf_str(&cache), user_root, root);
	FL_TRY(fl_file_write(path, fl_span_of(moved)));
	return fl_run_checked(runner->task, &(struct fl_command){.argv = FL_ARGV("cmake", folder)}, NULL);
}

fl_error *observer_start(observer *runner, const char *user_root, const char *const *argv)
{
	fl_checkout_redirect(runner->checkout, argv, &runner->command);
	FL_AUTO(fl_project) *copy = NULL;
	FL_TRY(fl_project_open(&copy, fl_checkout_root(runner->checkout)));
	FL_EACH (file, *fl_project_files(copy)) {
		if (strcmp(fl_path_name(*file), "CMakeCache.txt") == 0 && !strstr(*file, "_deps/"))
			FL_TRY(rehome_cmake(runner, user_root, *file));
	}
	return NULL;
}

static fl_error *collect(observer *runner, fl_collection *collection)
{
	FL_AUTO(fl_project) *copy = NULL;
	FL_TRY(fl_project_open(&copy, fl_checkout_root(runner->checkout)));
	struct fl_collect_options options = {.argv = fl_strings_argv(&runner->command.argv),
	                                     .folder = runner->command.folder,
	                                     .env = fl_strings_argv(&runner->command.env),
	                                     .test_limit = runner->time_limit};
	return fl_collect(collection, runner->task, copy, &options);
}

static fl_error *run_plainly(observer *runner, fl_outcome *outcome)
{
	struct fl_command command = {.argv = fl_strings_argv(&runner->command.argv),
	                             .folder = runner->command.folder,
	                             .env = fl_strings_argv(&runner->command.env),
	                             .merge_errors = true,
	                             .time_limit = runner->time_limit};
	return fl_run(runner->task, &command, outcome);
}

static void add_verdicts(observation *out, const fl_spectrum *spectrum)
{
	FL_EACH (test, spectrum->tests) {
		if (test->verdict == FL_TEST_PASSED || test->verdict == FL_TEST_FAILED)
			fl_names_add(test->verdict == FL_TEST_PASSED ? &out->passed : &out->failed, fl_span_of(test->id));
	}
}

fl_error *observe(observer *runner, observation *out)
{
	FL_SCOPED(fl_collection) collection = {0};
	bool is_first = runner->runs++ == 0;
	FL_AUTO(fl_error) *problem = runner->by_status_only ? NULL : collect(runner, &collection);
	FL_TRY(fl_task_check(runner->task));
	/* Only the first run decides: later, seeing no test means that the change broke the build. */
	if (is_first && (problem || !collection.spectrum || !collection.spectrum->failed))
		runner->by_status_only = true;
	bool has_run = collection.outcome.seconds > 0;
	if (!has_run)
		FL_TRY(run_plainly(runner, &collection.outcome));

	out->status = collection.outcome.status;
	out->escaped = fl_checkout_escape(runner->checkout, fl_buf_span(&collection.outcome.output));
	if (runner->by_status_only)
		fl_names_add(out->status ? &out->failed : &out->passed, fl_span_of(WHOLE_COMMAND));
	else if (!problem)
		add_verdicts(out, collection.spectrum);
	return NULL;
}

void observer_free(observer *runner)
{
	fl_redirected_free(&runner->command);
}

void observation_free(observation *seen)
{
	fl_names_free(&seen->passed);
	fl_names_free(&seen->failed);
	free(seen->escaped);
}
