/* One text as a pipeline.ini, an expectation file, a program's reports and a saved search. No command is run. */
#include "../../src/checkpoint/execute.h"
#include "../../src/checkpoint/expectation.h"
#include "scratch.h"

static void show(fl_stages *stages)
{
	FL_AUTO(fl_stages) *copy = fl_stages_copy(stages);
	FL_SCOPED(fl_buf) text = {0};
	fl_stages_text(copy, &text);
	for (size_t i = 0; i < copy->all.count; i++)
		fl_stages_add_details(copy, i, &text);
	json_decref(fl_stages_json(copy));
	while (fl_stages_undo(copy))
		continue;
	fl_stages_free(stages);
}

static void read_as_settings(fl_span text, const char *path)
{
	FL_SCOPED(fl_ini) pipeline = {0};
	fl_stages *stages = NULL;
	FL_AUTO(fl_error) *error = fl_pipeline_read(&pipeline, path);
	if (!error && !(error = fl_stages_new(&stages, &pipeline, "/")))
		show(stages);
	FL_AUTO_FREE char *line = fl_span_dup(text);
	free(fl_fill_in(line, FL_ARGV("stage", "it's")));
}

static void read_as_saved(fl_span text)
{
	json_auto_t *saved = json_loadb(text.data, text.size, 0, NULL);
	fl_stages *stages = NULL;
	FL_AUTO(fl_error) *error = fl_stages_load(&stages, saved);
	if (!error)
		show(stages);
}

static void read_as_reports(fl_span text, const char *path)
{
	/* A reported file is copied, and must not be just any file of this machine's. */
	if (fl_span_has(text, "\"file\""))
		return;
	FL_SCOPED(program_run) run = {0};
	struct runner runner = {.folder = fuzz_scratch.path, .into = fuzz_scratch.path};
	fl_error_free(fl_reports_read(&run, &runner, path, text.size % 2));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fl_span text = {(const char *)data, size};
	FL_AUTO_FREE char *path = fuzz_file("text", data, size);
	read_as_settings(text, path);
	read_as_saved(text);
	read_as_reports(text, path);
	FL_SCOPED(fl_expectation) expectation = {0};
	fl_error_free(fl_expectation_read(&expectation, NULL, path, "text"));
	return 0;
}
