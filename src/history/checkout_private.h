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
	fl_strings bring; /* from the top */
	fl_names written; /* by fl_checkout_write since the last move */
	bool worktree;
	bool keep;
};

/* Makes the tree hold a commit, with its submodules at any depth. */
FL_MUST_USE fl_error *fl_checkout_fill(fl_checkout *checkout, const char *commit);
/* Removes a checkout's place, and unregisters the git worktree in it, if there is one. `repo` may be NULL. */
void fl_checkout_remove_place(fl_repo *repo, const char *place);
/* As fl_checkout_redirect, for a command that was given in the folder `here`. */
void fl_checkout_redirect_from(const fl_checkout *checkout, const char *here, const char *const *argv,
                               fl_redirected *out);
/* Removes what Python has cached of the source file at `path`. */
void fl_forget_bytecode(const char *path);
