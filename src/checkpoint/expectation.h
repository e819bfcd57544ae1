/*
 * The expectation file: a JSON object with a member for each stage. A recording is one that faultline wrote: its stages
 * name files in a folder beside it, and its "$recording" member has the format's version and what it pins.
 */
#pragma once

#include "pipeline.h"

#define RECORDING_MEMBER "$recording"
#define RECORDING_VERSION 1
#define EXPECTATION_LIMIT ((size_t)16 << 20)

/* All zeroes is one that expects nothing. */
typedef struct fl_expectation {
	json_t *document;
	fl_buf text;
	char *folder;
	char *name;   /* for messages */
	fl_ini typed; /* its values and relations, as a pipeline's settings would give them */
} fl_expectation;
void fl_expectation_free(fl_expectation *expectation);

FL_MUST_USE fl_error *fl_expectation_read(fl_expectation *out, fl_task *task, const char *path, const char *name);
size_t fl_expectation_line(const fl_expectation *expectation, const char *stage);
/* The file with a stage's intended contents, or NULL. */
char *fl_expectation_file(const fl_expectation *expectation, const char *stage);

/* One boundary of a good run. */
struct good_boundary {
	char *stage;
	char *path;
	char *summary;
	const char *suffix; /* for its format: ".csv" */
	json_t *noise;
};
typedef FL_VEC(struct good_boundary) good_run;
void good_run_free(good_run *run);

/* Refuses a path that holds something other than a recording. */
FL_MUST_USE fl_error *fl_recording_check_target(const char *path);
/* Writes the boundaries, then the manifest, then removes the old boundaries. `pins` becomes part of "$recording". */
FL_MUST_USE fl_error *fl_recording_write(const char *path, const good_run *run, json_t *pins);

/* pins.c. The hashes of the input and the pinned files, and the values of the pinned variables, as they are now. */
FL_MUST_USE fl_error *fl_pins_take(json_t **out, const fl_ini *pipeline, const char *folder);
/* Appends the pipeline's own `pin = NAME=value` settings. */
void fl_pins_add_env(const fl_ini *pipeline, fl_strings *env);
/* Refuses a run that differs in what the recording pins, and appends the variables that it supplies to `env`. */
FL_MUST_USE fl_error *fl_pins_check(const fl_expectation *expectation, fl_task *task, const fl_ini *pipeline,
                                    const char *folder, fl_strings *env);
