/* How far the investigation has come. */
#include "faultline/notebook.h"
#include "faultline/rank.h"
#include "faultline/report.h"
#include "faultline/trace.h"
#include "faultline/verify.h"

/* A reader gives up after this many suspects, so agreement further down shows nothing. */
enum { SUSPECTS_READ = 10 };

/* These come only from a failure that was seen in a command of ours. */
static bool has_run_into_failure(fl_case *c)
{
	FL_AUTO(fl_evidence) *reduction = fl_case_get(c, FL_REDUCTION);
	FL_SCOPED(fl_clues) clues = {0};
	fl_case_clues(c, &clues);
	FL_EACH (clue, clues.all) {
		if (clue->technique == FL_BY_BISECTION || clue->technique == FL_BY_CHECKPOINT ||
		    clue->technique == FL_BY_DIAGNOSIS)
			return true;
	}
	return reduction != NULL;
}

static bool is_reproduced(fl_case *c, const fl_verification *verification)
{
	FL_AUTO(fl_evidence) *evidence = fl_case_get(c, FL_TEST_RUN);
	const fl_test_run *run = fl_evidence_data(evidence);
	return (run && run->command.count && run->spectrum->failed) ||
	       (verification && verification->results[FL_STEP_BEFORE] == FL_STEP_FAILED) || has_run_into_failure(c);
}

static bool reaches_root(fl_case *c)
{
	FL_AUTO(fl_evidence) *evidence = fl_case_get(c, FL_TRACES);
	const fl_traces *traces = fl_evidence_data(evidence);
	for (size_t i = 0; traces && i < traces->all.count; i++) {
		if (!traces->all.items[i].truncated && traces->all.items[i].fault)
			return true;
	}
	return false;
}

static bool techniques_agree(fl_case *c)
{
	FL_AUTO(fl_evidence) *evidence = fl_case_get(c, FL_RANKING);
	if (!evidence)
		return false;
	FL_SCOPED(fl_rank_view) view = fl_ranking_view(fl_evidence_data(evidence), FL_FUSED, FL_GROUP_LINE);
	for (size_t i = 0; i < view.rows.count && i < SUSPECTS_READ; i++) {
		if (view.rows.items[i].suspect->supported)
			return true;
	}
	return false;
}

fl_checklist fl_checklist_of(fl_case *shown)
{
	FL_AUTO(fl_case) *c = fl_case_record(shown);
	FL_AUTO(fl_evidence) *verified = fl_case_get(c, FL_VERIFICATION);
	FL_AUTO(fl_evidence) *notebook = fl_case_get(c, FL_NOTEBOOK);
	const fl_verification *verification = fl_evidence_data(verified);
	return (fl_checklist){{
		{"reproduced", "The failure is reproduced", "rank -- TEST-COMMAND", is_reproduced(c, verification)},
		{"root_cause", "The trace is read to its root", "trace FILE", reaches_root(c)},
		{"agreement", "Two techniques agree", "diagnose, slice, bisect or logs", techniques_agree(c)},
		{"cause", "File, line and cause are written down", "note --cause --at FILE:LINE TEXT",
	     fl_notebook_cause(fl_evidence_data(notebook)) != NULL},
		{"verified", "A test fails before the fix and passes after", "verify -- TEST-COMMAND",
	     verification && verification->status == FL_CAUSALLY_SUPPORTED},
	}};
}
