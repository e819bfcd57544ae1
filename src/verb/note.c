/* `faultline note`: writes into the case's notebook. */
#include "faultline/notebook.h"
#include "faultline/verb.h"

static fl_error *read_place(const fl_call *call, fl_arena *arena, struct fl_note *note)
{
	const char *place = fl_call_value(call, "at");
	fl_span file;
	if (!place)
		return NULL;
	if (!fl_span_to_place(fl_span_of(place), &file, &note->line))
		return fl_error_new(FL_EUSAGE, "--at takes FILE:LINE, not '%s'", place);
	const char *given = fl_arena_copy(arena, file.data, file.size);
	FL_AUTO_FREE char *absolute = fl_path_absolute(given);
	const char *local = fl_project_resolve(call->project, fl_path_is_file(absolute) ? absolute : given);
	note->file = local ? local : given;
	return NULL;
}

static fl_error *read_kind(const fl_call *call, struct fl_note *note)
{
	bool observed = fl_call_has(call, "observed"), cause = fl_call_has(call, "cause");
	if ((note->prediction != NULL) + observed + cause > 1)
		return fl_error_new(FL_EUSAGE, "give only one of --predict, --observed and --cause");
	if (!note->text && (note->prediction || observed || cause))
		return fl_error_new(FL_EUSAGE, "the text is missing; see 'faultline note --help'");
	if (note->verdict && !observed)
		return fl_error_new(FL_EUSAGE, "--verdict goes with --observed N");
	if (cause && !note->file)
		return fl_error_new(FL_EUSAGE, "a cause needs its place: add --at FILE:LINE");
	note->kind = cause              ? FL_NOTE_CAUSE
	             : observed         ? FL_NOTE_OBSERVATION
	             : note->prediction ? FL_NOTE_HYPOTHESIS
	             : note->text       ? FL_NOTE_REMARK
	                                : FL_NOTE_MARK;
	return fl_call_count(call, "observed", 1, SIZE_MAX, &note->hypothesis);
}

static fl_error *show(fl_call *call)
{
	bool found;
	if (fl_case_is_empty(call->c))
		FL_TRY(fl_case_reopen(call->c, call->task, NULL, FL_KIND_BIT(FL_NOTEBOOK), &found));
	FL_AUTO(fl_evidence) *notebook = fl_case_get(call->c, FL_NOTEBOOK);
	if (!notebook) {
		call->status = 1;
		fl_task_note(call->task, "there are no notes yet; see 'faultline note --help'");
		fl_call_answer(call, &(fl_notebook){0});
	}
	return NULL;
}

static fl_error *run(fl_call *call)
{
	FL_SCOPED(fl_arena) arena = {0};
	FL_SCOPED(fl_buf) text = {0};
	FL_EACH (word, call->operands)
		fl_buf_printf(&text, "%s%s", text.size ? " " : "", *word);
	struct fl_note note = {.text = text.size ? text.data : NULL,
	                       .prediction = fl_call_value(call, "predict"),
	                       .verdict = fl_call_value(call, "verdict")};
	FL_TRY(read_place(call, &arena, &note));
	FL_TRY(read_kind(call, &note));
	if (!note.text && !note.file)
		return show(call);

	fl_call_continue_case(call, 0);
	FL_AUTO(fl_evidence) *evidence = fl_case_get(call->c, FL_NOTEBOOK);
	const fl_notebook *notebook = fl_evidence_data(evidence);
	if (note.hypothesis > (notebook ? notebook->hypotheses : 0))
		return fl_error_new(FL_EUSAGE, "there is no hypothesis %zu; 'faultline note' lists them", note.hypothesis);
	return fl_error_wrap(fl_notebook_add(call->c, call->task, note), "the note was not saved");
}

static const struct fl_option options[] = {
	{"at", "FILE:LINE", "the line that it is about; with no TEXT, mark that line", 0, FL_OPTION_PATH},
	{"predict", "PREDICTION", "TEXT is a hypothesis, and this will be seen if it is true", 0, 0},
	{"observed", "N", "TEXT is what was seen when hypothesis N was tried", 0, 0},
	{"verdict", "supported|refuted|inconclusive", "what that observation means for the hypothesis", 0, 0},
	{"cause", NULL, "TEXT is the cause of the failure", 0, 0},
	{0},
};

const struct fl_verb fl_note_verb = {
	.name = "note",
	.summary = "write notes, hypotheses and the cause into the case",
	.usage = "[OPTION...] [TEXT...]",
	.examples = "faultline note 'saved addresses are not upper-cased' --predict 'CH passes where ch fails'\n"
				"faultline note --observed 1 --verdict supported 'CH passes'\n"
				"faultline note --cause --at shop/region.py:20 'only typed countries are upper-cased'\n"
				"faultline note",
	.options = options,
	.takes_operands = true,
	.shows = FL_NOTEBOOK,
	.run = run,
};
