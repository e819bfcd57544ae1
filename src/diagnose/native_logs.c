/*
 * Turns the logs of src/probes/hooks/hooks.c into observations. They are read twice: only all of them together show
 * which jumps are branches and which lines are loops.
 */
#include <ctype.h>
#include <inttypes.h>

#include "native_places.h"
#include "observe.h"

#define QUOTE_LIMIT 72
#define NATIVE_CLASSES                                                                                     \
	(1U << FL_FEATURE_LINE | 1U << FL_FEATURE_BRANCH | 1U << FL_FEATURE_FUNCTION | 1U << FL_FEATURE_LOOP | \
	 1U << FL_FEATURE_SCALAR_PAIR)

struct fact {
	char letter;
	uint64_t module, address, other, outcome;
	fl_span text;
};

struct exits {
	uint64_t first;
	bool several;
};

struct loop {
	size_t point, line_point;
};

typedef struct log_reader {
	const observer *o;
	place_finder *finder;
	fl_names sources;
	FL_VEC(struct exits) exits; /* where control went from each address in `sources` */
	fl_names loop_points;
	FL_VEC(struct loop) loops;
	bool is_clang;
	size_t run;
} log_reader;

static void log_reader_free(log_reader *r)
{
	place_finder_free(r->finder);
	fl_names_free(&r->sources);
	fl_names_free(&r->loop_points);
	free(r->exits.items);
	free(r->loops.items);
}

static bool parse_fact(fl_span line, struct fact *fact)
{
	uint64_t *const numbers[] = {&fact->module, &fact->address, &fact->other, &fact->outcome};
	fl_span field;
	if (!fl_span_next(&line, ' ', &field) || field.size != 1)
		return false;
	fact->letter = field.data[0];
	for (size_t i = 0; i < FL_COUNT(numbers); i++) {
		char digits[17] = "";
		if (!fl_span_next(&line, ' ', &field) || field.size >= sizeof digits)
			return false;
		memcpy(digits, field.data, field.size);
		*numbers[i] = strtoull(digits, NULL, 16);
	}
	fact->text = line;
	return true;
}

static size_t point_at(const log_reader *r, enum fl_feature_class kind, struct place place, fl_span name,
                       const char *other)
{
	name = fl_span_trim(name);
	FL_AUTO_FREE char *text =
		name.size > QUOTE_LIMIT ? fl_format("%.*s...", QUOTE_LIMIT - 3, name.data) : fl_span_dup(name);
	return place.file
	           ? fl_observed_point(r->o->observations, &(struct question){kind, place.file, place.line, text, other})
	           : FL_NONE;
}

/* The line without the brace that opens its block. */
static fl_span statement_of(struct place place)
{
	fl_span text = fl_span_trim(place.source);
	fl_span_eat(&text, "} ");
	return fl_span_ends(text, " {") ? fl_span_head(text, text.size - 2) : text;
}

static struct exits *exits_of(log_reader *r, const struct fact *fact)
{
	const uint64_t key[] = {fact->module, fact->address};
	size_t number = fl_names_add(&r->sources, (fl_span){(const char *)key, sizeof key});
	if (number == r->exits.count)
		FL_PUSH(r->exits, (struct exits){.first = fact->other});
	return &r->exits.items[number];
}

static bool is_loop(struct place place)
{
	fl_span text = statement_of(place);
	return fl_span_starts(text, "for") || fl_span_starts(text, "while") || fl_span_starts(text, "do");
}

/* FL_NONE for a jump back that is no loop statement's. */
static size_t loop_of(log_reader *r, const struct fact *fact)
{
	struct place place = place_finder_find(r->finder, fact->module, r->is_clang ? fact->other : fact->address);
	if (!is_loop(place))
		place = place_finder_find(r->finder, fact->module, r->is_clang ? fact->address : fact->other);
	size_t point = is_loop(place) ? point_at(r, FL_FEATURE_LOOP, place, statement_of(place), "") : FL_NONE;
	if (point != FL_NONE &&
	    fl_names_add(&r->loop_points, (fl_span){(const char *)&point, sizeof point}) == r->loops.count)
		FL_PUSH(r->loops, (struct loop){point, point_at(r, FL_FEATURE_LINE, place, statement_of(place), "")});
	return point;
}

static void survey(log_reader *r, const struct fact *fact)
{
	if (fact->letter == 'M') {
		FL_AUTO_FREE char *path = fl_span_dup(fact->text);
		place_finder_add(r->finder, fact->module, path);
	} else if (fact->letter == 'E') {
		struct exits *exits = exits_of(r, fact);
		exits->several |= exits->first != fact->other;
	}
}

static void add_branch(log_reader *r, const struct fact *fact, struct place from)
{
	struct place to = place_finder_find(r->finder, fact->module, fact->other);
	if (!to.file || !exits_of(r, fact)->several)
		return;
	FL_AUTO_FREE char *target =
		to.line == from.line ? fl_format("column %u", to.column) : fl_format("line %u", to.line);
	fl_observed(r->o->observations, r->run, point_at(r, FL_FEATURE_BRANCH, from, statement_of(from), target), SAW_TRUE);
}

static bool consists_of(fl_span text, int (*is_letter)(int))
{
	for (size_t i = 0; i < text.size; i++) {
		unsigned char byte = (unsigned char)text.data[i];
		if (!is_letter(byte) && !isdigit(byte) && byte != '_')
			return false;
	}
	return true;
}

static bool looks_constant(fl_span text)
{
	fl_span_eat(&text, "-");
	return text.size && (isdigit((unsigned char)text.data[0]) || text.data[0] == '\'' ||
	                     fl_span_starts(text, "sizeof") || consists_of(text, isupper));
}

/* gcc reorders all but plain variables and adjusts constants. Where the order is unknown, only equality is kept. */
static void add_comparison(log_reader *r, const struct fact *fact, struct place place)
{
	fl_span left, right;
	bool found = fl_comparison_operands(place.source, place.column, &left, &right), has_constant = fact->letter == 'K';
	FL_AUTO_FREE char *unnamed =
		fl_format("%s compared at column %u", has_constant ? "the value" : "one value", place.column);
	FL_AUTO_FREE char *other = has_constant ? fl_format("%" PRId64, (int64_t)fact->other)
	                           : found      ? fl_span_dup(right)
	                                        : fl_strdup("the other");
	bool ordered =
		has_constant || (found && (r->is_clang || (consists_of(left, isalpha) && consists_of(right, isalpha))));
	if (found && has_constant && looks_constant(left) != looks_constant(right))
		left = looks_constant(left) ? right : left;
	else if (!found || has_constant)
		left = fl_span_of(unnamed);
	enum outcome outcome = SAW_LESS + (enum outcome)(fact->outcome & 3);
	fl_observed(r->o->observations, r->run, point_at(r, FL_FEATURE_SCALAR_PAIR, place, left, other),
	            ordered || outcome == SAW_EQUAL ? outcome : SAW_UNEQUAL);
}

static void add_fact(log_reader *r, const struct fact *fact)
{
	fl_observations *observations = r->o->observations;
	struct place place = place_finder_find(r->finder, fact->module, fact->address);
	if (fact->letter == 'B') {
		r->is_clang = fact->outcome;
		fl_observed(observations, r->run, point_at(r, FL_FEATURE_LINE, place, statement_of(place), ""), SAW_TRUE);
	} else if (fact->letter == 'F' && place.function) {
		FL_AUTO_FREE char *title = fl_format("%s()", place.function);
		fl_observed(observations, r->run, point_at(r, FL_FEATURE_FUNCTION, place, fl_span_of(title), ""), SAW_TRUE);
	} else if (fact->letter == 'E') {
		add_branch(r, fact, place);
	} else if (fact->letter == 'L') {
		fl_observed(observations, r->run, loop_of(r, fact), fact->outcome == 1 ? SAW_ONE : SAW_MANY);
	} else if (fact->letter == 'C' || fact->letter == 'K') {
		add_comparison(r, fact, place);
	} else if (fact->letter == 'P') {
		observations->partial = true;
	}
}

/* A run fails until its log shows a clean exit. */
static void add_judged_fact(log_reader *r, const struct fact *fact)
{
	fl_observations *observations = r->o->observations;
	if (fact->letter == 'R') {
		FL_AUTO_FREE char *id = fl_format("%zu: %.*s", observations->verdicts.count + 1, FL_SPAN_ARG(fact->text));
		r->run = fl_observed_run(observations, id);
		observations->verdicts.items[r->run] = FL_TEST_FAILED;
	} else if (r->run != FL_NONE && fact->letter == 'X') {
		observations->verdicts.items[r->run] = !fact->outcome        ? FL_TEST_PASSED
		                                       : fact->outcome == 77 ? FL_TEST_SKIPPED
		                                                             : FL_TEST_FAILED;
	} else if (r->run != FL_NONE) {
		add_fact(r, fact);
	}
}

static fl_error *read_log(log_reader *r, const char *path, void (*add)(log_reader *r, const struct fact *fact))
{
	FL_AUTO(fl_reader) *lines = NULL;
	FL_TRY(fl_reader_open(&lines, r->o->task, path));
	struct fact fact;
	for (fl_span line; fl_reader_next(lines, &line);) {
		if (parse_fact(line, &fact))
			add(r, &fact);
	}
	return fl_reader_take_error(lines);
}

static bool saw(const fl_observations *observations, size_t run, size_t point, enum outcome outcome)
{
	const struct run_set *set = point == FL_NONE ? NULL : &observations->points.items[point].seen[outcome];
	return set && run / 64 < set->count && set->words[run / 64] >> run % 64 & 1;
}

/* A loop went round zero times in a run that reached its line and never jumped back. */
static void add_idle_loops(const log_reader *r)
{
	fl_observations *observations = r->o->observations;
	FL_EACH (loop, r->loops) {
		for (size_t run = 0; run < observations->verdicts.count; run++) {
			if (saw(observations, run, loop->line_point, SAW_TRUE) && !saw(observations, run, loop->point, SAW_ONE) &&
			    !saw(observations, run, loop->point, SAW_MANY))
				fl_observed(observations, run, loop->point, SAW_ZERO);
		}
	}
}

fl_error *fl_native_logs_read(const observer *o, const native_build *build, bool by_status)
{
	FL_SCOPED(log_reader) r = {.o = o, .finder = place_finder_new(build->root)};
	FL_SCOPED(fl_strings) paths = {0};
	FL_TRY(fl_folder_files(build->logs, &paths));
	FL_EACH (path, paths)
		FL_TRY(read_log(&r, *path, survey));
	FL_EACH (path, paths) {
		uint64_t run = FL_NONE;
		if (!by_status &&
		    (!fl_span_to_u64(fl_span_of(fl_path_name(*path)), &run) || run >= o->observations->verdicts.count))
			continue;
		r.run = run;
		FL_TRY(read_log(&r, *path, by_status ? add_judged_fact : add_fact));
		o->observations->collected |= NATIVE_CLASSES;
	}
	add_idle_loops(&r);
	return NULL;
}
