/* Two instances on one case file. */
#include "faultline/case.h"
#include "faultline/env.h"
#include "support.h"

static void put_conclusion(fl_case *c, const char *conclusion)
{
	fl_environment *environment = FL_NEW(fl_environment);
	environment->conclusion = conclusion;
	fl_case_put(c, NULL, FL_ENVIRONMENT, environment);
}

static fl_case *reopened(fl_project *project, const char *name)
{
	fl_case *c = fl_case_new(project);
	bool found = false;
	assert_ok(fl_case_reopen(c, NULL, name, FL_ALL_KINDS, &found));
	assert_true(found);
	fl_case_keep(c, NULL);
	return c;
}

static void assert_headline(fl_project *project, const char *name, const char *expected)
{
	FL_AUTO(fl_case) *c = reopened(project, name);
	FL_SCOPED(fl_buf) headline = {0};
	fl_case_headline(c, &headline);
	assert_string_equal(fl_buf_str(&headline), expected);
}

static void the_overtaken_instance_goes_on_in_a_copy(FL_UNUSED void **state)
{
	FL_SCOPED(fl_scratch) scratch = {0};
	FL_AUTO(fl_project) *project = NULL;
	assert_ok(fl_scratch_make(&scratch));
	assert_ok(fl_project_open(&project, scratch.path));
	FL_AUTO(fl_case) *first = fl_case_new(project);
	fl_case_keep(first, NULL);
	put_conclusion(first, "the start");

	FL_AUTO(fl_case) *second = reopened(project, NULL);
	put_conclusion(second, "the second's work");
	put_conclusion(first, "the first's work");
	put_conclusion(first, "more of the first's work");

	assert_headline(project, NULL, "more of the first's work");
	assert_headline(project, "1", "the second's work");
	json_auto_t *cases = fl_cases_list(project);
	assert_int_equal(json_array_size(cases), 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(the_overtaken_instance_goes_on_in_a_copy)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
