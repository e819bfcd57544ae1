/* One text as a pipeline.ini, an expectation file, a program's reports and a saved search. No command is run. */
#include "../../src/checkpoint/execute.h"
#include "../../src/checkpoint/expectation.h"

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

static void read_as_settings(fl_span text)
{
	FL_SCOPED(fl_ini) pipeline = {0};
	fl_stages *stages = NULL;
	FL_AUTO(fl_error) *error = fl_ini_parse(&pipeline, "pipeline.ini", text);
	if (!error && !(error = fl_stages_new(&stages, &pipeline, "/")))
		show(stages);
	FL_AUTO_FREE char *line = fl_span_dup(text);
	free(fl_fill_in(line, FL_ARGV("stage", "it's"), true));
}

static void read_as_saved(fl_span text)
{
	json_auto_t *saved = json_loadb(text.data, text.size, 0, NULL);
	fl_stages *stages = NULL;
	FL_AUTO(fl_error) *error = fl_stages_load(&stages, saved);
	if (!error)
		show(stages);
}

static void read_as_files(fl_span text)
{
	FL_SCOPED(fl_scratch) scratch = {0};
	if (fl_scratch_make(&scratch))
		abort();
	FL_AUTO_FREE char *path = fl_path_join(scratch.path, "text");
	if (fl_file_write(path, text))
		abort();
	FL_SCOPED(fl_expectation) expectation = {0};
	fl_error_free(fl_expectation_read(&expectation, NULL, path, "text"));
	/* A reported file is copied, and must not be just any file of this machine's. */
	FL_SCOPED(program_run) run = {0};
	if (!fl_span_has(text, "\"file\""))
		fl_error_free(
			fl_reports_read(&run, &(struct runner){.folder = scratch.path, .into = scratch.path}, path, text.size % 2));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fl_span text = {(const char *)data, size};
	read_as_settings(text);
	read_as_saved(text);
	read_as_files(text);
	return 0;
}
