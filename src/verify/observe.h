/* Running the test command in the checkout, and seeing which tests pass. */
#pragma once

#include "faultline/checkout.h"
#include "faultline/project.h"

typedef struct observer {
	fl_task *task;
	fl_checkout *checkout;
	fl_redirected command;
	double time_limit;
	size_t runs;
	bool by_status_only; /* the tests cannot be told apart, so the command is the one test */
} observer;

typedef struct observation {
	fl_names passed, failed; /* test ids */
	int status;
	char *escaped; /* a file of the user's own tree that the command seems to have used, or NULL */
} observation;

/* The id of the command as a whole. */
extern const char WHOLE_COMMAND[];

/* Points the command, and the build folders that were copied, at the checkout. */
FL_MUST_USE fl_error *observer_start(observer *runner, const char *user_root, const char *const *argv);
FL_MUST_USE fl_error *observe(observer *runner, observation *out);
void observer_free(observer *runner);
void observation_free(observation *seen);
