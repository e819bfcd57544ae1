/* The verbs, and the options that all of them take. */
#include "options.h"

static const struct fl_verb *const verbs[] = {
	&fl_open_verb,   &fl_trace_verb,       &fl_logs_verb,     &fl_rank_verb,  &fl_bisect_verb,
	&fl_reduce_verb, &fl_checkpoints_verb, &fl_diagnose_verb, &fl_slice_verb, &fl_verify_verb,
	&fl_env_verb,    &fl_note_verb,        &fl_report_verb,   &fl_case_verb,
};

const struct fl_option common_options[] = {
	{"json", NULL, "print the answer as JSON", 0, 0},
	{"interactive", NULL, "open the answer in the workbench", 'i', 0},
	{"root", "DIR", "the project (default: the enclosing git work tree, else this folder)", 0, FL_OPTION_PATH},
	{"theme", "NAME", "dark, light, high-contrast, colour-blind, mono, or your own", 0, 0},
	{"help", NULL, "show this help", 'h', 0},
	{"version", NULL, "show the version", 0, 0},
	{0},
};

const struct fl_verb *fl_verb_at(size_t index)
{
	return index < FL_COUNT(verbs) ? verbs[index] : NULL;
}

const struct fl_verb *fl_verb_find(const char *name)
{
	const struct fl_verb *verb;
	for (size_t i = 0; (verb = fl_verb_at(i)) && !fl_str_equal(verb->name, name);)
		i++;
	return verb;
}

const struct fl_option *option_at(const struct fl_verb *verb, size_t index)
{
	for (const struct fl_option *option = verb->options; option && option->name; option++) {
		if (index-- == 0)
			return option;
	}
	return index < FL_COUNT(common_options) - 1 ? &common_options[index] : NULL;
}

const struct fl_option *option_named(const struct fl_verb *verb, fl_span name)
{
	const struct fl_option *option;
	for (size_t i = 0; (option = option_at(verb, i)) && !fl_span_is(name, option->name);)
		i++;
	return option;
}

void option_choices(const struct fl_option *option, fl_strings *out)
{
	fl_span rest = fl_span_of(option->value);
	if (!fl_pattern_match(FL_PATTERN("^[a-z0-9_-]+(\\|[a-z0-9_-]+)+$"), rest, NULL, 0))
		return;
	for (fl_span choice; fl_span_next(&rest, '|', &choice);)
		fl_strings_take(out, fl_span_dup(choice));
}
