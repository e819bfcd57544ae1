/* Filling in {stage}, {input} and {output}, in a shell line. */
#include "pipeline.h"

/* Inside the user's own quotes a value must not be quoted again, so those are closed around it. */
static void add_for_shell(fl_buf *out, const char *value, char open_quote)
{
	if (open_quote)
		fl_buf_putc(out, open_quote);
	fl_buf_add_quoted(out, value);
	if (open_quote)
		fl_buf_putc(out, open_quote);
}

static const char *take_placeholder(fl_span *rest, const char *const *pairs)
{
	for (; pairs[0]; pairs += 2) {
		fl_span after = *rest;
		if (fl_span_eat(&after, "{") && fl_span_eat(&after, pairs[0]) && fl_span_eat(&after, "}")) {
			*rest = after;
			return pairs[1];
		}
	}
	return NULL;
}

/* Where a shell is in a line. Quoting starts afresh inside "$(...)". */
typedef struct quoting {
	char open;    /* the quote, or NUL */
	fl_buf outer; /* the same outside each open parenthesis */
} quoting;

static void quoting_free(quoting *state)
{
	fl_buf_free(&state->outer);
}

/* Steps over the start of `rest`, and returns how many bytes that was. */
static size_t follow_shell(quoting *state, fl_span rest)
{
	char byte = rest.data[0];
	bool expands = state->open != '\'';
	if (expands && (byte == '\\' || fl_span_starts(rest, "${")))
		return 2;
	if ((expands && fl_span_starts(rest, "$(")) || (!state->open && byte == '(')) {
		fl_buf_putc(&state->outer, state->open);
		state->open = '\0';
		return byte == '$' ? 2 : 1;
	}
	if (!state->open && byte == ')' && state->outer.size) {
		state->open = state->outer.data[state->outer.size - 1];
		fl_buf_resize(&state->outer, state->outer.size - 1);
	} else if ((byte == '"' || byte == '\'') && (!state->open || state->open == byte)) {
		state->open = state->open ? '\0' : byte;
	}
	return 1;
}

char *fl_fill_in(const char *line, const char *const *pairs)
{
	fl_buf out = {0};
	FL_SCOPED(quoting) state = {0};
	for (fl_span rest = fl_span_of(line); rest.size;) {
		const char *value = take_placeholder(&rest, pairs);
		if (value) {
			add_for_shell(&out, value, state.open);
		} else {
			size_t size = follow_shell(&state, rest);
			fl_buf_add(&out, fl_span_head(rest, size));
			rest = fl_span_from(rest, size);
		}
	}
	return fl_buf_take(&out);
}
