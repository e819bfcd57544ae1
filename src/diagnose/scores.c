/* How closely each feature, and each class of features, goes with failing. */
#include <math.h>

#include "matrix.h"

static double ratio(double above, double below)
{
	return below > 0 ? above / below : 0;
}

struct fl_feature_scores fl_feature_scores(const struct fl_feature *feature, size_t failed, size_t passed)
{
	double ef = feature->ef, ep = feature->ep, missed = (double)failed - ef;
	double of_failing = ratio(ef, (double)failed), of_passing = ratio(ep, (double)passed);
	return (struct fl_feature_scores){
		.ochiai = ratio(ef, sqrt((double)failed * (ef + ep))),
		.tarantula = ratio(of_failing, of_failing + of_passing),
		.dstar = ef > 0 && ep + missed == 0 ? INFINITY : ratio(ef * ef, ep + missed),
		.naish2 = ef - ep / ((double)passed + 1),
		.gp13 = ef * (1 + ratio(1, 2 * ep + ef)),
	};
}

/* Between two columns of zeroes and ones, rho is the phi coefficient. */
double fl_column_rho(const matrix *m, const struct column *column)
{
	double ef = column->ef, ep = column->ep, failed = (double)m->failed, passed = (double)m->passed;
	return ratio(ef * passed - ep * failed, sqrt((ef + ep) * (failed + passed - ef - ep) * failed * passed));
}

struct ranked {
	double value;
	size_t index;
};

static int by_value(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;
	return a->value != b->value ? FL_ORDER(a->value, b->value) : FL_ORDER(a->index, b->index);
}

/* Average ranks, less their mean. */
static double *centred_ranks(const double *values, size_t count)
{
	FL_AUTO_FREE struct ranked *sorted = fl_alloc(count + 1, sizeof *sorted);
	double *ranks = fl_alloc(count + 1, sizeof *ranks);
	for (size_t i = 0; i < count; i++)
		sorted[i] = (struct ranked){values[i], i};
	qsort(sorted, count, sizeof *sorted, by_value);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && sorted[end].value == sorted[first].value)
			end++;
		for (size_t i = first; i < end; i++)
			ranks[sorted[i].index] = ((double)(first + end) - (double)count) / 2;
	}
	return ranks;
}

double fl_spearman(const double *x, const double *y, size_t count)
{
	FL_AUTO_FREE double *a = centred_ranks(x, count);
	FL_AUTO_FREE double *b = centred_ranks(y, count);
	double ab = 0, aa = 0, bb = 0;
	for (size_t i = 0; i < count; i++) {
		ab += a[i] * b[i];
		aa += a[i] * a[i];
		bb += b[i] * b[i];
	}
	return ratio(ab, sqrt(aa * bb));
}

/* `ranking` has the features in order of rho. */
static void summarise(fl_diagnosis *diagnosis, const matrix *m, const struct ranked *ranking,
                      enum fl_feature_class kind)
{
	struct fl_class_summary *summary = &diagnosis->classes[kind];
	FL_AUTO_FREE double *in_failing = fl_alloc(m->features.count + 1, sizeof(double));
	FL_AUTO_FREE double *in_all = fl_alloc(m->features.count + 1, sizeof(double));
	double total = 0;
	for (size_t i = 0; i < m->features.count; i++) {
		const struct feature *feature = &m->features.items[ranking[i].index];
		const struct column *column = &m->columns.items[feature->column];
		if (feature->question->kind != kind)
			continue;
		if (!summary->features)
			summary->best = fl_matrix_describe(m, feature, &diagnosis->arena);
		total +=
			fl_feature_scores(&(struct fl_feature){.ef = column->ef, .ep = column->ep}, m->failed, m->passed).ochiai;
		in_failing[summary->features] = column->ef;
		in_all[summary->features++] = column->ef + column->ep;
	}
	summary->mean_ochiai = ratio(total, (double)summary->features);
	summary->rho = fl_spearman(in_failing, in_all, summary->features);
}

void fl_score_features(fl_diagnosis *diagnosis, const matrix *m, size_t top)
{
	FL_AUTO_FREE struct ranked *ranking = fl_alloc(m->features.count + 1, sizeof *ranking);
	for (size_t i = 0; i < m->features.count; i++)
		ranking[i] = (struct ranked){-fl_column_rho(m, &m->columns.items[m->features.items[i].column]), i};
	qsort(ranking, m->features.count, sizeof *ranking, by_value);
	for (size_t i = 0; i < m->features.count && (i < top || !top); i++)
		FL_PUSH(diagnosis->features, fl_matrix_describe(m, &m->features.items[ranking[i].index], &diagnosis->arena));
	for (enum fl_feature_class kind = 0; kind < FL_FEATURE_CLASS_COUNT; kind++)
		summarise(diagnosis, m, ranking, kind);
}
