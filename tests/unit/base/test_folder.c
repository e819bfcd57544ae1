/* Copying folders. */
#include "support.h"

static void a_copy_inside_its_original_is_not_copied_again(FL_UNUSED void **state)
{
	FL_SCOPED(fl_scratch) scratch = {0};
	free(scratch_file(&scratch, "a.c", FL_SPAN("")));
	free(scratch_file(&scratch, ".git/HEAD", FL_SPAN("")));
	FL_AUTO_FREE char *copy = fl_path_join(scratch.path, "tmp/copy");
	assert_ok(fl_folder_make(copy));
	assert_ok(fl_tree_copy(scratch.path, copy, FL_ARGV(".git")));

	FL_SCOPED(fl_strings) files = {0};
	assert_ok(fl_folder_files(copy, &files));
	assert_int_equal(files.count, 1);
	assert_string_equal(fl_path_below(copy, files.items[0]), "a.c");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_copy_inside_its_original_is_not_copied_again),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
