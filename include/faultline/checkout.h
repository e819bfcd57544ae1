/*
 * The user's git repository, which is only ever read, and checkouts of our own to run commands in. libgit2 does the
 * work, and `git` takes over where libgit2 fails or is silently wrong. One thread at a time may use each object.
 */
#pragma once

#include "faultline/run.h"

/* A commit's full name: 40 hexadecimal digits, or 64 in a SHA-256 repository. Empty for none. */
typedef struct fl_commit_id {
	char hex[65];
} fl_commit_id;

typedef struct fl_repo fl_repo;

/* Opens the repository that holds `folder`. If there is none, the error is FL_EUSAGE. `task` must outlive it. */
FL_MUST_USE fl_error *fl_repo_open(fl_repo **out, fl_task *task, const char *folder);
void fl_repo_free(fl_repo *repo);
FL_DEFINE_AUTO(fl_repo)

/* The commit that a branch, a tag, "HEAD~3" or the like means. */
FL_MUST_USE fl_error *fl_repo_resolve(fl_repo *repo, const char *revision, fl_commit_id *out);
/*
 * Appends a patch that `git apply` takes, with paths from the top: what a commit changed against its first parent, or
 * for a NULL revision the uncommitted changes against HEAD, untracked files included.
 */
FL_MUST_USE fl_error *fl_repo_diff(fl_repo *repo, const char *revision, fl_buf *out);
/* The file that a patch's "+++ b/PATH" line names, without git's quoting; NULL for any other line. */
char *fl_diff_new_path(fl_span line);

typedef struct fl_checkout fl_checkout;

/* All zeroes: a temporary copy of the working tree as it is now, without ignored files. */
struct fl_checkout_options {
	const char *revision; /* NULL: tracked and untracked files as they are, or all of a folder outside git */
	bool ignored;         /* also copy what git ignores, such as node_modules; not Python's environments or caches */
	const char *const *bring; /* files and folders, relative to the project, that are the user's at every revision */
	bool worktree;            /* a real `git worktree`, for builds that need .git; it needs a revision */
	const char *place;        /* a folder of ours to live in; NULL for a temporary one */
	bool keep;                /* `place` outlives the checkout, and opening it again keeps its build outputs */
};

/* `root` is the project's: absolute, with links resolved. Submodules are filled. `task` must outlive the checkout. */
FL_MUST_USE fl_error *fl_checkout_open(fl_checkout **out, fl_task *task, const char *root,
                                       const struct fl_checkout_options *options);
/* Removes its files, unless they are to be kept. */
void fl_checkout_free(fl_checkout *checkout);
FL_DEFINE_AUTO(fl_checkout)

/* What stands for the top of the work tree, and for the project's root, which may lie below the top. */
const char *fl_checkout_top(const fl_checkout *checkout);
const char *fl_checkout_root(const fl_checkout *checkout);
/*
 * Moves a checkout that was opened at a revision to another, undoing edits to tracked files. Build outputs, and the
 * times of unchanged files, stay.
 */
FL_MUST_USE fl_error *fl_checkout_move(fl_checkout *checkout, const char *revision);
/*
 * Replaces a file, given from the top, never writing through a link. `mode` is git's: 0100644, 0100755, 0120000 for a
 * link, or 0 to remove it. Python's cached bytecode goes too: it misses an edit of the same size in the same second.
 */
FL_MUST_USE fl_error *fl_checkout_write(fl_checkout *checkout, const char *path, unsigned mode, fl_span contents);

/* A command as it must be run to use a checkout: `FL_SCOPED(fl_redirected) redirected = {0};`. */
typedef struct fl_redirected {
	fl_strings argv;
	fl_strings env; /* for fl_command.env */
	char *folder;   /* the counterpart of our current folder, else of the project's root */
} fl_redirected;
/*
 * Points at the checkout whatever points into the user's tree: words of `argv` (which may be NULL), search paths such
 * as PYTHONPATH, and editable Python installs. What only the user's tree has, such as .venv/bin/python, stays there.
 */
void fl_checkout_redirect(const fl_checkout *checkout, const char *const *argv, fl_redirected *out);
void fl_redirected_free(fl_redirected *redirected);
/* A file of the user's own tree that a command's output names, though the checkout has it too; else NULL. */
char *fl_checkout_escape(const fl_checkout *checkout, fl_span output);
