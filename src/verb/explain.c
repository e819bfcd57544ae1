/* What `diagnose` and `slice` share: their command and their memory bound. */
#include "explain.h"

#include "saved_command.h"

static bool ran_in_this_folder(const fl_project *project, const fl_test_run *run)
{
	FL_AUTO_FREE char *here = fl_path_absolute(".");
	FL_AUTO_FREE char *there = fl_path_join(fl_project_root(project), run->folder);
	return fl_str_equal(here, there);
}

fl_error *fl_explain_command(fl_call *call, fl_strings *command)
{
	fl_call_continue_case(call, FL_ALL_KINDS);
	fl_strings_extend(command, fl_strings_argv(&call->command));
	if (command->count)
		return NULL;
	FL_AUTO(fl_evidence) *evidence = fl_case_get(call->c, FL_TEST_RUN);
	const fl_test_run *run = fl_evidence_data(evidence);
	if (fl_test_run_is_ours(call->project, run) && ran_in_this_folder(call->project, run)) {
		fl_strings_extend(command, fl_strings_argv(&run->command));
		return NULL;
	}
	FL_AUTO_FREE char *last =
		fl_shell_join(run && run->command.count ? fl_strings_argv(&run->command) : FL_ARGV("pytest"));
	return fl_error_new(FL_EUSAGE, "%s needs a command to run, as in: faultline %s -- %s", call->verb->name,
	                    call->verb->name, last);
}

fl_error *fl_explain_memory(const fl_call *call, size_t *bytes)
{
	size_t megabytes = *bytes >> 20;
	FL_TRY(fl_call_count(call, "memory", 1, SIZE_MAX >> 22, &megabytes));
	*bytes = megabytes << 20;
	return NULL;
}
