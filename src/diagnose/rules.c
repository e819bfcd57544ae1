/* Turns each path to a failing leaf into a sentence, with no more conditions or negations than it needs. */
#include "tree.h"

#define ALTERNATIVE_LIMIT 3

struct term {
	const struct feature *feature;
	bool negated;
	double chance; /* of the split that it came from */
};

struct path {
	struct term terms[FL_DEPTH_LIMIT];
	size_t count;
};

struct reading {
	fl_diagnosis *diagnosis;
	fl_task *task;
	const matrix *m;
	const tree *nodes;
};

/* The rows that meet all of a path's terms but the one at `skip`. */
static word *rows_meeting(const matrix *m, const struct path *path, size_t skip)
{
	word *rows = rows_where(m, m->all, m->all, false);
	for (size_t t = 0; t < path->count; t++) {
		const word *held = m->columns.items[path->terms[t].feature->column].held;
		for (size_t i = 0; t != skip && i < m->words; i++)
			rows[i] &= path->terms[t].negated ? ~held[i] : held[i];
	}
	return rows;
}

static size_t passing_among(const matrix *m, const word *rows)
{
	return rows_in_both(m, rows, rows) - rows_in_both(m, rows, m->failing);
}

/* Drops each term that keeps out no passing run. */
static void shorten(const matrix *m, struct path *path)
{
	for (size_t t = 0; t < path->count && path->count > 1;) {
		FL_AUTO_FREE word *with = rows_meeting(m, path, FL_NONE);
		FL_AUTO_FREE word *without = rows_meeting(m, path, t);
		if (passing_among(m, without) > passing_among(m, with))
			t++;
		else
			memmove(&path->terms[t], &path->terms[t + 1], (--path->count - t) * sizeof *path->terms);
	}
}

/* For each column, whether it could stand, without a negation, in place of one term and select the same rows. */
static bool *stand_ins(const matrix *m, const struct path *path, size_t term)
{
	FL_AUTO_FREE word *selected = rows_meeting(m, path, FL_NONE);
	FL_AUTO_FREE word *others = rows_meeting(m, path, term);
	bool *fits = fl_alloc(m->columns.count, sizeof *fits);
	for (size_t c = 0; c < m->columns.count; c++) {
		size_t i = 0;
		while (i < m->words && (others[i] & m->columns.items[c].held[i]) == selected[i])
			i++;
		fits[c] = i == m->words;
	}
	return fits;
}

static void restate(const matrix *m, struct path *path, size_t term)
{
	FL_AUTO_FREE bool *fits = stand_ins(m, path, term);
	for (size_t c = 0; c < m->columns.count; c++) {
		if (fits[c]) {
			path->terms[term].feature = m->columns.items[c].best;
			path->terms[term].negated = false;
			return;
		}
	}
}

static bool is_new_place(const struct fl_rule *rule, const struct question *question)
{
	const struct fl_feature *last = &rule->conditions.items[rule->conditions.count - 1].feature;
	bool is_new = last->line != question->line || !fl_str_equal(last->file, question->file);
	FL_EACH (other, rule->alternatives)
		is_new &= other->feature.line != question->line || !fl_str_equal(other->feature.file, question->file);
	return is_new;
}

static void add_alternatives(const struct reading *reading, const struct path *path, struct fl_rule *rule)
{
	const matrix *m = reading->m;
	FL_AUTO_FREE bool *fits = stand_ins(m, path, path->count - 1);
	FL_EACH (feature, m->features) {
		if (fits[feature->column] && rule->alternatives.count < ALTERNATIVE_LIMIT &&
		    is_new_place(rule, feature->question))
			FL_PUSH(rule->alternatives,
			        (struct fl_condition){.feature = fl_matrix_describe(m, feature, &reading->diagnosis->arena)});
	}
}

/* Whether the second can be said without naming its line again. */
static bool continues(const struct fl_condition *first, const struct fl_condition *second)
{
	return !first->negated && !second->negated && second->feature.kind != FL_FEATURE_LINE &&
	       first->feature.line == second->feature.line && fl_str_equal(first->feature.file, second->feature.file);
}

static const char *sentence(fl_diagnosis *diagnosis, const struct fl_rule *rule)
{
	FL_SCOPED(fl_buf) text = {0};
	FL_EACH (condition, rule->conditions) {
		if (text.size && continues(condition - 1, condition)) {
			fl_buf_printf(&text, " and %s", condition->feature.text);
			continue;
		}
		fl_buf_puts(&text, text.size ? ", and " : "fails when ");
		fl_condition_text(condition, &text);
	}
	return fl_arena_format(&diagnosis->arena, "%s (%zu of %zu failing, %zu of %zu passing)", fl_buf_str(&text),
	                       rule->failing, diagnosis->failed, rule->passing, diagnosis->passed);
}

static void add_rule(const struct reading *reading, struct path path)
{
	const matrix *m = reading->m;
	fl_diagnosis *diagnosis = reading->diagnosis;
	struct fl_rule rule = {0};
	shorten(m, &path);
	for (size_t t = 0; t < path.count; t++) {
		restate(m, &path, t);
		FL_PUSH(rule.conditions, (struct fl_condition){fl_matrix_describe(m, path.terms[t].feature, &diagnosis->arena),
		                                               path.terms[t].negated});
		rule.chance = FL_MAX(rule.chance, path.terms[t].chance);
	}
	FL_AUTO_FREE word *rows = rows_meeting(m, &path, FL_NONE);
	rule.failing = rows_in_both(m, rows, m->failing);
	rule.passing = passing_among(m, rows);
	rule.text = sentence(diagnosis, &rule);
	add_alternatives(reading, &path, &rule);
	size_t at = diagnosis->rules.count;
	FL_PUSH(diagnosis->rules, rule);
	for (; at && diagnosis->rules.items[at - 1].failing < rule.failing; at--)
		diagnosis->rules.items[at] = diagnosis->rules.items[at - 1];
	diagnosis->rules.items[at] = rule;
}

static bool has_failing_leaf(const tree *nodes, const struct node *node)
{
	if (!node->column)
		return node_fails(node);
	return has_failing_leaf(nodes, &nodes->items[node->held]) || has_failing_leaf(nodes, &nodes->items[node->not_held]);
}

static void walk(const struct reading *reading, const struct node *node, struct path path)
{
	if (!has_failing_leaf(reading->nodes, node))
		return;
	if (!node->column) {
		if (path.count)
			add_rule(reading, path);
		return;
	}
	FL_AUTO_FREE word *rows = rows_meeting(reading->m, &path, FL_NONE);
	struct term *term = &path.terms[path.count++];
	*term = (struct term){node->column->best, false, fl_split_chance(reading->task, reading->m, rows)};
	walk(reading, &reading->nodes->items[node->held], path);
	term->negated = true;
	walk(reading, &reading->nodes->items[node->not_held], path);
}

void fl_rules_from_tree(fl_diagnosis *diagnosis, fl_task *task, const matrix *m, const tree *nodes)
{
	fl_task_progress(task, "Testing the splits against chance", 0, 0);
	walk(&(struct reading){diagnosis, task, m, nodes}, nodes->items, (struct path){0});
}
