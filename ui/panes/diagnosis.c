/* The Diagnosis view: the sentences with their conditions, the tree, and the best feature of each class. */
#include "explain.h"
#include "faultline/diagnose.h"

enum row_kind { HEADING_ROW, RULE_ROW, CONDITION_ROW, ALTERNATIVE_ROW, NODE_ROW, CLASS_ROW };

struct row {
	enum row_kind kind;
	const char *label; /* a heading, or the word before the rest */
	int indent;
	const struct fl_rule *rule;
	const struct fl_tree_node *node;
	const struct fl_feature *feature; /* where the row is in the source; NULL for a heading or a leaf */
	bool negated;
};

struct diagnosis_state {
	const fl_diagnosis *diagnosis;
	FL_VEC(struct row) rows;
};

static void release(struct view *view)
{
	free(((struct diagnosis_state *)view->state)->rows.items);
}

static void list_rule(struct diagnosis_state *state, const struct fl_rule *rule)
{
	FL_PUSH(state->rows, (struct row){RULE_ROW, .rule = rule, .feature = &rule->conditions.items[0].feature});
	FL_EACH (condition, rule->conditions)
		FL_PUSH(state->rows, (struct row){CONDITION_ROW, condition == rule->conditions.items ? "when " : "and  ", 1,
		                                  rule, .feature = &condition->feature, .negated = condition->negated});
	FL_EACH (alternative, rule->alternatives)
		FL_PUSH(state->rows, (struct row){ALTERNATIVE_ROW, "or   ", 1, rule, .feature = &alternative->feature});
}

static void list_node(struct diagnosis_state *state, size_t index, const char *label, int indent)
{
	const struct fl_tree_node *node = &state->diagnosis->tree.items[index];
	FL_PUSH(state->rows,
	        (struct row){NODE_ROW, label, indent, .node = node, .feature = node->is_leaf ? NULL : &node->feature});
	if (!node->is_leaf) {
		list_node(state, node->held, "yes ", indent + 1);
		list_node(state, node->not_held, "no  ", indent + 1);
	}
}

static void changed(struct view *view, unsigned kinds FL_UNUSED)
{
	struct diagnosis_state *state = view->state;
	const fl_diagnosis *diagnosis = state->diagnosis = view_data(view, FL_DIAGNOSIS);
	enum fl_feature_class order[FL_FEATURE_CLASS_COUNT];
	state->rows.count = 0;
	if (!diagnosis)
		return;
	FL_EACH (rule, diagnosis->rules)
		list_rule(state, rule);
	if (!diagnosis->rules.count)
		FL_PUSH(state->rows, (struct row){HEADING_ROW, .label = "No diagnosis"});
	if (diagnosis->tree.count > 1) {
		FL_PUSH(state->rows, (struct row){HEADING_ROW, .label = "Tree"});
		list_node(state, 0, "", 1);
	}
	size_t count = fl_diagnosis_classes(diagnosis, order);
	if (count)
		FL_PUSH(state->rows, (struct row){HEADING_ROW, .label = "Best of each class, by rho"});
	for (size_t i = 0; i < count; i++)
		FL_PUSH(state->rows, (struct row){CLASS_ROW, "", 1, .feature = &diagnosis->classes[order[i]].best});
}

static size_t row_count(const struct view *view)
{
	return ((const struct diagnosis_state *)view->state)->rows.count;
}

static void add_feature(const struct row *row, ui_line *out)
{
	const struct fl_feature *feature = row->feature;
	line_printf(out, row->kind == ALTERNATIVE_ROW ? ROLE_DIM : ROLE_TEXT, "%s%s%s%s", row->negated ? "never: " : "",
	            feature->text,
	            feature->kind != FL_FEATURE_LINE ? ""
	            : *feature->text                 ? " runs"
	                                             : "the line runs",
	            row->kind == NODE_ROW ? "?" : "");
	line_printf(out, ROLE_DIM, "  %s:%u", fl_path_name(feature->file), feature->line);
}

static void add_leaf(const struct fl_tree_node *node, ui_line *out)
{
	bool fails = node->failing > node->passing;
	line_printf(out, fails ? ROLE_VERDICT_MISMATCH : ROLE_VERDICT_MATCH, "%s %s",
	            glyph(fails ? GLYPH_CROSS : GLYPH_TICK), fails ? "fails" : "passes");
	line_printf(out, ROLE_DIM, "  %zu failing, %zu passing", node->failing, node->passing);
}

static void format_row(const struct view *view, size_t index, ui_line *out)
{
	const struct diagnosis_state *state = view->state;
	const struct row *row = &state->rows.items[index];
	line_pad(out, 2 * row->indent);
	line_puts(out, row->kind == HEADING_ROW ? ROLE_TITLE : ROLE_DIM, row->label);
	if (row->kind == CLASS_ROW)
		line_printf(out, ROLE_DIM, "%5.2f ", row->feature->rho);
	if (row->kind == RULE_ROW) {
		line_printf(out, ROLE_VERDICT_MISMATCH, "%s %zu of %zu failing", glyph(GLYPH_CROSS), row->rule->failing,
		            state->diagnosis->failed);
		line_printf(out, ROLE_DIM, ", %zu of %zu passing", row->rule->passing, state->diagnosis->passed);
	} else if (row->feature) {
		add_feature(row, out);
	} else if (row->node) {
		add_leaf(row->node, out);
	}
}

/* The row in full. */
static void copy_row(const struct view *view, size_t index, fl_buf *out)
{
	const struct diagnosis_state *state = view->state;
	const struct row *row = &state->rows.items[index];
	if (row->kind == RULE_ROW) {
		fl_buf_printf(out, "%s.", row->rule->text);
	} else if (row->feature) {
		fl_condition_text(&(struct fl_condition){*row->feature, row->negated}, out);
		fl_buf_printf(out, " (%s: held in %u failing and %u passing runs).", fl_feature_class_name(row->feature->kind),
		              row->feature->ef, row->feature->ep);
	}
}

static void footer(const struct view *view, ui_lines *out)
{
	const struct diagnosis_state *state = view->state;
	const fl_diagnosis *diagnosis = state->diagnosis;
	if (!state->rows.count)
		return;
	const struct fl_rule *rule = state->rows.items[view->cursor].rule;
	FL_SCOPED(fl_buf) text = {0};
	if (diagnosis->trust != FL_TRUST_SOUND)
		line_puts(lines_add(out), ROLE_LEVEL_WARN, fl_trust_warning(diagnosis->trust));
	else if (rule && rule->chance > FL_CHANCE_LIMIT)
		line_puts(lines_add(out), ROLE_LEVEL_WARN, "Chance could explain this one.");
	copy_row(view, view->cursor, &text);
	if (!text.size && diagnosis->tree.count)
		fl_diagnosis_figures(diagnosis, &text);
	if (text.size && view->height >= 8)
		line_add(lines_add(out), ROLE_TEXT, fl_buf_span(&text));
}

static void remark(const struct view *view, ui_line *out)
{
	const fl_diagnosis *diagnosis = ((const struct diagnosis_state *)view->state)->diagnosis;
	if (diagnosis && diagnosis->tree.count)
		line_printf(out, ROLE_DIM, "%s%d%% right, baseline %d%%", diagnosis->partial ? "partial, " : "",
		            fl_percentage(diagnosis->accuracy), fl_percentage(diagnosis->baseline));
}

static void select_row(const struct view *view, size_t index, struct selection *out)
{
	const struct fl_feature *feature = ((const struct diagnosis_state *)view->state)->rows.items[index].feature;
	out->file = feature ? feature->file : NULL;
	out->line = feature ? feature->line : 0;
}

/* In the view itself, the key diagnoses afresh. */
static void diagnose(struct view *view)
{
	if (row_count(view) && !(view_shown(view) && view_focused(view)))
		ui_show(view);
	else
		explain_run(view, FL_ARGV("diagnose"));
}

static const struct view_action actions[] = {
	{.name = "diagnose",
     .keys = "d",
     .help = "say when the failure happens",
     .run = diagnose,
     .flags = ACTION_ANYWHERE},
	{0},
};

const struct view_ops diagnosis_view = {
	.name = "diagnosis",
	.title = "Diagnosis",
	.pane = PANE_SUSPECTS,
	.when_empty = "No diagnosis yet. Try :diagnose -- pytest",
	.shows = FL_KIND_BIT(FL_DIAGNOSIS),
	.actions = actions,
	.state_size = sizeof(struct diagnosis_state),
	.release = release,
	.changed = changed,
	.row_count = row_count,
	.format_row = format_row,
	.remark = remark,
	.footer = footer,
	.select_row = select_row,
	.copy_row = copy_row,
};
