/* Saying what an imported spectrum lacks, or where it no longer fits the checkout. */
#include "import.h"

enum { NAMES_SHOWN = 3 };

typedef struct examples {
	size_t count;
	fl_buf names;
} examples;

static void examples_free(examples *found)
{
	fl_buf_free(&found->names);
}

static void add_example(examples *found, const char *name)
{
	if (found->count++ <= NAMES_SHOWN)
		fl_buf_printf(&found->names, "%s%s", found->count > 1 ? ", " : "", found->count > NAMES_SHOWN ? "..." : name);
}

static void note_examples(importer *im, const examples *found, const char *noun, const char *problem)
{
	if (found->count)
		importer_note(im, "%zu %s%s %s: %s", found->count, noun, fl_plural(found->count), problem, found->names.data);
}

static void note_tests_without_lines(importer *im)
{
	FL_SCOPED(examples) failing = {0};
	FL_SCOPED(examples) passing = {0};
	FL_EACH (test, im->spectrum->tests) {
		if (!test->lines.count && (test->verdict == FL_TEST_FAILED || test->verdict == FL_TEST_PASSED))
			add_example(test->verdict == FL_TEST_FAILED ? &failing : &passing, test->id);
	}
	note_examples(im, &failing, "failing test", "had no coverage, and cannot point at a line");
	note_examples(im, &passing, "passing test", "had no coverage");
}

static size_t count_lines(fl_span text)
{
	size_t count = 0;
	for (fl_span line; fl_span_next_line(&text, &line);)
		count++;
	return count;
}

static void note_sources(importer *im)
{
	const fl_spectrum *spectrum = im->spectrum;
	FL_AUTO_FREE uint32_t *last_failing_line = fl_alloc(spectrum->files.count, sizeof *last_failing_line);
	FL_EACH (line, spectrum->lines) {
		if (line->ef)
			last_failing_line[line->file] = FL_MAX(last_failing_line[line->file], line->line);
	}
	FL_SCOPED(examples) missing = {0};
	FL_SCOPED(examples) shorter = {0};
	for (uint32_t file = 0; file < spectrum->files.count; file++) {
		const char *name = fl_names_at(&spectrum->files, file);
		FL_SCOPED(fl_buf) text = {0};
		if (!last_failing_line[file] || fl_project_is_library(im->project, name))
			continue;
		if (!importer_source(im, file, &text))
			add_example(&missing, name);
		else if (count_lines(fl_buf_span(&text)) < last_failing_line[file])
			add_example(&shorter, name);
	}
	note_examples(im, &missing, "source file", "could not be found in the project (--root names it)");
	note_examples(im, &shorter, "source file", "had more lines when the tests ran, so line numbers may be off");
}

static void note_lines(importer *im)
{
	enum { ENOUGH_TESTS = 10 };
	size_t only_at_import = 0, shared = 0;
	FL_EACH (line, im->spectrum->lines) {
		only_at_import += line->at_import && line->ef + line->ep == 0;
		shared += line->ef + line->ep > 1;
	}
	if (only_at_import)
		importer_note(im, "%zu line%s ran only outside any test, as at import, and cannot be ranked", only_at_import,
		              fl_plural(only_at_import));
	if (!shared && im->spectrum->passed + im->spectrum->failed >= ENOUGH_TESTS)
		importer_note(im, "no line was run by two tests, so each may be credited only to the first that ran it; "
		                  "with coverage.py, set COVERAGE_CORE=ctrace");
}

void note_gaps(importer *im)
{
	note_tests_without_lines(im);
	note_sources(im);
	note_lines(im);
}
