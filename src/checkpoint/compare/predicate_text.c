/* A predicate as JSON and in words. */
#include <math.h>

#include "predicate.h"

/* The number with the fewest digits that is above `after` and at most `up_to`: 0 between -3.10 and 0.55. */
static double roundest(double after, double up_to)
{
	if (isinf(after) || isinf(up_to))
		return up_to;
	if (after < 0 && up_to >= 0)
		return 0;
	for (int power = 15; power >= -12; power--) {
		double scale = pow(10, abs(power));
		double round = power >= 0 ? floor(up_to / scale) * scale : floor(up_to * scale) / scale;
		if (round > after && round <= up_to)
			return round;
	}
	return up_to;
}

static json_t *threshold_json(const struct column_facts *facts, const struct bound *after, const struct bound *up_to)
{
	if (facts->is_date)
		return fl_json_text(up_to->date);
	return fl_amount_json(roundest(after->position, up_to->position));
}

static json_t *value_of(const explainer *e, const struct column_facts *facts, enum test test)
{
	if (test == TEST_AT_LEAST)
		return threshold_json(facts, &facts->below, &facts->low);
	if (test == TEST_BELOW)
		return threshold_json(facts, &facts->high, &facts->above);
	struct cell cell = test == TEST_EQUAL ? facts->values[0].cell : facts->foreign[test - TEST_FOREIGN].cell;
	return cell.type == CELL_ABSENT && e->side->boundary.dialect.format != FORMAT_CSV ? json_null()
	                                                                                  : fl_cell_json(cell);
}

/* Combining marks, no-break and zero-width spaces. */
static bool has_unseen_characters(fl_span text)
{
	return fl_pattern_match(FL_PATTERN("\\xcc|\\xc2\\xa0|\\xe2\\x80[\\x8b-\\x8d\\xaf]|\\xef\\xbb\\xbf"), text, NULL, 0);
}

/* Bare, a value would lose its outer blanks, line breaks, colour codes and all after a NUL. */
static bool needs_quotes(fl_span text, bool in_sentence)
{
	return text.size != fl_span_trim(text).size ||
	       fl_pattern_match(FL_PATTERN("[\\n\\r\\t\\x00]|\\x1b\\["), text, NULL, 0) ||
	       (in_sentence && (!text.size || fl_span_has(text, ",")));
}

size_t fl_buf_add_value(fl_buf *out, const json_t *value, size_t limit, bool in_sentence)
{
	fl_span plain = {json_string_value(value), json_string_length(value)};
	FL_SCOPED(fl_buf) text = {0};
	if (plain.data && has_unseen_characters(plain))
		fl_buf_add_safe(&text, plain, FL_SAFE_ASCII);
	else if (plain.data && !needs_quotes(plain, in_sentence))
		fl_buf_add(&text, plain);
	else if (value)
		fl_buf_add_json(&text, value, false);
	else if (in_sentence)
		fl_buf_puts(&text, "nothing");
	fl_span rest = fl_buf_span(&text);
	size_t length = 0;
	for (; rest.size && length < limit; length++)
		fl_utf8_next(&rest);
	fl_buf_printf(out, "%.*s%s", (int)(text.size - rest.size), fl_buf_str(&text), rest.size ? "..." : "");
	return length + (rest.size ? strlen("...") : 0);
}

static int compare_conditions(const void *a, const void *b)
{
	const struct condition *x = a, *y = b;
	return x->facts != y->facts ? FL_ORDER(x->facts, y->facts) : FL_ORDER(x->test, y->test);
}

json_t *fl_predicate_json(const explainer *e, const predicate *p)
{
	static const char *const operators[] = {"=", ">=", "<", "!="};
	predicate sorted = *p;
	qsort(sorted.items, sorted.count, sizeof(*sorted.items), compare_conditions);
	FL_SCOPED(fl_buf) text = {0};
	json_t *conditions = json_array();
	for (size_t i = 0; i < sorted.count; i++) {
		const struct column_facts *facts = &e->columns.items[sorted.items[i].facts];
		const char *column = fl_column_name(e->side, facts->column);
		const char *op = operators[FL_MIN(sorted.items[i].test, (enum test)TEST_FOREIGN)];
		json_t *value = value_of(e, facts, sorted.items[i].test);
		fl_buf_printf(&text, "%s%s %s ", i ? " and " : "", column, op);
		fl_buf_add_value(&text, value, 80, true);
		json_array_append_new(conditions,
		                      json_pack("{so ss so}", "column", fl_json_text(column), "op", op, "value", value));
	}
	return json_pack("{so so sI sb sI sI}", "predicate", fl_json_text(p->count ? fl_buf_str(&text) : "every row"),
	                 "conditions", conditions, "rows", (json_int_t)p->affected + (json_int_t)p->others, "exact",
	                 p->affected == e->affected && !p->others, "affected", (json_int_t)e->affected, "affected_selected",
	                 (json_int_t)p->affected);
}

void fl_explanation_add_clause(fl_buf *text, const json_t *explanation)
{
	if (!json_array_size(json_object_get(explanation, "conditions")))
		return;
	int64_t affected = fl_json_get_int(explanation, "affected");
	int64_t selected = fl_json_get_int(explanation, "affected_selected");
	int64_t others = fl_json_get_int(explanation, "rows") - selected;
	if (selected < affected)
		fl_buf_printf(text, ", %s of them with ", FL_GROUPED(selected));
	else
		fl_buf_puts(text, affected == 1 ? ", the one with " : ", all with ");
	fl_buf_puts(text, fl_json_get_text(explanation, "predicate"));
	if (others)
		fl_buf_printf(text, " (like %s other%s)", FL_GROUPED(others), fl_plural((uint64_t)others));
}
