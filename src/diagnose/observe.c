/* Chooses how to observe a command. */
#include "observe.h"

static void observer_free(observer *o)
{
	fl_scratch_free(&o->scratch);
}

fl_error *fl_observer_folder(const observer *o, const char *name, char **out)
{
	*out = fl_path_join(o->scratch.path, name);
	return fl_folder_make(*out);
}

fl_error *fl_observe(fl_observations *observations, fl_slice **slice, fl_task *task, fl_project *project,
                     const struct fl_observe_options *options)
{
	FL_SCOPED(observer) o = {observations, task, project, options, {0}};
	FL_TRY(fl_scratch_make(&o.scratch));
	return options->failing ? fl_observe_inputs(&o, slice) : fl_observe_suite(&o, slice);
}
