/* The change under test, as both versions of each file that it touches, so that it can be switched on and off. */
#pragma once

#include "faultline/checkout.h"
#include "faultline/verify.h"

struct file_version {
	unsigned mode; /* git's; 0 if the file is absent */
	fl_buf contents;
};

typedef struct change {
	FL_VEC(struct changed_file {
		char *path; /* from the checkout's top */
		struct file_version off;
		struct file_version on;
	}) files;
	bool present; /* the user's files hold it already */
} change;

/* Works out the change in a copy of the working tree, and fills in `change` and `places` of the result. */
FL_MUST_USE fl_error *change_prepare(change *out, fl_verification *result, fl_task *task, fl_project *project,
                                     fl_checkout *checkout, const struct fl_verify_options *options);
FL_MUST_USE fl_error *change_switch(const change *files, fl_checkout *checkout, bool on);
void change_free(change *files);
