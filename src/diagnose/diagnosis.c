/* From observations to a diagnosis. */
#include <math.h>

#include "tree.h"

void fl_diagnosis_free(fl_diagnosis *diagnosis)
{
	if (!diagnosis)
		return;
	FL_EACH (rule, diagnosis->rules) {
		free(rule->conditions.items);
		free(rule->alternatives.items);
	}
	free(diagnosis->rules.items);
	free(diagnosis->tree.items);
	free(diagnosis->features.items);
	fl_strings_free(&diagnosis->notes);
	fl_arena_free(&diagnosis->arena);
	free(diagnosis);
}

static void describe_tree(fl_diagnosis *diagnosis, const matrix *m, const tree *nodes)
{
	FL_EACH (node, *nodes) {
		struct fl_tree_node described = {node->failing, node->passing, !node->column, {0}, node->held, node->not_held};
		if (node->column)
			described.feature = fl_matrix_describe(m, node->column->best, &diagnosis->arena);
		FL_PUSH(diagnosis->tree, described);
	}
}

static enum fl_trust trust_in(const fl_diagnosis *diagnosis)
{
	if (!diagnosis->failed || !diagnosis->passed)
		return diagnosis->failed ? FL_TRUST_NO_PASS : FL_TRUST_NO_FAILURE;
	if (!diagnosis->rules.count)
		return FL_TRUST_NO_SPLIT;
	if (diagnosis->failed == 1)
		return FL_TRUST_ONE_FAILURE;
	if (diagnosis->rules.items[0].chance > FL_CHANCE_LIMIT)
		return FL_TRUST_CHANCE;
	return diagnosis->accuracy > diagnosis->baseline ? FL_TRUST_SOUND : FL_TRUST_NO_BETTER;
}

static fl_error *learn(fl_diagnosis *diagnosis, fl_task *task, const matrix *m,
                       const struct fl_diagnose_options *options)
{
	FL_AUTO_VEC tree nodes = fl_tree_train(m, m->all, options->depth);
	fl_score_features(diagnosis, m, options->top);
	describe_tree(diagnosis, m, &nodes);
	fl_rules_from_tree(diagnosis, task, m, &nodes);
	return fl_cross_validate(diagnosis, task, m, options->depth);
}

fl_error *fl_diagnose(fl_diagnosis **out, fl_task *task, const fl_observations *observations,
                      const struct fl_diagnose_options *options)
{
	FL_SCOPED(matrix) m = {0};
	fl_matrix_build(&m, observations, options);
	FL_AUTO(fl_diagnosis) *diagnosis = FL_NEW(fl_diagnosis);
	*diagnosis = (fl_diagnosis){
		.passed = m.passed,
		.failed = m.failed,
		.changed = observations->changed,
		.accuracy = NAN,
		.precision = NAN,
		.recall = NAN,
		.baseline = m.rows ? (double)FL_MAX(m.passed, m.failed) / (double)m.rows : NAN,
		.partial = observations->partial,
	};
	fl_strings_extend(&diagnosis->notes, fl_strings_argv(&observations->notes));
	for (size_t kind = 0; kind < FL_FEATURE_CLASS_COUNT; kind++)
		diagnosis->classes[kind].collected = observations->collected >> kind & 1;
	if (m.failed && m.passed)
		FL_TRY(learn(diagnosis, task, &m, options));
	if (options->matrix)
		fl_matrix_export(&m, options->matrix);
	diagnosis->trust = trust_in(diagnosis);
	*out = FL_TAKE(diagnosis);
	return NULL;
}

size_t fl_diagnosis_classes(const fl_diagnosis *diagnosis, enum fl_feature_class order[FL_FEATURE_CLASS_COUNT])
{
	size_t count = 0;
	for (enum fl_feature_class kind = 0; kind < FL_FEATURE_CLASS_COUNT; kind++) {
		if (!diagnosis->classes[kind].features)
			continue;
		size_t at = count++;
		for (; at && diagnosis->classes[order[at - 1]].best.rho < diagnosis->classes[kind].best.rho; at--)
			order[at] = order[at - 1];
		order[at] = kind;
	}
	return count;
}

int fl_percentage(double share)
{
	return share > 0 ? (int)(FL_MIN(share, 1) * 100 + 1e-9) : 0;
}

static void add_percentage(fl_buf *out, const char *before, double share)
{
	if (isnan(share))
		fl_buf_printf(out, "%sundefined", before);
	else
		fl_buf_printf(out, "%s%d%%", before, fl_percentage(share));
}

void fl_diagnosis_figures(const fl_diagnosis *diagnosis, fl_buf *out)
{
	fl_buf_printf(out, "On unseen runs (%zu folds): ", diagnosis->folds);
	add_percentage(out, "accuracy ", diagnosis->accuracy);
	add_percentage(out, " against a baseline of ", diagnosis->baseline);
	add_percentage(out, ", precision ", diagnosis->precision);
	add_percentage(out, ", recall ", diagnosis->recall);
	fl_buf_putc(out, '.');
}
