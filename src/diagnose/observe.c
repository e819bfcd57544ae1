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

static bool has_native_source(fl_project *project)
{
	FL_EACH (file, *fl_project_files(project)) {
		const char *suffix = strrchr(*file, '.');
		if (fl_str_equal(suffix, ".c") || fl_str_equal(suffix, ".cc") || fl_str_equal(suffix, ".cpp") ||
		    fl_str_equal(suffix, ".cxx"))
			return true;
	}
	return false;
}

/* `make test` may well run pytest, even in a project with some C. */
static fl_error *observe_make(observer *o, fl_slice **slice)
{
	FL_AUTO(fl_error) *native = fl_observe_native_suite(o);
	if (!native || native->code != FL_EINPUT)
		return FL_TAKE(native);
	FL_AUTO(fl_error) *python = fl_observe_python_suite(o, slice);
	return python && python->code != FL_ECANCELLED ? FL_TAKE(native) : FL_TAKE(python);
}

fl_error *fl_observe(fl_observations *observations, fl_slice **slice, fl_task *task, fl_project *project,
                     const struct fl_observe_options *options)
{
	FL_SCOPED(observer) o = {observations, task, project, options, {0}};
	const char *program = fl_path_name(options->argv[0]);
	FL_TRY(fl_scratch_make(&o.scratch));
	if (options->failing)
		return fl_observe_inputs(&o, slice);
	if (options->build || fl_str_equal(program, "ctest"))
		return fl_observe_native_suite(&o);
	if (fl_str_equal(program, "make") && has_native_source(project))
		return observe_make(&o, slice);
	return fl_observe_python_suite(&o, slice);
}
