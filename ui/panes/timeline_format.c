/* What the Timeline pane's rows, histogram and title say. */
#include "faultline/base/bytes.h"
#include "timeline.h"

enum {
	WIDEST_NAME = 12,
	WIDTH_FOR_NAMES = 60,
	WIDTH_FOR_DATES = 110,
	MOST_DETAIL_LINES = 2000,
	ROWS_FOR_A_HISTOGRAM = 12,
	HEIGHT_FOR_A_HISTOGRAM = 9,
	WIDTH_FOR_A_HISTOGRAM = 40,
	DETAIL_INDENT = 4,
	REQUEST_REACH = 1000, /* how far into a message its request is looked for */
};
static const int64_t DAY = FL_DAY_SECONDS * FL_SECOND;

static enum role level_role(enum fl_level level)
{
	if (level >= FL_LEVEL_WARN)
		return level == FL_LEVEL_WARN ? ROLE_LEVEL_WARN : ROLE_LEVEL_ERROR;
	return level == FL_LEVEL_TRACE || level == FL_LEVEL_DEBUG ? ROLE_LEVEL_DEBUG : ROLE_LEVEL_INFO;
}

/* Offsets in 2025-03-14T09:15:00.123Z. */
enum { FROM_MONTH = 5, FROM_HOUR = 11, TO_MINUTE = 16, TO_SECOND = 19, TO_MILLISECOND = 23 };

/* A part of that, with a blank for the T. */
static void add_time(ui_line *out, int64_t time, size_t from, size_t to)
{
	FL_SCOPED(fl_buf) text = {0};
	if (time == FL_NO_TIME) {
		line_repeat(out, ROLE_DIM, " ", (int)(to - from));
		return;
	}
	fl_buf_add_instant(&text, time);
	text.data[FROM_HOUR - 1] = ' ';
	line_add(out, ROLE_DIM, (fl_span){text.data + from, to - from});
}

static bool spans_days(int64_t first, int64_t last)
{
	return first != FL_NO_TIME && fl_floor_divide(first, DAY) != fl_floor_divide(last, DAY);
}

/* "api" for logs/api.log.2.gz. A test's captured log is named by the test, whose last part tells most. */
static fl_span short_name(const char *file)
{
	fl_span name = fl_span_of(fl_str_equal(file, "-") ? "stdin" : fl_path_name(file));
	size_t colons = fl_span_rfind(name, "::");
	if (colons != FL_NONE)
		return fl_span_from(name, colons + 2);
	return fl_span_head(name, 1 + strcspn(name.data + (name.size > 0), "."));
}

int timeline_name_width(const struct timeline_pane *pane)
{
	enum { SAMPLES = 16 };
	const struct fl_log_overview *overview = fl_timeline_overview(pane->shown);
	int width = 0;
	for (size_t i = 0; overview->file_count > 1 && i < overview->file_count; i++)
		width = FL_MAX(width, text_width(short_name(overview->files[i].name)));
	for (size_t i = 0; overview->entries && i < SAMPLES; i++)
		width = FL_MAX(width, text_width(fl_log_read(pane->reader, i * overview->entries / SAMPLES)->writer));
	return FL_MIN(width, WIDEST_NAME);
}

static void add_gutter(const struct view *view, const struct fl_log_entry *entry, ui_line *out)
{
	static const char *const levels[] = {"     ", "TRACE", "DEBUG", "INFO ", "WARN ", "ERROR", "FATAL"};
	const struct timeline_pane *pane = view->state;
	const struct fl_log_overview *overview = fl_timeline_overview(pane->shown);
	if (overview->first_time != FL_NO_TIME) {
		bool dated = view->width >= WIDTH_FOR_DATES && spans_days(overview->first_time, overview->last_time);
		add_time(out, entry->mark.time, dated ? FROM_MONTH : FROM_HOUR, TO_MILLISECOND);
		line_puts(out, ROLE_TEXT, " ");
	}
	if (pane->name_width && view->width >= WIDTH_FOR_NAMES) {
		FL_AUTO_FREE char *name = fl_span_dup(entry->writer.size ? entry->writer : short_name(entry->file));
		line_cell(out, ROLE_DIM, name, pane->name_width, FIT_LEFT);
		line_puts(out, ROLE_TEXT, " ");
	}
	if (overview->levels[FL_LEVEL_NONE] < overview->entries)
		line_printf(out, level_role(entry->mark.level), "%s ", levels[entry->mark.level]);
	line_start_body(out);
}

/* These are the same on every row, or shown elsewhere; Enter still unfolds them. */
static bool is_clutter(const struct fl_log_field *field, const struct fl_log_entry *entry)
{
	return fl_span_equal(field->value, entry->request) || fl_span_is(field->name, "pid") ||
	       fl_span_is(field->name, "hostname") || fl_span_is(field->name, "v");
}

/* The fields that fit on the entry's row. Returns how many lines the others have. */
static size_t add_fields(const struct timeline_pane *pane, const struct fl_log_entry *entry, ui_line *out)
{
	const struct fl_log_field *fields;
	size_t count = fl_log_fields(pane->reader, &fields), hidden = 0;
	for (const struct fl_log_field *field = fields; field && field < fields + count; field++) {
		size_t feeds = field->extra ? fl_count_byte(field->value, '\n') : 0;
		hidden += feeds ? feeds + 1 : 0;
		if (field->extra && !feeds && !is_clutter(field, entry)) {
			line_printf(out, ROLE_DIM, " %s=", field->name.data);
			line_add(out, ROLE_DIM, field->value);
		}
	}
	return hidden;
}

/* Where the title names the request, its "request_id=..." on every row would only push the message aside. */
static void add_message(ui_line *out, const struct fl_log_entry *entry, const char *request)
{
	enum role role = entry->mark.level >= FL_LEVEL_ERROR ? ROLE_LEVEL_ERROR : ROLE_TEXT;
	FL_AUTO_FREE char *ending = request ? fl_format("=%s", request) : NULL;
	fl_span message = entry->message, rest = fl_span_head(message, ending ? REQUEST_REACH : 0), word;
	while (fl_span_next(&rest, ' ', &word)) {
		if (fl_span_ends(word, ending) && !fl_span_has(word, "/") && word.size < message.size) {
			line_add(out, role, fl_span_between(message.data, word.data));
			message = fl_span_from(message, (size_t)(fl_span_end(word) - message.data) + 1);
			break;
		}
	}
	line_add(out, role, message);
}

static void format_entry(const struct view *view, size_t position, ui_line *out)
{
	const struct timeline_pane *pane = view->state;
	const struct fl_log_entry *entry = fl_log_read(pane->reader, position);
	const struct fl_log_divergence *divergence = &fl_timeline_answer(pane->shown)->divergence;
	if (divergence->verdict == FL_DIVERGED)
		line_puts(out, ROLE_VERDICT_MISMATCH, position == divergence->first_divergent ? "!" : " ");
	add_gutter(view, entry, out);
	add_message(out, entry, fl_timeline_answer(pane->shown)->question.request);
	if (entry->lines > 1)
		line_printf(out, ROLE_DIM, "  (+%zu line%s)", entry->lines - 1, fl_plural(entry->lines - 1));
	size_t hidden = add_fields(pane, entry, out);
	if (hidden)
		line_printf(out, ROLE_DIM, "  (+%zu lines)", hidden);
	if (entry->gone)
		line_puts(out, ROLE_DIM, "  (no longer in the file)");
}

static void format_failure(const struct view *view, const struct fl_log_failure *failure, ui_line *out)
{
	const struct timeline_pane *pane = view->state;
	const struct fl_log_entry *entry = fl_log_read(pane->reader, failure->first_error);
	add_time(out, entry->mark.time, FROM_HOUR, TO_MILLISECOND);
	line_printf(out, ROLE_KEY, " %s ", failure->request);
	line_start_body(out);
	line_add(out, ROLE_TEXT, entry->message);
	line_printf(out, ROLE_DIM, "  (%zu error%s in %zu)", failure->errors, fl_plural(failure->errors), failure->entries);
}

static void format_summary(const struct timeline_pane *pane, size_t index, ui_line *out)
{
	const struct fl_log_overview *overview = fl_timeline_overview(pane->shown);
	const struct fl_log_file *file = index < overview->file_count ? &overview->files[index] : NULL;
	const struct fl_log_template *template =
		file ? NULL : &overview->templates[pane->templates[index - overview->file_count]];
	line_cell(out, ROLE_DIM, FL_GROUPED((int64_t)(file ? file->entries : template->count)),
	          text_width(fl_span_of(FL_GROUPED((int64_t)overview->entries))), FIT_RIGHT);
	line_puts(out, ROLE_TEXT, "  ");
	line_start_body(out);
	line_puts(out, file ? ROLE_TITLE : ROLE_TEXT, file ? file->name : template->text);
	if (file)
		line_printf(out, ROLE_DIM, "  %s%s%s%s", file->layout, file->banner_lines ? ", with a banner" : "",
		            file->guess ? "; " : "", file->guess ? file->guess : "");
}

void timeline_format_row(const struct view *view, size_t index, ui_line *out)
{
	const struct timeline_pane *pane = view->state;
	struct row_place place = timeline_place(pane, index);
	if (timeline_view_kind(pane) == FL_VIEW_FAILING)
		format_failure(view, &fl_timeline_answer(pane->shown)->failures[index], out);
	else if (timeline_view_kind(pane) == FL_VIEW_SUMMARY)
		format_summary(pane, index, out);
	else if (place.insert)
		line_append(out, &place.insert->lines.items[place.line]);
	else
		format_entry(view, fl_timeline_row(pane->shown, place.row), out);
}

/* A name, if any, and a text of any number of lines. */
static void add_detail(ui_lines *out, fl_span name, fl_span text)
{
	fl_span line = {"", 0};
	for (bool first = true; (fl_span_next_line(&text, &line) || first) && out->count < MOST_DETAIL_LINES;
	     first = false) {
		ui_line *row = lines_add(out);
		line_pad(row, DETAIL_INDENT + (name.size && !first ? 2 : 0));
		if (name.size && first) {
			line_add(row, ROLE_KEY, name);
			line_puts(row, ROLE_DIM, ": ");
		}
		line_start_body(row);
		line_add(row, ROLE_TEXT, line);
	}
}

void timeline_details(const struct timeline_pane *pane, size_t position, ui_lines *out)
{
	const struct fl_log_entry *entry = fl_log_read(pane->reader, position);
	const struct fl_log_field *fields;
	size_t count = fl_log_fields(pane->reader, &fields);
	ui_line *place = lines_add(out);
	line_pad(place, DETAIL_INDENT);
	line_printf(place, ROLE_DIM, "%s:%u", entry->file, entry->mark.line);
	if (entry->mark.time != FL_NO_TIME) {
		FL_SCOPED(fl_buf) time = {0};
		fl_buf_add_instant(&time, entry->mark.time);
		line_printf(place, ROLE_DIM, ", %s", time.data);
	}
	if (entry->request.size)
		line_printf(place, ROLE_DIM, ", request %.*s", FL_SPAN_ARG(entry->request));
	for (size_t i = 0; i < count; i++)
		add_detail(out, fields[i].name, fields[i].value);
	if (!count || entry->below.size)
		add_detail(out, FL_SPAN(""), count ? entry->below : entry->text);
	if (out->count == MOST_DETAIL_LINES)
		line_printf(lines_add(out), ROLE_DIM, "    (only %s lines unfold; the rest is in the log)",
		            FL_GROUPED(MOST_DETAIL_LINES));
}

void timeline_expectation(const struct fl_log_divergence *divergence, ui_lines *out)
{
	FL_SCOPED(fl_buf) text = {0};
	ui_line *line = lines_add(out);
	fl_log_add_expected(&text, divergence);
	line_puts(line, ROLE_TEXT, " ");
	line_repeat(line, ROLE_VERDICT_MISMATCH, glyph(GLYPH_RULE), 3);
	line_puts(line, ROLE_TEXT, " ");
	line_start_body(line);
	line_printf(line, ROLE_VERDICT_MISMATCH, "%s healthy requests %s",
	            divergence->verdict == FL_DIVERGED ? "here" : "next,", fl_buf_str(&text));
}

struct bar {
	size_t count;
	enum fl_level worst;
};

static size_t fill_bars(const struct fl_log_answer *answer, struct bar *bars, size_t count)
{
	size_t tallest = 1;
	for (size_t bin = 0; bin < FL_HISTOGRAM_BINS; bin++) {
		struct bar *bar = &bars[bin * count / FL_HISTOGRAM_BINS];
		for (enum fl_level level = FL_LEVEL_NONE; level < FL_LEVEL_COUNT; level++) {
			bar->count += answer->histogram[bin][level];
			bar->worst = answer->histogram[bin][level] ? FL_MAX(bar->worst, level) : bar->worst;
		}
		tallest = FL_MAX(tallest, bar->count);
	}
	return tallest;
}

static size_t bar_of_cursor(const struct view *view, size_t bars)
{
	const struct timeline_pane *pane = view->state;
	const struct fl_log_answer *answer = fl_timeline_answer(pane->shown);
	int64_t time =
		fl_timeline_mark(pane->shown, timeline_position(pane, FL_MIN(view->cursor, timeline_row_count(view) - 1))).time;
	double share =
		((double)time - (double)answer->first_time) / ((double)answer->last_time - (double)answer->first_time);
	return (size_t)FL_MIN(share * (double)bars, (double)bars - 1);
}

/* Bars count entries, in the colour of the worst. Under them: E for errors, w for warnings, ^ for the cursor. */
void timeline_header(const struct view *view, ui_lines *out)
{
	const struct timeline_pane *pane = view->state;
	const struct fl_log_answer *answer = pane->shown ? fl_timeline_answer(pane->shown) : NULL;
	if (!answer || timeline_view_kind(pane) != FL_VIEW_ENTRIES || answer->rows < ROWS_FOR_A_HISTOGRAM ||
	    answer->question.request || view->height < HEIGHT_FOR_A_HISTOGRAM || view->width < WIDTH_FOR_A_HISTOGRAM ||
	    answer->first_time == answer->last_time)
		return;
	bool dated = answer->last_time / 2 - answer->first_time / 2 > DAY / 2;
	size_t from = dated ? FROM_MONTH : FROM_HOUR, to = dated ? TO_MINUTE : TO_SECOND;
	/* Each bar must hold as many bins as the others, or a steady log would look ragged. */
	size_t count = FL_MIN((size_t)view->width - 2 * (to - from + 1), (size_t)FL_HISTOGRAM_BINS);
	while (FL_HISTOGRAM_BINS % count)
		count--;
	struct bar bars[FL_HISTOGRAM_BINS] = {0};
	size_t tallest = fill_bars(answer, bars, count), cursor = bar_of_cursor(view, count);
	lines_add(out);
	ui_line *marks = lines_add(out), *heights = marks - 1;
	add_time(heights, answer->first_time, from, to);
	line_puts(heights, ROLE_TEXT, " ");
	line_pad(marks, (int)(to - from + 1));
	for (size_t i = 0; i < count; i++) {
		enum role role = bars[i].worst >= FL_LEVEL_WARN ? level_role(bars[i].worst) : ROLE_DIM;
		line_puts(heights, role,
		          bars[i].count ? glyph((enum glyph)(GLYPH_BAR_1 + (bars[i].count * 8 - 1) / tallest)) : " ");
		const char *mark = bars[i].worst >= FL_LEVEL_ERROR ? "E" : bars[i].worst == FL_LEVEL_WARN ? "w" : " ";
		line_puts(marks, i == cursor ? ROLE_KEY : role, i == cursor ? "^" : mark);
	}
	line_puts(heights, ROLE_TEXT, " ");
	add_time(heights, answer->last_time, from, to);
}

static void add_filters(const struct fl_log_question *question, ui_line *out)
{
	const char *separator = "";
	if (question->request) {
		line_printf(out, ROLE_TEXT, "request %s", question->request);
		separator = ", ";
	}
	const char *const others[] = {
		fl_level_name(question->level),
		question->around_error ? "around the error" : NULL,
		question->has_since || question->has_until ? "a span of time" : NULL,
		question->has_template ? "one template" : NULL,
		question->grep ? "matches" : NULL,
	};
	for (size_t i = 0; i < FL_COUNT(others); i++) {
		if (others[i])
			line_printf(out, ROLE_TEXT, "%s%s%s", separator, others[i], i == 0 ? " or worse" : "");
		separator = others[i] ? ", " : separator;
	}
	line_puts(out, ROLE_TEXT, *separator ? ": " : "");
}

void timeline_remark(const struct view *view, ui_line *out)
{
	const struct timeline_pane *pane = view->state;
	if (!pane->shown)
		return;
	const struct fl_log_overview *overview = fl_timeline_overview(pane->shown);
	const struct fl_log_answer *answer = fl_timeline_answer(pane->shown);
	if (timeline_view_kind(pane) == FL_VIEW_FAILING) {
		line_printf(out, ROLE_TEXT, "%s failing request%s", FL_GROUPED((int64_t)answer->failure_count),
		            fl_plural(answer->failure_count));
	} else if (timeline_view_kind(pane) == FL_VIEW_SUMMARY) {
		line_printf(out, ROLE_TEXT, "%s template%s", FL_GROUPED((int64_t)overview->template_count),
		            fl_plural(overview->template_count));
	} else {
		add_filters(&answer->question, out);
		size_t shown = answer->filtered || !answer->rows ? answer->rows : timeline_place(pane, view->cursor).row + 1;
		line_printf(out, ROLE_TEXT, "%s of %s", FL_GROUPED((int64_t)shown), FL_GROUPED((int64_t)overview->entries));
	}
	if (overview->bytes_done < overview->bytes_known)
		line_printf(out, ROLE_STATUS, ", %d%% indexed", (int)(100 * overview->bytes_done / overview->bytes_known));
	else if (overview->following)
		line_puts(out, ROLE_STATUS, ", following");
	if (overview->first_time != FL_NO_TIME && timeline_view_kind(pane) != FL_VIEW_SUMMARY)
		line_puts(out, ROLE_DIM, ", UTC");
}
