/*
 * When a verb may run a command that it found in the case. A saved case may have come with the checkout, from a
 * stranger: its command runs only if it was given here, or if the user has seen it and adds --saved-command.
 */
#pragma once

#include "faultline/rank.h"
#include "faultline/verb.h"

#define FL_SAVED_COMMAND_OPTION                                                               \
	{                                                                                         \
		.name = "saved-command", .help = "run the command of a case that was saved elsewhere" \
	}

/* Proof, to save beside a command, that it was given in this project. `launcher` may be NULL. */
fl_digest fl_command_seal(const fl_project *project, const fl_strings *command, const char *folder,
                          const char *launcher);
/* Whether the run has a command that was given here. `run` may be NULL. */
bool fl_test_run_is_ours(const fl_project *project, const fl_test_run *run);
/* For commands that were not given here: an error that shows them, unless the call has --saved-command. */
FL_MUST_USE fl_error *fl_call_allow_saved(const fl_call *call, const char *commands);
