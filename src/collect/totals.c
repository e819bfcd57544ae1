/* Checks our totals against those that the runner printed, since a probe that misses tests fails in silence. */
#include "session.h"

struct totals {
	size_t passed, failed;
	bool seen;
};

static size_t count(fl_span line, const fl_pattern *pattern)
{
	fl_span match[2];
	uint64_t total = 0;

	for (uint64_t number; fl_pattern_match(pattern, line, match, 2) && fl_span_to_u64(match[1], &number);) {
		total += number;
		line = fl_span_from(line, (size_t)(match[0].data + match[0].size - line.data));
	}
	return total;
}

static void read_summary(struct totals *totals, fl_span line)
{
	size_t passed = 0, failed = 0;

	if (fl_pattern_match(FL_PATTERN("^(?:=* ?\\d+ (?:failed|passed|error).* in [\\d.]+s|Tests: +\\d|\\s+Tests  \\d"
	                                "|test result: |  \\d+ (?:passing \\(|failing$))"),
	                     line, NULL, 0)) { /* pytest, jest, vitest, cargo, mocha */
		passed = count(line, FL_PATTERN("(\\d+) pass(?:ed|ing)"));
		failed = count(line, FL_PATTERN("(\\d+) (?:fail(?:ed|ing)|errors?)"));
	} else if (fl_pattern_match(FL_PATTERN("^(?:#|\xe2\x84\xb9) (?:pass|fail|cancelled) \\d+$"), line, NULL, 0)) {
		passed = count(line, FL_PATTERN("pass (\\d+)"));
		failed = count(line, FL_PATTERN("(?:fail|cancelled) (\\d+)"));
	} else if (fl_pattern_match(FL_PATTERN("Tests run: \\d+, Fail.*(?:Skipped|Flakes): \\d+$"), line, NULL, 0)) {
		failed = count(line, FL_PATTERN("(?:Failures|Errors): (\\d+)"));
		passed = count(line, FL_PATTERN("run: (\\d+)")) - failed - count(line, FL_PATTERN("Skipped: (\\d+)"));
	} else {
		return;
	}
	*totals = (struct totals){totals->passed + passed, totals->failed + failed, true};
}

static void add_without_colours(fl_buf *out, fl_span text)
{
	for (fl_span before, after; fl_span_cut(text, "\033[", &before, &after);) {
		fl_buf_add(out, before);
		text = fl_span_from(after, fl_span_find(after, "m") + 1);
	}
	fl_buf_add(out, text);
}

void fl_totals_compare(fl_spectrum *spectrum, const fl_outcome *outcome)
{
	FL_SCOPED(fl_buf) plain = {0};
	struct totals printed = {0};

	add_without_colours(&plain, fl_buf_span(&outcome->output));
	for (fl_span rest = fl_buf_span(&plain), line; fl_span_next_line(&rest, &line);)
		read_summary(&printed, line);
	if (printed.seen && !outcome->clipped && (printed.passed != spectrum->passed || printed.failed != spectrum->failed))
		fl_strings_take(
			&spectrum->notes,
			fl_format("The runner counts %zu passed and %zu failed, and faultline %zu and %zu. Here each "
		              "test counts once, however often it ran or failed; so does a file that cannot be loaded.",
		              printed.passed, printed.failed, spectrum->passed, spectrum->failed));
	if (fl_pattern_match(FL_PATTERN("(?m)^FAIL\\t.* \\[(build|setup) failed\\]$"), fl_buf_span(&plain), NULL, 0))
		fl_strings_add(&spectrum->notes, "A Go package did not build, so its tests did not run.");
}
