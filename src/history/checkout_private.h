/* The inside of a checkout. Its place holds the tree, the commit that the tree is at, and our index files. */
#pragma once

#include "repository.h"

struct fl_checkout {
	fl_task *task;
	fl_repo *repo; /* NULL for a copy of a folder outside git */
	char *users_top;
	char *place;
	char *top;
	char *root;
	fl_scratch scratch;
	fl_strings bring;   /* from the top */
	fl_strings written; /* by fl_checkout_write since the last move */
	bool worktree;
	bool keep;
};

/* Makes the tree hold a commit, with its submodules at any depth. */
FL_MUST_USE fl_error *fl_checkout_fill(fl_checkout *checkout, const char *commit);
/* Unregisters a checkout that is a git worktree. */
void fl_checkout_leave_worktree(fl_checkout *checkout);
/* Removes what Python has cached of the source file at `path`. */
void fl_forget_bytecode(const char *path);
