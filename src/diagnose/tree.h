/* A decision tree over the matrix (CART, by entropy), and tests of how far it can be trusted. */
#pragma once

#include "matrix.h"

struct node {
	size_t failing, passing;
	const struct column *column; /* NULL for a leaf */
	size_t held, not_held;
};
typedef FL_VEC(struct node) tree;

/* Trains on some rows. The root is the first node. The caller frees `items`. */
tree fl_tree_train(const matrix *m, const word *rows, size_t depth);
static inline bool node_fails(const struct node *node)
{
	return node->failing > node->passing;
}

/* Sets the diagnosis's folds, accuracy, precision and recall by stratified cross-validation. */
FL_MUST_USE fl_error *fl_cross_validate(fl_diagnosis *diagnosis, fl_task *task, const matrix *m, size_t depth);
/* How often, with the verdicts of these rows shuffled, some column splits them as well as the best does now. */
double fl_split_chance(fl_task *task, const matrix *m, const word *rows);

/* Adds a rule for each path to a failing leaf. */
void fl_rules_from_tree(fl_diagnosis *diagnosis, fl_task *task, const matrix *m, const tree *nodes);
