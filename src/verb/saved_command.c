/* When a verb may run a command that it found in the case. */
#include "saved_command.h"

#include <sys/stat.h>

/* A stranger cannot know this folder's place on the disk. */
fl_digest fl_command_seal(const fl_project *project, const fl_strings *command, const char *folder,
                          const char *launcher)
{
	struct stat root = {0};
	stat(fl_project_root(project), &root);
	FL_AUTO_FREE char *line = fl_shell_join(fl_strings_argv(command));
	FL_AUTO_FREE char *text = fl_format("%ju %s\n%s\n%s\n%s", (uintmax_t)root.st_ino, fl_project_root(project), line,
	                                    folder, launcher ? launcher : "");
	return fl_digest_of(fl_span_of(text));
}

bool fl_test_run_is_ours(const fl_project *project, const fl_test_run *run)
{
	return run && run->command.count && run->folder &&
	       fl_str_equal(run->seal, fl_command_seal(project, &run->command, run->folder, NULL).hex);
}

fl_error *fl_call_allow_saved(const fl_call *call, const char *commands)
{
	if (fl_call_has(call, "saved-command"))
		return NULL;
	return fl_error_new(FL_EUSAGE,
	                    "this would run a command from a case that was saved elsewhere; if you trust it, add "
	                    "--saved-command: %s",
	                    commands);
}
