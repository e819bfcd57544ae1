/* Holding a boundary to a typed value or a relation. */
#include <math.h>

#include "faultline/run.h"
#include "intent.h"
#include "pipeline.h"

void intent_subject_free(intent_subject *subject)
{
	fl_survey_free(subject->input.survey);
	fl_survey_free(subject->output.survey);
}

fl_error *fl_subject_survey(const intent_subject *subject, struct stage_end *end)
{
	if (!end->file.path)
		return fl_error_new(FL_EUSAGE, "%s has no input to be held to; name one with `input`", subject->stage);
	/* A relation may name a column that comparisons leave out. */
	compare_rules rules = *end->rules;
	rules.ignore = (fl_strings){0};
	rules.noise = NULL;
	return end->survey ? NULL : fl_survey_new(&end->survey, subject->task, &rules, end->file);
}

/* Takes `text`. */
static void set_broken(fl_finding *finding, char *text, const char *measure, double expected, double observed)
{
	finding->verdict = FL_STAGE_MISMATCH;
	finding->text = text;
	finding->measure = fl_strdup(measure);
	finding->expected_value = expected;
	finding->observed_value = observed;
}

static struct column_profile column_named(const fl_survey *survey, const char *name)
{
	return fl_profile_column(&survey->profile, fl_schema_find(&survey->schema, fl_span_of(name)));
}

static double count_rows(const fl_survey *survey)
{
	struct column_profile reported = column_named(survey, "rows");
	bool has_values = fl_span_ends(fl_span_of(survey->profile.boundary.path), VALUES_SUFFIX);
	return has_values && reported.numbers ? fl_column_total(reported) : (double)survey->profile.rows;
}

static double sum_of(const fl_survey *survey, const char *column)
{
	return fl_column_total(column_named(survey, column));
}

static fl_error *find_bounds(const fl_intent *intent, intent_subject *subject, double *low, double *high)
{
	*low = intent->low;
	*high = intent->high;
	if (intent->bounds == FIXED_BOUNDS)
		return NULL;
	FL_TRY(fl_subject_survey(subject, &subject->input));
	const fl_survey *input = subject->input.survey;
	if (intent->kind == RELATION_SUM && input->profile.rows && !column_named(input, intent->columns.items[1]).numbers)
		return fl_entry_blame(fl_error_new(FL_EINPUT,
		                                   "the input of %s has no numbers under %s; write `kept from COLUMN`",
		                                   subject->stage, intent->columns.items[1]),
		                      intent->entry);
	double before = intent->kind == RELATION_SUM ? sum_of(input, intent->columns.items[1]) : count_rows(input);
	*low = intent->bounds == AT_MOST_INPUT ? -INFINITY : before;
	*high = intent->bounds == AT_LEAST_INPUT ? INFINITY : before;
	return NULL;
}

/* If a stage should have kept its rows, its input says which ones came or went. */
static fl_error *blame_rows(intent_subject *subject, double expected, fl_finding *finding)
{
	FL_AUTO(fl_error) *unreadable = fl_subject_survey(subject, &subject->input);
	if (unreadable || (double)subject->input.survey->profile.rows != expected)
		return NULL;
	compare_rules rules = *subject->output.rules;
	rules.keys_only = true;
	rules.noise = NULL;
	FL_SCOPED(fl_finding) keys = {0};
	FL_TRY(fl_compare(&keys, subject->task, &rules, subject->input.file, subject->output.file));
	int64_t gone = fl_json_get_int(keys.difference, "lost");
	int64_t come = fl_json_get_int(keys.difference, "added") + fl_json_get_int(keys.difference, "repeated");
	if (keys.text && (gone == 0) != (come == 0)) {
		free(finding->text);
		finding->text = FL_TAKE(keys.text);
		finding->difference = FL_TAKE(keys.difference);
	}
	return NULL;
}

static char *describe_quantity(const fl_intent *intent, double observed, double nearest)
{
	fl_buf text = {0};
	if (intent->kind == RELATION_ROWS)
		fl_buf_printf(&text, "wrote %s row%s, ", FL_GROUPED((int64_t)observed), fl_plural((uint64_t)observed));
	else
		fl_buf_printf(&text, "made the total of %s ", intent->columns.items[0]);
	fl_buf_add_typed_number(&text, fabs(observed - nearest));
	if (intent->kind == RELATION_ROWS)
		fl_buf_puts(&text, observed > nearest ? " too many" : " too few");
	else
		fl_buf_puts(&text, observed > nearest ? " too high" : " too low");
	return fl_buf_take(&text);
}

static fl_error *test_quantity(const fl_intent *intent, intent_subject *subject, fl_finding *finding)
{
	double low, high;
	FL_TRY(find_bounds(intent, subject, &low, &high));
	const fl_survey *output = subject->output.survey;
	double observed = intent->kind == RELATION_SUM ? sum_of(output, intent->columns.items[0]) : count_rows(output);
	double nearest = fmin(fmax(observed, low), high);
	const compare_rules *rules = subject->output.rules;
	struct tolerance tolerance = {.relative = 1e-12, .absolute = DEFAULT_TOLERANCE};
	if (rules->has_tolerance && intent->kind == RELATION_SUM)
		tolerance = (struct tolerance){fmax(rules->relative, 1e-12), rules->absolute, true};
	bool holds = fl_values_close(observed, nearest, &tolerance);
	if (intent->kind == RELATION_SUM && intent->bounds == FIXED_BOUNDS && low == high &&
	    fl_column_listed(&rules->measures, intent->columns.items[0])) {
		finding->has_error = true;
		finding->error = holds ? 0 : observed - nearest;
	}
	if (holds || finding->verdict == FL_STAGE_MISMATCH)
		return NULL;
	FL_AUTO_FREE char *measure =
		intent->kind == RELATION_ROWS ? fl_strdup("rows") : fl_format("sum of %s", intent->columns.items[0]);
	set_broken(finding, describe_quantity(intent, observed, nearest), measure, nearest, observed);
	return intent->kind == RELATION_ROWS ? blame_rows(subject, nearest, finding) : NULL;
}

static bool is_null(struct cell cell)
{
	return !cell.size ||
	       fl_pattern_match(FL_PATTERN("^(?:\\s+|null|NULL|None|NA|NaN|nan|\\\\N)$"), fl_cell_span(cell), NULL, 0);
}

static bool cell_breaks(const fl_intent *intent, struct cell cell)
{
	struct number number;
	if (intent->kind == RELATION_NOT_NULL)
		return is_null(cell);
	if (!fl_cell_number(cell, &number))
		return !is_null(cell);
	return fl_number_value(&number) < intent->low || fl_number_value(&number) > intent->high;
}

struct keyed_row {
	uint64_t key;
	size_t row;
};

static int compare_keyed(const void *a, const void *b)
{
	return FL_ORDER(((const struct keyed_row *)a)->key, ((const struct keyed_row *)b)->key);
}

static size_t column_count(const fl_intent *intent)
{
	return intent->kind == RELATION_RANGE || intent->kind == RELATION_SUM ? 1 : intent->columns.count;
}

static fl_error *flag_rows(const fl_intent *intent, fl_task *task, const fl_survey *survey, uint8_t *flags)
{
	size_t count = column_count(intent);
	FL_AUTO_FREE size_t *columns = fl_alloc(count, sizeof(*columns));
	for (size_t i = 0; i < count; i++)
		columns[i] = fl_schema_find(&survey->schema, fl_span_of(intent->columns.items[i]));
	FL_AUTO_VEC FL_VEC(struct keyed_row) keys = {0};
	FL_AUTO(fl_table) *table = NULL;
	FL_TRY(fl_table_open(&table, task, &survey->profile.boundary));
	while (fl_table_next(table) && table->row < survey->profile.rows) {
		uint64_t key = 0;
		for (size_t i = 0; i < count; i++) {
			if (intent->kind == RELATION_UNIQUE)
				key = fl_mix(key + 1 + fl_cell_hash(fl_table_cell(table, columns[i]), false));
			else
				flags[table->row] |= cell_breaks(intent, fl_table_cell(table, columns[i]));
		}
		if (intent->kind == RELATION_UNIQUE)
			FL_PUSH(keys, (struct keyed_row){key, table->row});
	}
	FL_SORT(keys, compare_keyed);
	for (size_t i = 1; i < keys.count; i++) {
		if (keys.items[i].key == keys.items[i - 1].key)
			flags[keys.items[i].row] = flags[keys.items[i - 1].row] = 1;
	}
	return fl_table_take_error(table);
}

static fl_error *test_rows(const fl_intent *intent, intent_subject *subject, fl_finding *finding)
{
	const fl_survey *survey = subject->output.survey;
	size_t rows = survey->profile.rows;
	FL_AUTO_FREE uint8_t *flags = fl_alloc(rows + 1, 1);
	FL_TRY(flag_rows(intent, subject->task, survey, flags));
	size_t broken = fl_count_byte((fl_span){(const char *)flags, rows}, 1);
	if (!broken)
		return NULL;
	FL_SCOPED(fl_buf) text = {0};
	fl_buf_puts(&text, "breaks \"");
	fl_intent_describe(intent, &text);
	fl_buf_printf(&text, "\" in %s of %s rows", FL_GROUPED((int64_t)broken), FL_GROUPED((int64_t)rows));
	FL_TRY(fl_survey_explain(&finding->difference, subject->task, survey, flags, &intent->columns, &text));
	set_broken(finding, fl_buf_take(&text), "violating rows", 0, (double)broken);
	return NULL;
}

static fl_error *test_command(const fl_intent *intent, const intent_subject *subject, fl_finding *finding)
{
	const char *input = subject->input.file.path ? subject->input.file.path : "/dev/null";
	const char *output = subject->output.file.path;
	FL_AUTO_FREE char *line =
		fl_fill_in(intent->entry->value, FL_ARGV("stage", subject->stage, "input", input, "output", output));
	FL_SCOPED(fl_outcome) outcome = {0};
	FL_TRY(fl_run(subject->task,
	              &(struct fl_command){.argv = FL_ARGV("/bin/sh", "-c", line),
	                                   .folder = subject->folder,
	                                   .env = subject->env,
	                                   .input_path = output,
	                                   .merge_errors = true,
	                                   .time_limit = subject->time_limit},
	              &outcome));
	fl_span said = fl_span_trim(fl_buf_span(&outcome.output));
	said = fl_utf8_head(fl_span_from(said, fl_span_rfind(said, "\n") + 1), 300);
	if (outcome.status == 126 || outcome.status == 127)
		return fl_entry_blame(fl_error_new(FL_EUSAGE, "the check cannot be run: %.*s", FL_SPAN_ARG(said)),
		                      intent->entry);
	if (outcome.status)
		set_broken(
			finding,
			fl_format("fails its check `%s`%s%.*s", intent->entry->value, said.size ? ": " : "", FL_SPAN_ARG(said)),
			"exit status of the check", 0, outcome.status);
	return NULL;
}

static const char *missing_column(const fl_intent *intent, const fl_survey *survey)
{
	/* An empty JSON array has no columns to miss. */
	for (size_t i = 0; i < column_count(intent) && survey->profile.order.count; i++) {
		if (fl_schema_find(&survey->schema, fl_span_of(intent->columns.items[i])) == FL_NONE)
			return intent->columns.items[i];
	}
	return NULL;
}

fl_error *fl_intent_test(const fl_intent *intent, intent_subject *subject, fl_finding *finding)
{
	bool is_broken = finding->verdict == FL_STAGE_MISMATCH;
	if (is_broken && intent->kind != RELATION_SUM)
		return NULL;
	if (intent->kind == RELATION_CHECK)
		return test_command(intent, subject, finding);
	FL_TRY(fl_subject_survey(subject, &subject->output));
	const char *missing = missing_column(intent, subject->output.survey);
	if (missing && !is_broken)
		set_broken(finding, fl_format("has no column %s", missing), "missing columns", 0, 1);
	if (missing || intent->kind == RELATION_COLUMNS)
		return NULL;
	if (intent->kind == RELATION_ROWS || intent->kind == RELATION_SUM)
		return test_quantity(intent, subject, finding);
	return test_rows(intent, subject, finding);
}
