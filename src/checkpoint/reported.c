/* A program that reports its own boundaries, as JSON lines appended to a file. */
#include <fcntl.h>
#include <unistd.h>

#include "execute.h"
#include "faultline/base/json_scan.h"
#include "intent.h"

#define FLUSH_SIZE ((size_t)256 << 10)

enum report_kind { REPORT_NONE, REPORT_FILE, REPORT_ROWS, REPORT_VALUES };

struct reported_stage {
	enum report_kind kind;
	fl_buf pending; /* rows that are not yet in its file, or all of its values */
};

typedef struct splitter {
	program_run *out;
	const struct runner *runner;
	fl_names names; /* numbered as the stages */
	FL_VEC(struct reported_stage) stages;
	fl_buf scratch;
} splitter;

static void splitter_free(splitter *s)
{
	FL_EACH (stage, s->stages)
		fl_buf_free(&stage->pending);
	free(s->stages.items);
	fl_names_free(&s->names);
	fl_buf_free(&s->scratch);
}

void program_run_free(program_run *run)
{
	FL_EACH (stage, run->stages)
		stage_run_free(stage);
	free(run->stages.items);
	stage_run_free(&run->end);
	*run = (program_run){0};
}

static fl_error *flush(splitter *s, size_t index)
{
	struct reported_stage *stage = &s->stages.items[index];
	char **path = &s->out->stages.items[index].output;
	int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (*path ? O_APPEND : O_TRUNC);
	if (!*path)
		*path =
			fl_format("%s/%03zu%s", s->runner->into, index + 1, stage->kind == REPORT_ROWS ? ".jsonl" : VALUES_SUFFIX);
	int fd = open(*path, flags, 0600);
	fl_error *error = fd >= 0 && fl_write_all(fd, fl_buf_span(&stage->pending)) ? NULL : fl_error_errno("%s", *path);
	if (fd >= 0)
		close(fd);
	stage->pending.size = 0;
	return error;
}

static fl_error *find_stage(splitter *s, const struct fl_scan_value *name, size_t *out)
{
	*out = fl_names_add(&s->names, fl_scan_text(name, &s->scratch));
	if (*out < s->stages.count)
		return NULL;
	FL_TRY(fl_stage_name_check(s->names.items[*out]));
	FL_TRY(fl_stage_count_check(s->names.count));
	FL_PUSH(s->stages, (struct reported_stage){0});
	FL_PUSH(s->out->stages, (stage_run){.stage = fl_strdup(fl_names_at(&s->names, *out))});
	return NULL;
}

/* The scanner leaves a string's quotes out of its text. */
static void add_as_written(fl_buf *out, const struct fl_scan_value *value)
{
	size_t quote = value->type == FL_SCAN_STRING;
	fl_buf_add(out, (fl_span){value->text.data - quote, value->text.size + 2 * quote});
}

static fl_error *keep_file(splitter *s, size_t index, const struct fl_scan_value *value)
{
	FL_AUTO_FREE char *name = fl_span_dup(fl_scan_text(value, &s->scratch));
	FL_AUTO_FREE char *path = fl_path_join(s->runner->folder, name);
	if (!fl_path_is_file(path))
		return fl_error_new(FL_EINPUT, "there is no file %s; a reported file must outlast the program", path);
	return fl_keep_boundary(&s->out->stages.items[index].output, s->runner, index, path);
}

static fl_error *add_row(splitter *s, size_t index, const struct fl_scan_value *row)
{
	fl_buf *pending = &s->stages.items[index].pending;
	add_as_written(pending, row);
	fl_buf_putc(pending, '\n');
	return pending->size > FLUSH_SIZE ? flush(s, index) : NULL;
}

static fl_error *add_rows(splitter *s, size_t index, fl_span array)
{
	fl_scan rows;
	fl_scan_open(&rows, array);
	for (struct fl_scan_value row; fl_scan_element(&rows, &row);)
		FL_TRY(add_row(s, index, &row));
	return rows.closed ? NULL : fl_error_new(FL_EINPUT, "its rows are not valid JSON");
}

static enum report_kind kind_of(fl_span key, const struct fl_scan_value *value)
{
	if (fl_span_is(key, "file") && value->type == FL_SCAN_STRING)
		return REPORT_FILE;
	bool is_rows = fl_span_is(key, "row") || (fl_span_is(key, "rows") && value->type == FL_SCAN_ARRAY);
	return is_rows ? REPORT_ROWS : REPORT_VALUES;
}

static fl_error *add_member(splitter *s, size_t index, fl_span key, const struct fl_scan_value *value)
{
	struct reported_stage *stage = &s->stages.items[index];
	enum report_kind kind = kind_of(key, value);
	if (stage->kind && (stage->kind != kind || kind == REPORT_FILE))
		return fl_error_new(FL_EINPUT,
		                    "a stage reports one file, or rows, or values; give the others another stage's name");
	stage->kind = kind;
	if (kind == REPORT_FILE)
		return keep_file(s, index, value);
	if (kind == REPORT_ROWS)
		return fl_span_is(key, "row") ? add_row(s, index, value) : add_rows(s, index, value->text);
	fl_buf_printf(&stage->pending, "%s\"%.*s\": ", stage->pending.size ? ", " : "{", FL_SPAN_ARG(key));
	add_as_written(&stage->pending, value);
	return NULL;
}

static bool is_whole_object(fl_span line)
{
	fl_scan scan;
	if (!fl_span_starts(line, "{") || !fl_scan_open(&scan, line))
		return false;
	for (struct fl_scan_value key, value; fl_scan_member(&scan, &key, &value);)
		continue;
	return fl_scan_complete(&scan);
}

static fl_error *add_report(splitter *s, fl_span line)
{
	struct fl_scan_value key, value;
	if (!fl_scan_find(line, "stage", &value) || value.type != FL_SCAN_STRING)
		return fl_error_new(FL_EINPUT, "it names no stage; write, say, {\"stage\": \"clean\", \"rows\": 3842}");
	size_t index;
	FL_TRY(find_stage(s, &value, &index));
	fl_scan scan;
	for (fl_scan_open(&scan, line); fl_scan_member(&scan, &key, &value);) {
		if (!fl_span_is(key.text, "stage"))
			FL_TRY(add_member(s, index, key.text, &value));
	}
	return NULL;
}

fl_error *fl_reports_read(program_run *out, const struct runner *runner, const char *path, bool crashed)
{
	FL_SCOPED(splitter) s = {.out = out, .runner = runner};
	FL_AUTO(fl_reader) *reader = NULL;
	FL_TRY(fl_reader_open(&reader, runner->task, path));
	for (fl_span line; fl_reader_next(reader, &line);) {
		size_t number = fl_reader_line(reader);
		line = fl_span_trim(line);
		fl_error *error = NULL;
		if (is_whole_object(line))
			error = add_report(&s, line);
		else if (line.size && (!crashed || fl_reader_next(reader, &line)))
			error = fl_error_new(FL_EINPUT, "this is not one JSON object; write each report with a single call");
		FL_TRY(fl_error_wrap(error, "%s:%zu", path, number));
	}
	FL_TRY(fl_reader_take_error(reader));
	for (size_t i = 0; i < s.stages.count; i++) {
		struct reported_stage *stage = &s.stages.items[i];
		if (stage->kind == REPORT_VALUES)
			fl_buf_puts(&stage->pending, "}\n");
		if (stage->kind != REPORT_FILE)
			FL_TRY(flush(&s, i));
	}
	return NULL;
}

fl_error *fl_run_program(program_run *out, const struct runner *runner, const char *input)
{
	FL_TRY(fl_folder_make(runner->into));
	FL_AUTO_FREE char *path = fl_path_join(runner->into, "reports.jsonl");
	FL_TRY(fl_file_write(path, FL_SPAN("")));
	FL_SCOPED(fl_strings) env = {0};
	fl_strings_extend(&env, runner->env);
	fl_strings_take(&env, fl_format(REPORT_VARIABLE "=%s", path));
	struct runner reporting = *runner;
	reporting.env = fl_strings_argv(&env);
	const char *program = fl_pipeline_get(runner->pipeline, NULL, "program");
	FL_AUTO_FREE char *line = fl_fill_in(program, FL_ARGV("input", input ? input : "/dev/null"));
	FL_TRY(fl_run_stage_line(&out->end, &reporting, line, input, NULL));
	FL_TRY(fl_reports_read(out, runner, path, out->end.failure));
	if (!out->stages.count && !out->end.failure)
		return fl_error_new(FL_EINPUT, "the program reported no boundary; have it append lines such as {\"stage\": "
		                               "\"clean\", \"rows\": 3842} to the file named in $" REPORT_VARIABLE);
	return NULL;
}
