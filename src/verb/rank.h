/* The parts of the `rank` verb. */
#pragma once

#include "faultline/rank.h"
#include "faultline/verb.h"

/*
 * Runs the tests or imports their coverage, if the call asks for either, and puts the run into the case with its
 * failures' traces and logs. After a cancel, what was seen is put too.
 */
FL_MUST_USE fl_error *rank_obtain_run(fl_call *call);
/* Whether the call names a command or coverage, and so brings a run of its own. */
bool rank_brings_run(const fl_call *call);
/* An error unless the run has a command that `option` may run. */
FL_MUST_USE fl_error *rank_check_command(const fl_call *call, const fl_evidence *test_run, const char *option);
/* Appends the clues of the case, with those of the failing tests' traces limited to `only_test` if it is given. */
void rank_gather_clues(const fl_call *call, const fl_test_run *run, const char *only_test, fl_clues *clues);
/* Takes `data` into the case, where NULL clears the kind. Without `save` it is only shown. */
void rank_put(const fl_call *call, enum fl_kind kind, void *data, bool save);
