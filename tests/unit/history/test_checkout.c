/* Copies of the working tree, and diffs, which other verbs build on. */
#include "support.h"

#include "faultline/checkout.h"

static void run_in(const fl_scratch *folder, const char *script)
{
	const char *const *env = FL_ARGV("GIT_CONFIG_GLOBAL=/dev/null", "GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE");
	assert_ok(fl_run_checked(
		NULL, &(struct fl_command){.argv = FL_ARGV("sh", "-ec", script), .folder = folder->path, .env = env}, NULL));
}

static void make_project(fl_scratch *folder)
{
	assert_ok(fl_scratch_make(folder));
	run_in(folder, "git init -q; echo old >edited; echo x >deleted; printf 'out\\nenv\\n' >.gitignore; git add .;"
	               "git -c user.name=t -c user.email=t@example.com commit -qm start;"
	               "echo new >edited; rm deleted; echo x >untracked; mkdir out env; touch out/built env/pyvenv.cfg");
}

static void assert_files(const char *root, struct fl_checkout_options options, const char *expected)
{
	FL_AUTO(fl_checkout) *checkout = NULL;
	FL_SCOPED(fl_strings) paths = {0};
	FL_SCOPED(fl_buf) names = {0};
	assert_ok(fl_checkout_open(&checkout, NULL, root, &options));
	assert_ok(fl_folder_files(fl_checkout_root(checkout), &paths));
	FL_EACH (path, paths)
		fl_buf_printf(&names, "%s ", fl_path_below(fl_checkout_root(checkout), *path));
	assert_string_equal(fl_buf_str(&names), expected);
}

static void holds_what_was_asked_for(FL_UNUSED void **state)
{
	FL_SCOPED(fl_scratch) folder = {0};
	make_project(&folder);
	assert_files(folder.path, (struct fl_checkout_options){0}, ".gitignore edited untracked ");
	assert_files(folder.path, (struct fl_checkout_options){.ignored = true}, ".gitignore edited out/built untracked ");
	assert_files(folder.path, (struct fl_checkout_options){.revision = "HEAD"}, ".gitignore deleted edited ");
	run_in(&folder, "rm -rf .git");
	assert_files(folder.path, (struct fl_checkout_options){0}, ".gitignore edited out/built untracked ");
}

static void a_move_undoes_edits_and_none_leaves_the_checkout(FL_UNUSED void **state)
{
	FL_SCOPED(fl_scratch) folder = {0};
	FL_AUTO(fl_checkout) *checkout = NULL;
	FL_SCOPED(fl_buf) text = {0};
	make_project(&folder);
	assert_ok(fl_checkout_open(&checkout, NULL, folder.path, &(struct fl_checkout_options){.revision = "HEAD"}));
	assert_error(fl_checkout_write(checkout, "../x", 0100644, FL_SPAN("")), "outside the project");
	assert_ok(fl_checkout_write(checkout, "edited", 0100644, FL_SPAN("odd\n")));
	assert_ok(fl_checkout_move(checkout, "HEAD"));
	FL_AUTO_FREE char *path = fl_path_join(fl_checkout_top(checkout), "edited");
	assert_ok(fl_file_read(path, 100, &text));
	assert_string_equal(fl_buf_str(&text), "old\n");
}

static void the_uncommitted_diff_has_edits_removals_and_new_files(FL_UNUSED void **state)
{
	FL_SCOPED(fl_scratch) folder = {0};
	FL_AUTO(fl_repo) *repo = NULL;
	FL_SCOPED(fl_buf) diff = {0};
	make_project(&folder);
	assert_ok(fl_repo_open(&repo, NULL, folder.path));
	assert_ok(fl_repo_diff(repo, NULL, &diff));
	assert_has(fl_buf_str(&diff), "-old\n+new\n");
	assert_has(fl_buf_str(&diff), "--- a/deleted\n+++ /dev/null\n");
	assert_has(fl_buf_str(&diff), "--- /dev/null\n+++ b/untracked\n");
	assert_null(strstr(fl_buf_str(&diff), "built"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(holds_what_was_asked_for),
		cmocka_unit_test(a_move_undoes_edits_and_none_leaves_the_checkout),
		cmocka_unit_test(the_uncommitted_diff_has_edits_removals_and_new_files),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
