/* Words to a call, and reading its options. */
#include "options.h"

static fl_error *usage(const fl_call *call, const char *problem, const char *word)
{
	bool is_default = call->verb == &fl_open_verb;
	return fl_error_new(FL_EUSAGE, "%s '%s'; see 'faultline %s%s--help'", problem, word,
	                    is_default ? "" : call->verb->name, is_default ? "" : " ");
}

static const struct fl_option *option_lettered(const struct fl_verb *verb, char letter)
{
	const struct fl_option *option;
	for (size_t i = 0; (option = option_at(verb, i)) && option->letter != letter;)
		i++;
	return option;
}

static fl_error *give(fl_call *call, const struct fl_option *option, const char *value)
{
	FL_SCOPED(fl_strings) choices = {0};
	option_choices(option, &choices);
	if (value && choices.count && !fl_strings_has(&choices, value))
		return fl_error_new(FL_EUSAGE, "--%s takes %s, not '%s'", option->name, option->value, value);
	FL_PUSH(call->given, (struct fl_given_option){option, value});
	return NULL;
}

/* Parses the option at *at, and steps over its value if that is the next word. */
static fl_error *parse_option(fl_call *call, size_t *at)
{
	const char *word = call->words.items[*at];
	const struct fl_option *option;
	const char *value;
	if (word[1] == '-') {
		size_t size = strcspn(word + 2, "=");
		option = option_named(call->verb, (fl_span){word + 2, size});
		value = word[2 + size] ? word + 3 + size : NULL;
	} else {
		option = option_lettered(call->verb, word[1]);
		value = word[2] ? word + 2 : NULL;
	}
	if (!option)
		return usage(call, "there is no option", word);
	if (value && !option->value)
		return usage(call, "no value goes with the switch in", word);
	if (!value && option->value && !(option->flags & FL_OPTION_OPTIONAL)) {
		value = call->words.items[++*at];
		if (!value || strcmp(value, "--") == 0)
			return usage(call, "a value is missing after", word);
	}
	return give(call, option, value);
}

static fl_error *parse_arguments(fl_call *call)
{
	for (size_t at = 1; at < call->words.count; at++) {
		const char *word = call->words.items[at];
		if (strcmp(word, "--") == 0) {
			fl_strings *rest = call->verb->takes_command ? &call->command : &call->operands;
			fl_strings_extend(rest, fl_strings_argv(&call->words) + at + 1);
			if (call->verb->takes_command && !rest->count)
				return usage(call, "a command is missing after", word);
			break;
		}
		if (word[0] == '-' && word[1])
			FL_TRY(parse_option(call, &at));
		else
			fl_strings_add(&call->operands, word);
	}
	if (call->operands.count && !call->verb->takes_operands)
		return usage(call,
		             call->verb->takes_command ? "a command goes after '--', so it is unclear what to do with"
		                                       : "it is unclear what to do with",
		             call->operands.items[0]);
	return NULL;
}

/* The index of the verb, which common options may precede, or FL_NONE. */
static size_t find_verb(const char *const *words)
{
	size_t at = 0;
	while (words[at] && words[at][0] == '-' && words[at][1] && strcmp(words[at], "--") != 0) {
		const struct fl_option *option = option_named(&fl_open_verb, fl_span_of(words[at] + 2));
		at += option && option->value && words[at + 1] ? 2 : 1;
	}
	return fl_verb_find(words[at]) ? at : FL_NONE;
}

fl_error *fl_call_parse(fl_call **out, const char *const *words)
{
	FL_AUTO(fl_call) *call = FL_NEW(fl_call);
	size_t verb_at = find_verb(words);
	call->verb = verb_at == FL_NONE ? &fl_open_verb : fl_verb_find(words[verb_at]);
	fl_strings_add(&call->words, call->verb->name);
	for (size_t i = 0; words[i]; i++) {
		if (i != verb_at)
			fl_strings_add(&call->words, words[i]);
	}
	FL_TRY(parse_arguments(call));
	call->json = fl_call_has(call, "json");
	*out = FL_TAKE(call);
	return NULL;
}

void fl_call_free(fl_call *call)
{
	if (!call)
		return;
	fl_strings_free(&call->words);
	fl_strings_free(&call->operands);
	fl_strings_free(&call->command);
	free(call->given.items);
	free(call);
}

static const struct fl_given_option *last_given(const fl_call *call, const char *option)
{
	const struct fl_given_option *last = NULL;
	FL_EACH (given, call->given) {
		if (strcmp(given->option->name, option) == 0)
			last = given;
	}
	return last;
}

bool fl_call_has(const fl_call *call, const char *option)
{
	return last_given(call, option) != NULL;
}

const char *fl_call_value(const fl_call *call, const char *option)
{
	const struct fl_given_option *given = last_given(call, option);
	return given ? given->value : NULL;
}

void fl_call_values(const fl_call *call, const char *option, fl_strings *out)
{
	FL_EACH (given, call->given) {
		if (given->value && strcmp(given->option->name, option) == 0)
			fl_strings_add(out, given->value);
	}
}

fl_error *fl_call_count(const fl_call *call, const char *option, size_t min, size_t max, size_t *out)
{
	const char *value = fl_call_value(call, option);
	uint64_t number;
	if (!value)
		return NULL;
	if (fl_span_to_u64(fl_span_of(value), &number) && number >= min && number <= max) {
		*out = (size_t)number;
		return NULL;
	}
	if (max >= UINT32_MAX)
		return fl_error_new(FL_EUSAGE, "--%s takes a whole number, %zu or more, not '%s'", option, min, value);
	return fl_error_new(FL_EUSAGE, "--%s takes a whole number from %zu to %zu, not '%s'", option, min, max, value);
}

fl_error *fl_call_number(const fl_call *call, const char *option, double min, double max, double *out)
{
	const char *value = fl_call_value(call, option);
	double number;
	if (!value)
		return NULL;
	if (!fl_span_to_double(fl_span_of(value), &number) || number < min || number > max)
		return fl_error_new(FL_EUSAGE, "--%s takes a number from %g to %g, not '%s'", option, min, max, value);
	*out = number;
	return NULL;
}

fl_error *fl_call_seconds(const fl_call *call, const char *option, double *out)
{
	const char *value = fl_call_value(call, option);
	if (value && !fl_span_to_seconds(fl_span_of(value), out))
		return fl_error_new(FL_EUSAGE, "--%s takes a duration such as 500ms, 5s or 2m, not '%s'", option, value);
	return NULL;
}
