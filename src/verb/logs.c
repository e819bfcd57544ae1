/* `faultline logs`: merges logs into one timeline, filters it, and finds where a request left the path. */
#include "logs.h"

#include <math.h>
#include <unistd.h>

/* In more entries than this, the divergence is found once at the end, not for each snapshot. */
enum { FEW_ENOUGH_TO_EXPLAIN = 1000000 };

typedef struct job {
	fl_call *call;
	struct fl_log_question question;
	struct fl_log_plan plan;
	FL_VEC(struct fl_log_input) inputs;
	fl_strings offsets;
	fl_log_calls *calls;
	fl_timeline *answer; /* the newest */
	fl_error *error;     /* from a snapshot */
	printed_lines printed;
} job;

static void job_free(job *work)
{
	free(work->inputs.items);
	free(work->printed.items);
	fl_strings_free(&work->offsets);
	fl_log_calls_free(work->calls);
	fl_timeline_free(work->answer);
	fl_error_free(work->error);
}

static fl_error *read_view(const fl_call *call, enum fl_log_view *view)
{
	static const struct {
		const char *option;
		enum fl_log_view view;
	} views[] = {{"diverge", FL_VIEW_DIVERGENCE},
	             {"summary", FL_VIEW_SUMMARY},
	             {"failing", FL_VIEW_FAILING},
	             {"banners", FL_VIEW_ENTRIES}};
	const char *chosen = call->out && fl_call_has(call, "follow") ? "follow" : NULL;
	for (size_t i = 0; i < FL_COUNT(views); i++) {
		if (!fl_call_has(call, views[i].option))
			continue;
		if (chosen)
			return fl_error_new(FL_EUSAGE, "--%s and --%s ask for different answers; give one", chosen,
			                    views[i].option);
		chosen = views[i].option;
		*view = views[i].view;
	}
	return NULL;
}

/* Some ways to write a time depend on the logs, so this is done again for each snapshot. */
static fl_error *read_times(const fl_call *call, const fl_timeline *timeline, struct fl_log_question *question)
{
	const char *since = fl_call_value(call, "since"), *until = fl_call_value(call, "until");
	question->has_since = since != NULL;
	question->has_until = until != NULL;
	if (since)
		FL_TRY(fl_error_wrap(fl_timeline_parse_time(timeline, since, false, &question->since), "--since"));
	return until ? fl_error_wrap(fl_timeline_parse_time(timeline, until, true, &question->until), "--until") : NULL;
}

static fl_error *read_question(const fl_call *call, struct fl_log_question *question)
{
	const char *level = fl_call_value(call, "level");
	double around = FL_AROUND_ERROR_SECONDS;
	FL_AUTO(fl_pattern) *grep = NULL;
	question->request = fl_call_value(call, "request");
	question->grep = fl_call_value(call, "grep");
	question->level = fl_level_of_word(fl_span_of(level));
	question->explain = !call->out;
	if (level && !question->level)
		return fl_error_new(FL_EUSAGE, "--level %s is not a level; give trace, debug, info, warn, error or fatal",
		                    level);
	if (question->request && !*question->request)
		return fl_error_new(FL_EUSAGE, "--request is empty; give an ID, or list the failing ones with --failing");
	if (question->grep)
		FL_TRY(fl_error_wrap(fl_pattern_new(&grep, question->grep, 0), "--grep"));
	FL_TRY(fl_call_seconds(call, "around-error", &around));
	if (fl_call_has(call, "around-error"))
		question->around_error = FL_MAX(llround(fmin(around, 1e9) * (double)FL_SECOND), 1);
	FL_TRY(read_times(call, NULL, question));
	return read_view(call, &question->view);
}

static fl_error *read_plan(job *work)
{
	const fl_call *call = work->call;
	size_t year = 0;
	FL_TRY(fl_call_count(call, "year", FL_LOG_FIRST_YEAR, FL_LOG_LAST_YEAR, &year));
	fl_call_values(call, "offset", &work->offsets);
	work->plan.options = (struct fl_log_options){
		.zone = fl_call_value(call, "tz"),
		.year = (int)year,
		.date_order = fl_date_order_named(fl_call_value(call, "dates")),
		.offsets = fl_strings_argv(&work->offsets),
		.timed_only = fl_call_has(call, "timed-only"),
	};
	work->plan.settings = fl_project_settings(call->project);
	work->plan.follow = fl_call_has(call, "follow");
	/* Text shows no template numbers, which are all that the other entries would change. */
	if (call->out && !call->json && work->question.view == FL_VIEW_ENTRIES && !work->question.has_since &&
	    !work->question.has_until && !fl_call_has(call, "banners"))
		work->plan.only_request = work->question.request;
	return NULL;
}

static void add_input(job *work, const char *path)
{
	FL_PUSH(work->inputs, (struct fl_log_input){.name = path, .path = path});
}

/* With no files, the logs are those that are open, else standard input. */
static fl_error *list_inputs(job *work, const fl_timeline *open)
{
	FL_EACH (operand, work->call->operands)
		add_input(work, *operand);
	const struct fl_log_overview *overview = open && !work->inputs.count ? fl_timeline_overview(open) : NULL;
	FL_SCOPED(fl_names) paths = {0};
	for (size_t i = 0; overview && i < overview->file_count; i++) {
		const struct fl_log_file *file = &overview->files[i];
		if (!file->path)
			return fl_error_new(FL_EUSAGE, "%s is not a file, so it cannot be read again; name the logs", file->name);
		if (fl_names_add(&paths, fl_span_of(file->path)) == work->inputs.count)
			FL_PUSH(work->inputs, (struct fl_log_input){.name = file->name, .path = file->path});
	}
	if (overview) {
		struct fl_log_options *options = &work->plan.options;
		options->zone = options->zone ? options->zone : overview->options.zone;
		options->year = options->year ? options->year : overview->options.year;
		options->date_order = options->date_order ? options->date_order : overview->options.date_order;
		options->offsets = work->offsets.count ? options->offsets : overview->options.offsets;
	} else if (!work->inputs.count && isatty(STDIN_FILENO)) {
		return fl_error_new(FL_EUSAGE, "logs needs something to read; name files or a folder, or pipe a log in");
	} else if (!work->inputs.count) {
		add_input(work, "-");
	}
	work->plan.inputs = work->inputs.items;
	work->plan.input_count = work->inputs.count;
	return NULL;
}

static fl_error *ask(job *work, fl_task *task, const fl_timeline *snapshot, bool explain)
{
	struct fl_log_question question = work->question;
	fl_timeline *answer;
	question.explain &= explain;
	FL_TRY(read_times(work->call, snapshot, &question));
	FL_TRY(fl_timeline_ask(&answer, task, snapshot, &question, work->answer));
	fl_timeline_free(work->answer);
	work->answer = answer;
	return NULL;
}

static fl_timeline *answer_with_calls(job *work)
{
	if (!work->calls)
		work->calls = fl_log_calls_scan(work->call->task, work->call->project);
	return fl_timeline_with_calls(work->answer, work->calls);
}

static bool show_snapshot(void *user, const fl_timeline *snapshot)
{
	job *work = user;
	fl_call *call = work->call;
	const struct fl_log_overview *overview = fl_timeline_overview(snapshot);
	bool caught_up = overview->bytes_done == overview->bytes_known, first = !work->answer;
	if ((work->error = ask(work, call->task, snapshot, caught_up && overview->entries < FEW_ENOUGH_TO_EXPLAIN)))
		return false;
	if (call->out)
		return logs_print_rows(call, work->answer, &work->printed);
	if (overview->entries && (first || !caught_up))
		fl_case_preview(call->c, FL_TIMELINE, fl_timeline_ref(work->answer));
	if (overview->entries && caught_up)
		fl_case_preview(call->c, FL_TIMELINE, answer_with_calls(work));
	return true;
}

static bool found_something(const fl_timeline *timeline)
{
	const struct fl_log_answer *answer = fl_timeline_answer(timeline);
	if (answer->question.view == FL_VIEW_DIVERGENCE)
		return answer->divergence.verdict >= FL_DIVERGED;
	return answer->question.view == FL_VIEW_FAILING ? answer->failure_count : answer->rows;
}

static void print_answer(job *work)
{
	fl_call *call = work->call;
	call->answered = true;
	if (fl_call_has(call, "banners")) {
		call->status = !logs_print_banners(call, work->answer);
	} else if (work->question.view == FL_VIEW_ENTRIES) {
		logs_print_rows(call, work->answer, &work->printed);
		if (call->status && fl_timeline_answer(work->answer)->filtered && !work->plan.follow)
			fl_task_note(call->task, "no entry passes the filters");
	} else {
		bool diverged = fl_timeline_answer(work->answer)->divergence.verdict == FL_DIVERGED;
		FL_AUTO(fl_timeline) *answer = diverged ? answer_with_calls(work) : fl_timeline_ref(work->answer);
		logs_print_view(call, answer);
	}
}

static void put_answer(job *work)
{
	fl_call *call = work->call;
	if (!fl_timeline_overview(work->answer)->entries)
		return;
	/* Finding the logging calls may take a while in a large project, and the rows need not wait for it. */
	if (!work->calls)
		fl_case_preview(call->c, FL_TIMELINE, fl_timeline_ref(work->answer));
	fl_case_put(call->c, call->task, FL_TIMELINE, answer_with_calls(work));
}

static fl_error *build(job *work, const fl_timeline *open, fl_timeline **out)
{
	fl_call *call = work->call;
	bool rereads = work->plan.follow || fl_call_has(call, "tz") || fl_call_has(call, "year") ||
	               fl_call_has(call, "dates") || work->offsets.count;
	if (open && !call->operands.count && !rereads) {
		*out = fl_timeline_ref(open);
		return NULL;
	}
	FL_TRY(list_inputs(work, open));
	work->plan.user = work;
	work->plan.watch = !call->out || work->plan.follow ? show_snapshot : NULL;
	work->plan.watch_partial = !call->out;
	FL_TRY(fl_timeline_load(out, call->task, &work->plan));
	return work->error && work->error->code != FL_ECANCELLED ? FL_TAKE(work->error) : NULL;
}

static fl_error *run(fl_call *call)
{
	FL_SCOPED(job) work = {.call = call};
	FL_AUTO(fl_evidence) *open = fl_case_get(call->c, FL_TIMELINE);
	FL_AUTO(fl_timeline) *timeline = NULL;
	FL_TRY(read_question(call, &work.question));
	FL_TRY(read_plan(&work));
	FL_AUTO(fl_error) *error = build(&work, fl_evidence_data(open), &timeline);
	if (!timeline || (error && error->code != FL_ECANCELLED))
		return FL_TAKE(error);
	/* After a cancel, what was indexed is still the answer. */
	bool cancelled = fl_task_cancelled(call->task);
	FL_TRY(ask(&work, cancelled ? NULL : call->task, timeline, !cancelled));
	call->status = !found_something(work.answer);
	if (call->out)
		print_answer(&work);
	else
		put_answer(&work);
	return FL_TAKE(error);
}

const struct fl_verb fl_logs_verb = {
	.name = "logs",
	.summary = "merge any logs by time, follow one request, and find where it left the path",
	.usage =
		"[FILE...] [--request ID] [--level L] [--grep RE] [--since T] [--until T] [--around-error[=5s]] [--follow]\n"
		"[FILE...] --diverge [--request ID]\n"
		"[FILE...] --summary | --failing | --banners",
	.examples = "faultline logs api.log db.log.gz --request r-8841\n"
				"faultline logs /var/log/shop --diverge\n"
				"faultline logs *.log --around-error=2s --level warn\n"
				"kubectl logs -f api | faultline logs --follow -i",
	.options =
		(const struct fl_option[]){
			{.name = "request", .value = "ID", .help = "only entries that hold this ID as a whole token"},
			{.name = "level", .value = "LEVEL", .help = "only this or worse: trace, debug, info, warn, error, fatal"},
			{.name = "grep", .value = "RE", .help = "only entries that match this expression"},
			{.name = "since",
             .value = "TIME",
             .help = "only from this time on; 5m means that long before the last entry"},
			{.name = "until", .value = "TIME", .help = "only up to this time"},
			{.name = "around-error",
             .value = "5s",
             .help = "only this long before and after the first error",
             .flags = FL_OPTION_OPTIONAL},
			{.name = "follow", .letter = 'f', .help = "keep reading as the logs grow, rotate or are truncated"},
			{.name = "diverge", .help = "where a request (by default the first error's) left the healthy ones' path"},
			{.name = "summary", .help = "count entries by file, level and message template"},
			{.name = "failing", .help = "list the requests that logged an error"},
			{.name = "banners", .help = "print the lines that come before each file's first entry"},
			{.name = "tz", .value = "ZONE", .help = "the zone of times that name none (default: TZ)"},
			{.name = "year", .value = "YEAR", .help = "the year in which logs that name none begin"},
			{.name = "dates", .value = "dmy|mdy|ymd", .help = "the order of the numbers in dates such as 03/04/25"},
			{.name = "offset",
             .value = "FILE=TIME",
             .help = "correct one file's clock, as in db.log=+2.5s; may repeat"},
			{.name = "timed-only", .help = "silently leave out files that are not logs with times"},
			{0},
		},
	.takes_operands = true,
	.shows = FL_TIMELINE,
	.run = run,
};
