/* Delta debugging and the input reducer, against tests that run in this process. */
#include "support.h"

#include <stdatomic.h>

#include "faultline/reduce.h"

#define PARTS 200

struct needs {
	bool needed[PARTS];
	uint64_t noise; /* if set, a quarter of the other sets are refused too, by their hash */
	atomic_size_t tests;
};

static bool has_needed(const struct needs *needs, const bool *keep)
{
	size_t kept = 0;
	for (size_t i = 0; i < PARTS; i++) {
		if (needs->needed[i] && !keep[i])
			return false;
		kept += keep[i];
	}
	return !needs->noise || kept == PARTS || fl_hash((fl_span){(const char *)keep, PARTS}, needs->noise) % 4;
}

static fl_error *test_parts(void *user, const bool *keep, FL_UNUSED size_t worker, bool *fails)
{
	struct needs *needs = user;
	needs->tests++;
	*fails = has_needed(needs, keep);
	return NULL;
}

static void minimise_all(struct needs *needs, size_t jobs, bool keep[PARTS])
{
	memset(keep, true, PARTS);
	assert_ok(fl_minimise(NULL, keep, PARTS, jobs, test_parts, needs));
}

static void finds_k_parts_in_about_k_binary_searches(FL_UNUSED void **state)
{
	uint64_t seed = 1;
	for (size_t round = 0; round < 200; round++) {
		struct needs needs = {0};
		bool keep[PARTS];
		for (size_t i = 0; i < round % 6; i++)
			needs.needed[random_below(&seed, PARTS)] = true;
		minimise_all(&needs, 1, keep);
		assert_memory_equal(keep, needs.needed, PARTS);
		assert_in_range(needs.tests, 1, 2 + 14 * (round % 6));
	}
}

static void a_list_that_is_all_needed_costs_about_a_test_a_part(FL_UNUSED void **state)
{
	struct needs needs = {0};
	bool keep[PARTS];
	memset(needs.needed, true, PARTS);
	minimise_all(&needs, 1, keep);
	assert_in_range(needs.tests, PARTS, PARTS + 8);
}

static void an_erratic_test_still_ends_1_minimal_and_alike_for_any_jobs(FL_UNUSED void **state)
{
	for (uint64_t seed = 1; seed < 20; seed++) {
		struct needs needs = {.needed = {[7] = true, [150] = true}, .noise = seed};
		bool alone[PARTS], together[PARTS];
		minimise_all(&needs, 1, alone);
		minimise_all(&needs, 3, together);
		assert_memory_equal(alone, together, PARTS);
		assert_true(has_needed(&needs, alone));
		for (size_t i = 0; i < PARTS; i++) {
			together[i] = false;
			assert_true(!alone[i] || !has_needed(&needs, together));
			together[i] = alone[i];
		}
	}
}

static fl_error *matches(void *user, fl_span candidate, FL_UNUSED size_t worker, bool *fails)
{
	*fails = fl_pattern_match(user, candidate, NULL, 0);
	return NULL;
}

/* The expressions stand for parsers: they accept only well-formed inputs, so that cutting bytes alone gets stuck. */
static void assert_reduces(const char *input, const char *expression, const char *expected)
{
	FL_AUTO(fl_pattern) *pattern = NULL;
	assert_ok(fl_pattern_new(&pattern, expression, 0));
	assert_true(fl_pattern_match(pattern, fl_span_of(input), NULL, 0));
	for (size_t jobs = 1; jobs <= 4; jobs += 3) {
		FL_SCOPED(fl_buf) text = {0};
		fl_buf_puts(&text, input);
		assert_ok(fl_reduce_input(NULL, &text, jobs, &(struct fl_input_test){.fails = matches, .user = pattern}));
		assert_string_equal(fl_buf_str(&text), expected);
	}
}

static void lifts_a_json_node_and_drops_the_comma_before_a_last_member(FL_UNUSED void **state)
{
	assert_reduces("{\"a\": [1, {\"x\": \"],\", \"bug\": 1, \"y\": [2, 3]}, 4],\n \"b\": {}}\n",
	               "(?s)\\A(?=.*\"bug\")(\\s*(?:\\d|\"[^\"]*\"|\\[(?:(?1)(?:,(?1))*)?\\]|"
	               "\\{(?:(\\s*\"\\w+\":(?1))(?:,(?2))*)?\\})\\s*)(?<=[}\\n])\\z",
	               "{\"bug\":1}");
}

static void lifts_an_xml_element(FL_UNUSED void **state)
{
	assert_reduces("<list><item id='1'>a</item><group><name>b</name><bug>c</bug></group></list>",
	               "\\A(?=.*<bug>)(<(\\w++)[^<>]*>(?:[^<>]|(?1))*</\\2>)\\z", "<bug></bug>");
}

static void lifts_an_indented_block(FL_UNUSED void **state)
{
	assert_reduces(
		"if a:\n    x\n    while b:\n        one\n        two\n",
		"\\A(?:if a:\\n(?:    x\\n)?    while b:\\n        one\\n        two\\n|while b:\\n    one\\n    two\\n|one\\ntwo\\n)\\z",
		"one\ntwo\n");
}

static void drops_columns_whatever_the_delimiter_and_line_end(FL_UNUSED void **state)
{
	assert_reduces(
		"id;note;key;n\r\n1;\"a;\nb\";no;5\r\n2;\"c;d\";bug;6\r\n",
		"\\A(?:id;note;key;n\\r\\n(?:1;\"a;\\nb\";no;5\\r\\n)?2;\"c;d\";bug;6|id;note;key\\r\\n2;\"c;d\";bug|"
		"id;key\\r\\n2;bug|note;key\\r\\n\"c;d\";bug|key\\r\\nbug)\\r\\n\\z",
		"key\r\nbug\r\n");
}

static fl_error *has_nul_then_ff(FL_UNUSED void *user, fl_span candidate, FL_UNUSED size_t worker, bool *fails)
{
	const char *nul = memchr(candidate.data, 0, candidate.size);
	*fails = nul && memchr(nul, 0xff, candidate.size - (size_t)(nul - candidate.data));
	return NULL;
}

static void inputs_are_bytes(FL_UNUSED void **state)
{
	uint64_t seed = 2;
	FL_SCOPED(fl_buf) text = {0};
	for (int i = 0; i < 20000; i++)
		fl_buf_putc(&text, (char)random_below(&seed, 256));
	assert_ok(fl_reduce_input(NULL, &text, 1, &(struct fl_input_test){.fails = has_nul_then_ff}));
	assert_true(fl_span_equal(fl_buf_span(&text), FL_SPAN("\0\xff")));
}

static void nesting_past_the_limit_is_still_reduced(FL_UNUSED void **state)
{
	FL_SCOPED(fl_buf) text = {0};
	for (int i = 0; i <= 10000; i++)
		fl_buf_puts(&text, i < 5000 ? "[" : i == 5000 ? "x" : "]");
	assert_reduces(fl_buf_str(&text), "x", "x");
}

static bool fail_alike(const char *first, const char *second)
{
	FL_SCOPED(fl_outcome) one = {.status = 1};
	FL_SCOPED(fl_outcome) other = {.status = 1};
	FL_SCOPED(fl_signature) signature = {0};
	struct fl_signature_rules rules = {.input = "in.py"};
	fl_buf_puts(&one.errors, first);
	fl_buf_puts(&other.errors, second);
	fl_signature_pin(&one, rules, &signature);
	assert_true(fl_signature_matches(&signature, rules, &one));
	return fl_signature_matches(&signature, rules, &other);
}

static void a_signature_ignores_what_changes_by_itself(FL_UNUSED void **state)
{
	assert_true(fail_alike("fatal: bad pointer 0x7ffd12ab", "fatal: bad pointer 0x55e0"));
	assert_true(fail_alike("error: cannot lock /tmp/ccA81x.s", "error: cannot lock /tmp/ccZ9q0.s"));
	assert_true(fail_alike("/w/0/in.py:120:3: error: no", "reading\n/w/3/in.py:2:1: error: no\r\n"));
	assert_true(fail_alike("12:00:01.5 ERROR bad row 900 after 1.5s", "12:00:07.1 ERROR bad row 2 after 20ms"));
	assert_true(fail_alike("warning: a\nstate is broken", "state is broken"));
}

static void a_signature_tells_failures_apart(FL_UNUSED void **state)
{
	assert_false(fail_alike("fatal: handle closed twice", "fatal: use of unknown handle"));
	assert_false(fail_alike("error 17", "error 42"));
	assert_false(fail_alike("tree.c:10: Assertion `n' failed", "tree.c:99: Assertion `n' failed"));
	assert_false(fail_alike("error: x\ninternal compiler error: y", "error: x"));
}

#define TRACEBACK(file, line, last) \
	"Traceback (most recent call last):\n  File \"/app/" file "\", line " line ", in run\n    x()\n" last "\n"

static void a_traceback_is_pinned_by_its_type_and_place(FL_UNUSED void **state)
{
	assert_true(
		fail_alike(TRACEBACK("tax.py", "9", "ValueError: bad 'abc'"), TRACEBACK("tax.py", "9", "ValueError: bad 'a'")));
	assert_false(fail_alike(TRACEBACK("tax.py", "9", "KeyError: 'a'"), TRACEBACK("tax.py", "4", "KeyError: 'a'")));
	assert_true(fail_alike(TRACEBACK("in.py", "9", "KeyError: 'a'"), TRACEBACK("in.py", "4", "KeyError: 'a'")));
	assert_false(fail_alike(TRACEBACK("in.py", "9", "KeyError: 'a'"), TRACEBACK("in.py", "9", "KeyError: 'b'")));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(finds_k_parts_in_about_k_binary_searches),
		cmocka_unit_test(a_list_that_is_all_needed_costs_about_a_test_a_part),
		cmocka_unit_test(an_erratic_test_still_ends_1_minimal_and_alike_for_any_jobs),
		cmocka_unit_test(lifts_a_json_node_and_drops_the_comma_before_a_last_member),
		cmocka_unit_test(lifts_an_xml_element),
		cmocka_unit_test(lifts_an_indented_block),
		cmocka_unit_test(drops_columns_whatever_the_delimiter_and_line_end),
		cmocka_unit_test(inputs_are_bytes),
		cmocka_unit_test(nesting_past_the_limit_is_still_reduced),
		cmocka_unit_test(a_signature_ignores_what_changes_by_itself),
		cmocka_unit_test(a_signature_tells_failures_apart),
		cmocka_unit_test(a_traceback_is_pinned_by_its_type_and_place),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
