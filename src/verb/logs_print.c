/* Printing a timeline as text, or as one JSON object a line. */
#include "logs.h"

enum { BATCH_SIZE = 64 * 1024 };

static bool flush(fl_call *call, fl_buf *text)
{
	if (call->json)
		fwrite(fl_buf_str(text), 1, text->size, call->out);
	else
		fl_call_print(call, fl_buf_span(text));
	fl_buf_resize(text, 0);
	return fflush(call->out) == 0 && !ferror(call->out) && !fl_task_cancelled(call->task);
}

bool logs_print_rows(fl_call *call, const fl_timeline *timeline, printed_lines *printed)
{
	FL_AUTO(fl_log_reader) *reader = fl_log_reader_new(timeline);
	FL_SCOPED(fl_buf) text = {0};
	while (printed->count <= fl_timeline_overview(timeline)->file_count)
		FL_PUSH(*printed, 0);
	FL_AUTO_FREE uint32_t *before =
		memcpy(fl_alloc(printed->count, sizeof(*before)), printed->items, printed->count * sizeof(*before));
	for (size_t row = 0, rows = fl_timeline_answer(timeline)->rows; row < rows; row++) {
		size_t position = fl_timeline_row(timeline, row);
		struct fl_log_mark mark = fl_timeline_mark(timeline, position);
		if (mark.line <= before[mark.file])
			continue;
		printed->items[mark.file] = FL_MAX(printed->items[mark.file], mark.line);
		const struct fl_log_entry *entry = fl_log_read(reader, position);
		if (call->json) {
			fl_log_add_json(&text, entry);
			fl_buf_putc(&text, '\n');
		} else {
			fl_log_add_text(&text, reader);
		}
		if (text.size >= BATCH_SIZE && !flush(call, &text))
			return false;
	}
	return flush(call, &text);
}

static void add_line(fl_buf *text, const json_t *object)
{
	fl_buf_add_json(text, object, false);
	fl_buf_putc(text, '\n');
}

void logs_print_view(fl_call *call, const fl_timeline *timeline)
{
	FL_SCOPED(fl_buf) text = {0};
	json_t *answer = call->json ? fl_timeline_json(timeline) : NULL, *list = json_object_get(answer, "failing");
	if (!answer)
		fl_timeline_text(timeline, &text);
	else if (!list)
		add_line(&text, answer);
	for (size_t i = 0; i < json_array_size(list); i++)
		add_line(&text, json_array_get(list, i));
	json_decref(answer);
	flush(call, &text);
}

size_t logs_print_banners(fl_call *call, const fl_timeline *timeline)
{
	const struct fl_log_overview *overview = fl_timeline_overview(timeline);
	FL_SCOPED(fl_buf) text = {0};
	size_t count = 0;
	for (size_t file = 0; file < overview->file_count; file++) {
		FL_SCOPED(fl_buf) banner = {0};
		fl_timeline_banner(timeline, file, &banner);
		fl_span rest = fl_buf_span(&banner), line;
		for (int number = 1; fl_span_next_line(&rest, &line); number++, count++) {
			const char *name = overview->files[file].name;
			if (call->json) {
				json_t *object =
					json_pack("{s:o,s:i,s:o}", "file", fl_json_text(name), "line", number, "text", fl_json_span(line));
				add_line(&text, object);
				json_decref(object);
			} else {
				fl_buf_printf(&text, "%s:%d: ", name, number);
				fl_buf_add(&text, line);
				fl_buf_putc(&text, '\n');
			}
		}
	}
	flush(call, &text);
	return count;
}
