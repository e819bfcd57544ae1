/* Running a call into a case, and printing its answer. */
#include <langinfo.h>

#include "faultline/rank.h"
#include "faultline/verb.h"

static bool is_step_of_search(const fl_call *call)
{
	static const char *const going_on[] = {"mark", "undo", "resume", "checkout", "reset", "isolate", "rows", "source"};
	if (call->verb != &fl_bisect_verb && call->verb != &fl_checkpoints_verb)
		return false;
	for (size_t i = 0; i < FL_COUNT(going_on); i++) {
		if (fl_call_has(call, going_on[i]))
			return true;
	}
	bool names_pipeline = call->operands.count || fl_call_has(call, "stages");
	return !names_pipeline && (fl_call_has(call, "step") || fl_call_has(call, "continue"));
}

bool fl_call_is_repeatable(const fl_call *call)
{
	if (call->verb == &fl_open_verb)
		return call->operands.count || call->command.count;
	return call->verb != &fl_case_verb && call->verb != &fl_note_verb && call->verb != &fl_report_verb &&
	       !is_step_of_search(call);
}

/* These verbs bring clues without ranking them. */
static bool may_move_suspects(const fl_call *call)
{
	enum fl_kind kind = call->verb->shows;
	return kind == FL_TRACES || kind == FL_TIMELINE || kind == FL_BISECTION || kind == FL_STAGES;
}

static fl_digest digest_of_clues(fl_case *c)
{
	FL_SCOPED(fl_clues) clues = {0};
	FL_SCOPED(fl_buf) text = {0};
	fl_case_clues(c, &clues);
	FL_EACH (clue, clues.all)
		fl_buf_printf(&text, "%d %s:%u %g\n", (int)clue->technique, clue->file, clue->line, clue->strength);
	return fl_digest_of(fl_buf_span(&text));
}

static void add_rank_flags(const struct fl_rank_options *options, fl_strings *words)
{
	fl_strings_extend(words, FL_ARGV("--formula", fl_formula_name(options->formula)));
	fl_strings_extend(words, FL_ARGV("--by", fl_grouping_name(options->grouping)));
	fl_strings_take(words, fl_format("--top=%zu", options->top));
	fl_strings_take(words, fl_format("--star=%.17g", options->star));
	for (enum fl_signal signal = 0; signal < FL_SIGNAL_COUNT; signal++) {
		if (options->without & 1U << signal)
			fl_strings_extend(words, FL_ARGV("--without", fl_signal_name(signal)));
	}
	if (options->only_test)
		fl_strings_take(words, fl_format("--test=%s", options->only_test));
}

void fl_call_rank_again(const fl_call *call)
{
	FL_AUTO(fl_evidence) *evidence = fl_case_get(call->c, FL_RANKING);
	const fl_ranking *ranking = fl_evidence_data(evidence);
	if (!ranking)
		return;
	FL_SCOPED(fl_strings) words = {0};
	fl_strings_add(&words, "rank");
	add_rank_flags(&ranking->options, &words);
	FL_AUTO(fl_error) *error = fl_call_also(call, fl_strings_argv(&words), NULL);
	if (error && error->code != FL_ECANCELLED)
		fl_task_note(call->task, "the suspects were not ranked again: %s", error->message);
}

static fl_error *run_verb(fl_call *call)
{
	/* On the command line a verb loads only the evidence it needs, which is too little to rank by. */
	if (call->out || !may_move_suspects(call))
		return call->verb->run(call);
	fl_digest before = digest_of_clues(call->c);
	FL_TRY(call->verb->run(call));
	if (!fl_str_equal(before.hex, digest_of_clues(call->c).hex))
		fl_call_rank_again(call);
	return NULL;
}

fl_error *fl_call_run(fl_call *call, fl_case *c, fl_task *task, FILE *out)
{
	call->c = c;
	call->project = fl_case_project(c);
	call->task = task;
	call->out = out;
	call->status = 0;
	call->answered = false;
	fl_error *error = run_verb(call);
	bool is_an_investigation = !call->by_key && call->words.count > 1 && fl_call_is_repeatable(call);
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
