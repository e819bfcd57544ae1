/* Regular expressions through PCRE2. */
#include "faultline/base/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum { MATCH_LIMIT = 2000000, FIRST_STACK = 32 * 1024, LARGEST_STACK = 1024 * 1024 };

struct fl_pattern {
	pcre2_code *code;
};

/* What one thread needs for matching; it is made at first use and freed when the thread ends. */
struct workspace {
	pcre2_match_data *data;
	pcre2_match_context *context;
	pcre2_jit_stack *stack;
};

static pthread_key_t workspace_key;

static void free_workspace(void *pointer)
{
	struct workspace *workspace = pointer;
	pcre2_match_data_free(workspace->data);
	pcre2_match_context_free(workspace->context);
	pcre2_jit_stack_free(workspace->stack);
	free(workspace);
}

static void make_workspace_key(void)
{
	pthread_key_create(&workspace_key, free_workspace);
}

static const struct workspace *own_workspace(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	static _Thread_local struct workspace *workspace;
	if (workspace)
		return workspace;
	workspace = FL_NEW(struct workspace);
	workspace->data = pcre2_match_data_create(FL_PATTERN_GROUPS, NULL);
	workspace->context = pcre2_match_context_create(NULL);
	workspace->stack = pcre2_jit_stack_create(FIRST_STACK, LARGEST_STACK, NULL);
	pcre2_set_match_limit(workspace->context, MATCH_LIMIT);
	pcre2_jit_stack_assign(workspace->context, NULL, workspace->stack);
	pthread_once(&once, make_workspace_key);
	pthread_setspecific(workspace_key, workspace);
	return workspace;
}

static uint32_t compile_options(unsigned flags)
{
	uint32_t options = flags & FL_PATTERN_LITERAL ? PCRE2_LITERAL : flags & FL_PATTERN_LINES ? PCRE2_MULTILINE : 0;
	if (flags & FL_PATTERN_NOCASE)
		options |= PCRE2_CASELESS;
	if (flags & FL_PATTERN_UTF8)
		options |= PCRE2_UTF | PCRE2_MATCH_INVALID_UTF;
	return options;
}

fl_error *fl_pattern_new(fl_pattern **out, const char *expression, unsigned flags)
{
	int problem;
	PCRE2_SIZE offset;
	pcre2_code *code =
		pcre2_compile((PCRE2_SPTR)expression, PCRE2_ZERO_TERMINATED, compile_options(flags), &problem, &offset, NULL);
	if (!code) {
		PCRE2_UCHAR cause[256];
		pcre2_get_error_message(problem, cause, sizeof cause);
		return fl_error_new(FL_EUSAGE, "the regular expression '%s' is wrong at offset %zu: %s", expression, offset,
		                    (const char *)cause);
	}
	pcre2_jit_compile(code, PCRE2_JIT_COMPLETE); /* without JIT, matching is only slower */
	*out = FL_NEW(fl_pattern);
	(*out)->code = code;
	return NULL;
}

void fl_pattern_free(fl_pattern *pattern)
{
	if (pattern)
		pcre2_code_free(pattern->code);
	free(pattern);
}

bool fl_pattern_match(const fl_pattern *pattern, fl_span text, fl_span *groups, size_t group_count)
{
	const struct workspace *workspace = own_workspace();
	const char *subject = text.data ? text.data : "";
	int found = pcre2_match(pattern->code, (PCRE2_SPTR)subject, text.size, 0, 0, workspace->data, workspace->context);
	if (found < 0)
		return false;
	const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(workspace->data);
	size_t set = found ? (size_t)found : FL_PATTERN_GROUPS;
	for (size_t i = 0; i < group_count; i++) {
		bool took_part = i < set && offsets[2 * i] != PCRE2_UNSET && offsets[2 * i] <= offsets[2 * i + 1];
		groups[i] = took_part ? (fl_span){subject + offsets[2 * i], offsets[2 * i + 1] - offsets[2 * i]} : (fl_span){0};
	}
	return true;
}

size_t fl_pattern_group(const fl_pattern *pattern, const char *name)
{
	int number = pcre2_substring_number_from_name(pattern->code, (PCRE2_SPTR)name);
	return number > 0 ? (size_t)number : 0;
}

const fl_pattern *fl_pattern_constant(fl_pattern *_Atomic *slot, const char *expression)
{
	fl_pattern *known = *slot;
	if (known)
		return known;
	fl_pattern *compiled = NULL;
	FL_AUTO(fl_error) *error = fl_pattern_new(&compiled, expression, 0);
	if (!compiled) {
		fprintf(stderr, "faultline: internal error: %s\n", error->message);
		abort();
	}
	if (atomic_compare_exchange_strong(slot, &known, compiled))
		return compiled;
	fl_pattern_free(compiled);
	return known;
}
