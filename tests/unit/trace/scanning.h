/* Scanning a text with no project, and summing up what was found in a line that a test can compare. */
#pragma once

#include "faultline/trace.h"
#include "support.h"

static inline fl_traces *scan(fl_span text)
{
	FL_AUTO(fl_trace_scanner) *scanner = fl_trace_scanner_new(NULL, NULL, NULL);
	assert_ok(fl_trace_scan_text(scanner, NULL, text));
	return fl_trace_scanner_finish(scanner);
}

/* "[test] Outer: text < Root: text @ file:line (truncated)" for each trace, with "; " between them. */
static inline char *summarise(const fl_traces *traces)
{
	fl_buf out = {0};
	FL_EACH (trace, traces->all) {
		fl_buf_puts(&out, out.size ? "; " : "");
		if (trace->test)
			fl_buf_printf(&out, "[%s] ", trace->test);
		for (size_t i = 0; i < trace->link_count; i++) {
			fl_buf_puts(&out, !i ? "" : trace->links[i].depth ? " + " : " < ");
			fl_link_describe(&trace->links[i], &out);
		}
		if (trace->fault)
			fl_buf_printf(&out, " @ %s:%u", trace->fault->file, trace->fault->line);
		fl_buf_puts(&out, trace->truncated ? " (truncated)" : "");
	}
	return fl_buf_take(&out);
}

struct example {
	const char *text;
	const char *summary;
};

static inline void assert_examples(const struct example *examples, size_t count)
{
	size_t wrong = 0;
	for (size_t i = 0; i < count; i++) {
		FL_AUTO(fl_traces) *traces = scan(fl_span_of(examples[i].text));
		FL_AUTO_FREE char *summary = summarise(traces);
		if (strcmp(summary, examples[i].summary) != 0)
			print_error("%zu: got \"%s\", not \"%s\"\n", ++wrong, summary, examples[i].summary);
	}
	assert_int_equal(wrong, 0);
}
