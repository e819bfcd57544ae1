/* The ways of running a command for its features. */
#pragma once

#include "faultline/collect.h"
#include "observations.h"

typedef struct observer {
	fl_observations *observations;
	fl_task *task;
	fl_project *project;
	const struct fl_observe_options *options;
	fl_scratch scratch;
} observer;

/* Each may set *slice. */
FL_MUST_USE fl_error *fl_observe_python_suite(observer *o, fl_slice **slice);
FL_MUST_USE fl_error *fl_observe_inputs(observer *o, fl_slice **slice);
FL_MUST_USE fl_error *fl_observe_native_suite(observer *o);

/* Makes an empty folder in the scratch. The caller frees *out. */
FL_MUST_USE fl_error *fl_observer_folder(const observer *o, const char *name, char **out);

/* The feature probe in `folder`, watching `lines` (which it takes; NULL for all); and reading what it wrote there. */
FL_MUST_USE fl_error *fl_python_features_prepare(const observer *o, const char *folder, json_t *lines, fl_strings *env);
FL_MUST_USE fl_error *fl_python_features_read(const observer *o, const char *folder, bool with_verdicts);
/* A slice to break ties, if one comes soon enough. `seconds` is what a plain run took. Only a cancel is an error. */
FL_MUST_USE fl_error *fl_slice_for_ties(const observer *o, fl_slice **out, struct fl_slice_options options,
                                        double seconds);

/* A copy of the project, built with coverage hooks. */
typedef struct native_build {
	char *root;     /* the copy */
	char *folder;   /* in it, where commands run */
	char *logs;     /* where the hooks' logs go */
	fl_strings env; /* for compiling more */
} native_build;
void native_build_free(native_build *build);
/* Makes the copy, and runs the shell line `line` in it unless that is NULL. */
FL_MUST_USE fl_error *fl_native_build(native_build *out, const observer *o, const char *line);
/* Appends a command, with the paths in it that lie in the project turned to the copy. */
void fl_native_command(const native_build *build, const observer *o, const char *const *argv, fl_strings *out);
/* Adds the logs. With `by_status`, each is a new run judged by its exit status; else it is named by its run's number.
 */
FL_MUST_USE fl_error *fl_native_logs_read(const observer *o, const native_build *build, bool by_status);
