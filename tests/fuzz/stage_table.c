/* Two boundaries, either side of the first form feed: every format's reader, and the comparison on what they give. */
#include "../../src/checkpoint/compare/compare.h"

static fl_scratch scratch;

static void remove_scratch(void)
{
	fl_scratch_free(&scratch);
}

static char *write_file(const char *name, fl_span contents)
{
	if (!scratch.path && (fl_scratch_make(&scratch) || atexit(remove_scratch)))
		abort();
	char *path = fl_path_join(scratch.path, name);
	FILE *file = fopen(path, "wb");
	if (!file || fwrite(contents.data, 1, contents.size, file) != contents.size || fclose(file))
		abort();
	return path;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fl_span first = {(const char *)data, size}, second = first;
	fl_span_cut(first, "\f", &first, &second);
	FL_AUTO_FREE char *a = write_file("a", first);
	FL_AUTO_FREE char *b = write_file("b", second);
	struct named_file intended = {a, "a"}, observed = {b, "b"};
	compare_rules rules = {.ordered = size % 3 == 0, .has_tolerance = size % 5 == 0, .absolute = 0.5};

	FL_SCOPED(fl_finding) finding = {0};
	FL_AUTO(fl_error) *error = fl_compare(&finding, NULL, &rules, intended, observed);
	FL_SCOPED(fl_buf) text = {0};
	fl_finding_add_rows(&finding, 10, &text);
	if (!error && fl_span_equal(first, second) && finding.verdict != FL_STAGE_MATCH)
		abort();
	json_auto_t *noise = json_object();
	if (size % 7 == 0)
		fl_error_free(fl_noise_learn(noise, NULL, &rules, intended, observed));
	return 0;
}
