/* Running a call into a case, and printing its answer. */
#include <langinfo.h>

#include "faultline/verb.h"

fl_error *fl_call_run(fl_call *call, fl_case *c, fl_task *task, FILE *out)
{
	call->c = c;
	call->project = fl_case_project(c);
	call->task = task;
	call->out = out;
	call->status = 0;
	call->answered = false;
	fl_error *error = call->verb->run(call);
	bool is_an_investigation = call->verb->shows != FL_NOTEBOOK && call->words.count > 1;
	if (is_an_investigation && (!error || error->code == FL_ECANCELLED))
		fl_case_remember(c, task, fl_strings_argv(&call->words));
	return error;
}

fl_error *fl_call_also(const fl_call *call, const char *const *words, int *status)
{
	FL_AUTO(fl_call) *inner = NULL;
	FL_TRY(fl_call_parse(&inner, words));
	inner->c = call->c;
	inner->project = call->project;
	inner->task = call->task;
	FL_TRY(inner->verb->run(inner));
	if (status)
		*status = inner->status;
	return NULL;
}

void fl_call_continue_case(fl_call *call, unsigned kinds)
{
	bool found;
	if (fl_case_is_empty(call->c)) {
		FL_AUTO(fl_error) *error = fl_case_reopen(call->c, call->task, NULL, kinds | FL_KIND_BIT(FL_NOTEBOOK), &found);
		if (error && error->code != FL_ECANCELLED)
			fl_task_note(call->task, "starting a new case: %s", error->message);
	}
	fl_case_keep(call->c, call->task);
}

fl_error *fl_call_need_case(fl_call *call, const char *name)
{
	bool found = true;
	if (name || fl_case_is_empty(call->c))
		FL_TRY(fl_case_reopen(call->c, call->task, name, FL_ALL_KINDS, &found));
	return found ? NULL
	             : fl_error_new(FL_EUSAGE, "this project has no case yet; start one with 'faultline -- TEST-COMMAND'");
}

unsigned fl_safe_flags_for_locale(void)
{
	return FL_SAFE_LINES | (strcmp(nl_langinfo(CODESET), "UTF-8") == 0 ? 0 : FL_SAFE_ASCII);
}

bool fl_call_print(fl_call *call, fl_span text)
{
	if (!call->out)
		return true;
	FL_SCOPED(fl_buf) safe = {0};
	fl_buf_add_safe(&safe, text, fl_safe_flags_for_locale());
	fwrite(fl_buf_str(&safe), 1, safe.size, call->out);
	return !ferror(call->out);
}

void fl_call_print_json(fl_call *call, json_t *document)
{
	FL_SCOPED(fl_buf) text = {0};
	fl_buf_add_json(&text, document, true);
	json_decref(document);
	if (call->out)
		fprintf(call->out, "%s\n", text.data);
	call->answered = true;
}

void fl_call_answer(fl_call *call, const void *data)
{
	const struct fl_evidence_type *type = fl_evidence_type_of(call->verb->shows);
	call->answered = true;
	if (!call->out)
		return;
	if (call->json) {
		fl_call_print_json(call, type->json(data));
		return;
	}
	FL_SCOPED(fl_buf) text = {0};
	type->text(data, &text);
	fl_call_print(call, fl_buf_span(&text));
}
