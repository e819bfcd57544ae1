/* Files' names as a diff spells them. */
#include "faultline/checkout.h"

/* git quotes a name that is not plain ASCII, with C's escapes: "b/caf\303\251.py". This takes what is in the quotes. */
static char *unescaped(fl_span name)
{
	fl_buf plain = {0};
	for (fl_span found[3]; fl_pattern_match(FL_PATTERN("\\\\(?:([0-3][0-7]{2})|(.))"), name, found, 3);) {
		size_t before = (size_t)(found[0].data - name.data);
		const char *code = found[0].data + 1;
		fl_buf_add(&plain, fl_span_head(name, before));
		if (found[1].size)
			fl_buf_putc(&plain, (char)((code[0] - '0') << 6 | (code[1] - '0') << 3 | (code[2] - '0')));
		else
			fl_buf_putc(&plain, *code == 't' ? '\t' : *code);
		name = fl_span_from(name, before + found[0].size);
	}
	fl_buf_add(&plain, name);
	return fl_buf_take(&plain);
}

char *fl_diff_new_path(fl_span line)
{
	if (fl_span_eat(&line, "+++ \"b/"))
		return unescaped(fl_span_head(line, fl_span_rfind(line, "\"")));
	return fl_span_eat(&line, "+++ b/") ? fl_span_dup(fl_span_trim(line)) : NULL;
}
