/* Counting, and the saved form, against a plain table of random coverage. */
#include "faultline/spectrum.h"
#include "support.h"

enum { TESTS = 40, LINES = 300, SPREAD = 977 };

static void counts_survive_saving(FL_UNUSED void **state)
{
	static bool ran[TESTS][LINES];
	uint64_t seed = 5;
	FL_AUTO(fl_spectrum) *made = fl_spectrum_new();
	uint32_t file = fl_spectrum_file(made, "a.c");
	for (size_t t = 0; t < TESTS; t++) {
		FL_AUTO_FREE char *id = fl_format("t%zu", t);
		struct fl_test *test = fl_spectrum_test(made, fl_span_of(id));
		test->verdict = (enum fl_test_verdict)(t % 4);
		for (size_t hits = random_below(&seed, 400); hits > 0; hits--) {
			uint32_t line = (uint32_t)random_below(&seed, LINES);
			ran[t][line] = true;
			fl_spectrum_cover(made, test, file, line * SPREAD + 1);
		}
	}
	fl_spectrum_seal(made);
	json_auto_t *saved = fl_spectrum_save(made);
	FL_AUTO(fl_spectrum) *loaded = NULL;
	assert_ok(fl_spectrum_load(&loaded, saved));

	assert_int_equal(loaded->failed, TESTS / 4);
	for (uint32_t number = 0; number < LINES; number++) {
		const struct fl_spectrum_line *line = fl_spectrum_find(loaded, "a.c", number * SPREAD + 1);
		uint32_t counts[4] = {0};
		for (size_t t = 0; t < TESTS; t++) {
			counts[t % 4] += ran[t][number];
			assert_int_equal(fl_test_ran(&loaded->tests.items[t], (uint32_t)(line - loaded->lines.items)),
			                 ran[t][number]);
		}
		assert_int_equal(line->ef, counts[FL_TEST_FAILED]);
		assert_int_equal(line->ep, counts[FL_TEST_PASSED]);
	}

	json_object_set_new(saved, "lines", json_string("_`"));
	assert_error(fl_spectrum_load(&made, saved), "damaged");
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(counts_survive_saving)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
