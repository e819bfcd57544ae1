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
FL_MUST_USE fl_error *fl_observe_suite(const observer *o, fl_slice **slice);
FL_MUST_USE fl_error *fl_observe_inputs(const observer *o, fl_slice **slice);

/* Makes an empty folder in the scratch. The caller frees *out. */
FL_MUST_USE fl_error *fl_observer_folder(const observer *o, const char *name, char **out);

/* The feature probe in `folder`, watching `lines` (NULL for all); and reading what it wrote there. */
FL_MUST_USE fl_error *fl_python_features_prepare(const observer *o, const char *folder, json_t *lines, fl_strings *env);
FL_MUST_USE fl_error *fl_python_features_read(const observer *o, const char *folder, bool with_verdicts);
/* A slice to break ties, if one comes soon enough. `seconds` is what a plain run took. Only a cancel is an error. */
FL_MUST_USE fl_error *fl_slice_for_ties(const observer *o, fl_slice **out, struct fl_slice_options options,
                                        double seconds);

/* The coverage hooks, without a `visit`. */
struct fl_native_probe fl_hook_probe(void);
/* True if the command is a program that the project's make or CMake built. */
bool fl_is_own_program(const observer *o);
/* Builds a copy of the project with the hooks: by the options' `build` line, else by make or CMake. */
FL_MUST_USE fl_error *fl_native_build(fl_native_copy *out, const observer *o);

/* What the coverage hooks of one program or library wrote in one process. */
struct hook_log {
	const char *path;
	size_t run;
	const char *module; /* a lasting copy of the program or library, or NULL */
	const char *root;   /* where the project was compiled */
};
typedef struct hook_reader hook_reader;
FL_NONNULL_RESULT hook_reader *hook_reader_new(fl_observations *observations);
void hook_reader_free(hook_reader *r);
FL_DEFINE_AUTO(hook_reader)
FL_MUST_USE fl_error *hook_reader_add(hook_reader *r, fl_task *task, const struct hook_log *log);
/* Adds what only all the logs together show. */
void hook_reader_finish(const hook_reader *r);
