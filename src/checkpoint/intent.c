/* Reading typed values and relations, and saying them back. */
#include "intent.h"

#include <math.h>

#include "pipeline.h"

static const struct {
	const char *key;
	const char *form;
} kinds[] = {
	[RELATION_ROWS] = {"rows", "a count, a range such as 10..20, kept, not-more or not-fewer"},
	[RELATION_SUM] = {"sum", "a column and then a number, a range such as 10..20, kept, or kept from COLUMN"},
	[RELATION_RANGE] = {"range", "a column and then a range such as 0..100, 0.. or ..100"},
	[RELATION_UNIQUE] = {"unique", "one or more columns, between commas"},
	[RELATION_NOT_NULL] = {"not-null", "one or more columns, between commas"},
	[RELATION_COLUMNS] = {"columns", "one or more columns, between commas"},
	[RELATION_CHECK] = {"check", "a shell command"},
};

static size_t kind_of(const char *key)
{
	for (size_t i = 0; i < FL_COUNT(kinds); i++) {
		if (fl_str_equal(kinds[i].key, key))
			return i;
	}
	return FL_NONE;
}

bool fl_is_relation_key(const char *key)
{
	return kind_of(key) != FL_NONE;
}

void fl_intent_free(fl_intent *intent)
{
	fl_strings_free(&intent->columns);
}

static bool parse_number(fl_span text, double *out)
{
	struct number number;
	if (!fl_cell_number((struct cell){text.data, (uint32_t)text.size, CELL_FIELD}, &number))
		return false;
	*out = fl_number_value(&number);
	return true;
}

static bool parse_bounds(fl_intent *out, fl_span text)
{
	static const char *const relative[] = {[AS_IN_INPUT] = "kept", "not-more", "not-fewer"};
	for (out->bounds = AT_LEAST_INPUT; out->bounds != FIXED_BOUNDS; out->bounds--) {
		if (fl_span_is(text, relative[out->bounds]))
			return out->kind != RELATION_RANGE;
	}
	fl_span low = text, high = text;
	fl_span_cut(text, "..", &low, &high);
	out->low = -INFINITY;
	out->high = INFINITY;
	return (low.size || high.size) && (!low.size || parse_number(low, &out->low)) &&
	       (!high.size || parse_number(high, &out->high)) && out->low <= out->high;
}

/* A column's name may hold blanks, so the bounds are the last word. */
static bool parse_column_and_bounds(fl_intent *out, fl_span text)
{
	fl_span from = {0};
	fl_span_cut(text, " from ", &text, &from);
	size_t blank = fl_span_rfind(text, " ");
	if (blank == FL_NONE || !parse_bounds(out, fl_span_from(text, blank + 1)))
		return false;
	fl_span column = fl_span_trim(fl_span_head(text, blank));
	fl_strings_take(&out->columns, fl_span_dup(column));
	fl_strings_take(&out->columns, fl_span_dup(from.size ? fl_span_trim(from) : column));
	return !from.size || out->bounds != FIXED_BOUNDS;
}

static bool parse_value(fl_intent *out, fl_span text)
{
	switch (out->kind) {
	case RELATION_ROWS:
		return parse_bounds(out, text) && out->high >= 0;
	case RELATION_SUM:
	case RELATION_RANGE:
		return parse_column_and_bounds(out, text);
	case RELATION_CHECK:
		return text.size;
	default:
		fl_split_list(text, &out->columns);
		return out->columns.count;
	}
}

fl_error *fl_intent_parse(fl_intent *out, const struct fl_ini_entry *entry)
{
	*out = (fl_intent){.kind = (enum relation_kind)kind_of(entry->key), .entry = entry};
	if (parse_value(out, fl_span_of(entry->value)))
		return NULL;
	return fl_error_new(FL_EINPUT, "%s is '%s'; it must be %s", entry->key, entry->value, kinds[out->kind].form);
}

void fl_buf_add_typed_number(fl_buf *out, double value)
{
	int decimals = value == round(value) ? 0 : 2;
	while (decimals < 7 && fabs(value * pow(10, decimals) - round(value * pow(10, decimals))) > 1e-4)
		decimals++;
	fl_buf_add_amount(out, value, decimals);
}

static void add_bounds(const fl_intent *intent, fl_buf *out)
{
	static const char *const relative[] = {[AS_IN_INPUT] = "kept", "not rising", "not falling"};
	if (intent->bounds != FIXED_BOUNDS) {
		fl_buf_puts(out, relative[intent->bounds]);
		return;
	}
	fl_buf_puts(out, isinf(intent->low) ? "at most " : isinf(intent->high) ? "at least " : "");
	fl_buf_add_typed_number(out, isinf(intent->low) ? intent->high : intent->low);
	if (isfinite(intent->low) && isfinite(intent->high) && intent->low < intent->high) {
		fl_buf_puts(out, " to ");
		fl_buf_add_typed_number(out, intent->high);
	}
}

void fl_intent_describe(const fl_intent *intent, fl_buf *out)
{
	switch (intent->kind) {
	case RELATION_ROWS:
		fl_buf_puts(out, intent->bounds == FIXED_BOUNDS ? "" : "rows ");
		add_bounds(intent, out);
		fl_buf_puts(out, intent->bounds != FIXED_BOUNDS ? "" : intent->high == 1 ? " row" : " rows");
		break;
	case RELATION_SUM:
	case RELATION_RANGE:
		fl_buf_printf(out, "%s%s ", intent->kind == RELATION_RANGE ? "each " : "", intent->columns.items[0]);
		add_bounds(intent, out);
		break;
	case RELATION_CHECK:
		fl_buf_puts(out, "passes its check");
		break;
	default:
		fl_buf_printf(out, "%s %s", intent->entry->value,
		              intent->kind == RELATION_UNIQUE     ? "unique"
		              : intent->kind == RELATION_NOT_NULL ? "not null"
		                                                  : "present");
	}
}
