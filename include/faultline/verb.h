/*
 * Verbs: each parses its options and runs an analysis into a case. The command line and the workbench both go through
 * fl_call_parse and fl_call_run, and a key that starts work runs a verb, so neither can do what the other cannot.
 */
#pragma once

#include <stdio.h>

#include "faultline/case.h"

enum fl_option_flags {
	FL_OPTION_OPTIONAL = 1, /* the value may be left out, and is only taken from --name=VALUE */
	FL_OPTION_PATH = 2,     /* the value completes as a file name */
};

struct fl_option {
	const char *name;  /* without dashes */
	const char *value; /* its placeholder in help, or the choices ("a|b|c", which are enforced); NULL for a switch */
	const char *help;
	char letter; /* the short form, or 0 */
	unsigned flags;
};

typedef struct fl_call fl_call;

struct fl_verb {
	const char *name;
	const char *summary;             /* one line */
	const char *usage;               /* what follows the verb; one form a line */
	const char *examples;            /* whole command lines, one a line */
	const struct fl_option *options; /* ended by a NULL name; --json, --root, -i, --theme and --help are common */
	bool takes_operands;
	bool takes_command; /* after "--"; otherwise what follows "--" are operands */
	enum fl_kind shows; /* the evidence that is its answer */
	/* Puts its evidence into the case and sets call->status. On a cancel it puts what it has before it returns. */
	fl_error *(*run)(fl_call *call);
};

extern const struct fl_verb fl_open_verb, fl_trace_verb, fl_logs_verb, fl_rank_verb, fl_bisect_verb, fl_reduce_verb,
	fl_checkpoints_verb, fl_diagnose_verb, fl_slice_verb, fl_verify_verb, fl_env_verb, fl_report_verb, fl_case_verb,
	fl_note_verb;
/* The verb at `index`, or NULL past the end. */
const struct fl_verb *fl_verb_at(size_t index);
const struct fl_verb *fl_verb_find(const char *name);
/* Appends a verb's --help; the program's for NULL. */
void fl_verb_help(const struct fl_verb *verb, fl_buf *out);
/* Appends the verbs, options or choices that could finish the last word. True if a file name could, too. */
bool fl_verb_complete(const char *const *words, fl_strings *out);

struct fl_call {
	/* From parsing. */
	const struct fl_verb *verb;
	fl_strings words; /* the verb's name and all its arguments */
	fl_strings operands;
	fl_strings command;
	FL_VEC(struct fl_given_option {
		const struct fl_option *option;
		const char *value;
	}) given;
	bool json;

	/* From the caller. */
	bool by_key; /* nobody typed it, so the case does not recall it */

	/* From fl_call_run. */
	fl_case *c;
	fl_project *project;
	fl_task *task;
	FILE *out; /* standard output; NULL in the workbench, and when another verb runs this one */

	/* From the verb. */
	int status;    /* the exit status when there is no error; it starts as 0 */
	bool answered; /* it wrote to `out` itself, so the `shows` evidence is not printed */
};

/* Parses a verb and its arguments. Words that do not start with a verb's name are arguments of `open`. */
FL_MUST_USE fl_error *fl_call_parse(fl_call **out, const char *const *words);
void fl_call_free(fl_call *call);
FL_DEFINE_AUTO(fl_call)
FL_MUST_USE fl_error *fl_call_run(fl_call *call, fl_case *c, fl_task *task, FILE *out);
/* False for what only reads or annotates the case, and for one step of a search: a verdict must not be given twice. */
bool fl_call_is_repeatable(const fl_call *call);
/* Runs another verb into the same case, printing nothing. *status, if given, gets its exit status. */
FL_MUST_USE fl_error *fl_call_also(const fl_call *call, const char *const *words, int *status);
/* Brings the suspects, if there are any, up to date with the clues. The case must be loaded whole. Failing is a note.
 */
void fl_call_rank_again(const fl_call *call);

bool fl_call_has(const fl_call *call, const char *option);
/* The option's last value; NULL if it was not given, or given without one. */
const char *fl_call_value(const fl_call *call, const char *option);
/* Appends all values of an option that repeats. */
void fl_call_values(const fl_call *call, const char *option, fl_strings *out);
/* These leave *out alone if the option has no value, and explain a value that is malformed or out of range. */
FL_MUST_USE fl_error *fl_call_count(const fl_call *call, const char *option, size_t min, size_t max, size_t *out);
FL_MUST_USE fl_error *fl_call_number(const fl_call *call, const char *option, double min, double max, double *out);
FL_MUST_USE fl_error *fl_call_seconds(const fl_call *call, const char *option, double *out);

/*
 * For a verb that runs a command or builds on earlier evidence. An empty case joins the project's last one, if any, and
 * loads the given kinds (FL_KIND_BIT). The case is saved from then on. A verb that starts a new investigation calls
 * fl_case_keep instead.
 */
void fl_call_continue_case(fl_call *call, unsigned kinds);
/* For a verb that only reads: loads the named case, or into an empty one the last. Having none is an error. */
FL_MUST_USE fl_error *fl_call_need_case(fl_call *call, const char *name);
/* Writes lines of text to call->out, if any, safe for a terminal and the locale. False once the reader has gone. */
bool fl_call_print(fl_call *call, fl_span text);
/* Takes a document, writes it to call->out, if any, and sets call->answered. */
void fl_call_print_json(fl_call *call, json_t *document);
/* Prints `data`, of the kind that the verb shows, as its answer: for one that does not go into the case. */
void fl_call_answer(fl_call *call, const void *data);
/* The flags for fl_buf_add_safe that suit the locale. */
unsigned fl_safe_flags_for_locale(void);
