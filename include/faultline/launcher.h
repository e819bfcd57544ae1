/*
 * Where probes run: here, or through the user's scheduler (Slurm's srun, GNU parallel) over a shared folder. The
 * command's status and output come back in files, so nothing that the launcher prints or returns is taken for them.
 */
#pragma once

#include "faultline/run.h"

typedef struct fl_launcher fl_launcher;

/*
 * `line` is a command such as "srun -p short", to which "sh SCRIPT" is appended; NULL runs probes here. The launcher's
 * folder is made in `shared`, or for NULL under TMPDIR.
 */
FL_MUST_USE fl_error *fl_launcher_new(fl_launcher **out, const char *line, const char *shared);
/* Removes its folder. */
void fl_launcher_free(fl_launcher *launcher);
FL_DEFINE_AUTO(fl_launcher)

/* An absolute, private folder for whatever the probes need. */
const char *fl_launcher_folder(const fl_launcher *launcher);
/*
 * As fl_run, and as thread-safe. Through a launcher, time in the queue does not count against the limit, input comes
 * only from `input_path`, and `on_output` is not called. A launch that fails is tried twice more, and is then an error.
 */
FL_MUST_USE fl_error *fl_launcher_run(fl_launcher *launcher, fl_task *task, const struct fl_command *command,
                                      fl_outcome *outcome);
