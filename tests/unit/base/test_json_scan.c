#include "faultline/base/bytes.h"
#include "faultline/base/json_scan.h"
#include "support.h"

static void members_keep_their_text(FL_UNUSED void **state)
{
	static const char *const values[] = {"a\\\"b",  "123456789012345678901234", "NaN",
	                                     "-1.5e+3", "[1,{\"x\":\"]\"}]",        "\xff"};
	fl_scan scan;
	struct fl_scan_value key, value;
	assert_true(
		fl_scan_open(&scan, FL_SPAN(" {\"a\" : \"a\\\"b\",\"b\":123456789012345678901234,\"c\":NaN,\"d\":-1.5e+3,"
	                                "\"e\":[1,{\"x\":\"]\"}],\"f\":\"\xff\"} ")));
	for (size_t i = 0; i < FL_COUNT(values); i++) {
		assert_true(fl_scan_member(&scan, &key, &value));
		assert_span(value.text, values[i]);
	}
	assert_false(fl_scan_member(&scan, &key, &value));
	assert_true(fl_scan_complete(&scan));
}

static void malformed_text_is_never_complete(FL_UNUSED void **state)
{
	static const char *const texts[] = {"{\"a\":1",    "{\"a\" 1}", "{\"a\":1,}", "{\"a\":[1}}",
	                                    "{\"a\":\"\\", "{a:1}",     "{} x"};
	for (size_t i = 0; i < FL_COUNT(texts); i++) {
		fl_scan scan;
		fl_scan_open(&scan, fl_span_of(texts[i]));
		for (struct fl_scan_value key, value; fl_scan_member(&scan, &key, &value);)
			;
		assert_false(fl_scan_complete(&scan));
	}
}

static void nesting_has_a_limit(FL_UNUSED void **state)
{
	for (size_t depth = FL_SCAN_DEPTH_LIMIT; depth <= FL_SCAN_DEPTH_LIMIT + 1; depth++) {
		FL_SCOPED(fl_buf) text = {0};
		struct fl_scan_value value;
		for (size_t i = 0; i < 2 * depth; i++)
			fl_buf_putc(&text, i < depth ? '[' : ']');
		assert_int_equal(fl_scan_take(&(fl_span){text.data, text.size}, &value), depth == FL_SCAN_DEPTH_LIMIT);
	}
}

static void escapes_are_undone(FL_UNUSED void **state)
{
	FL_SCOPED(fl_buf) text = {0};
	fl_buf_add_unescaped(&text, FL_SPAN("a\\n\\u00e9\\ud83d\\ude00\\ud800x\\q\\"));
	assert_string_equal(text.data, "a\né😀\xEF\xBF\xBDx\\q\\");
}

static void vector_searches_agree_with_plain_ones(FL_UNUSED void **state)
{
	uint64_t seed = 1;
	for (int round = 0; round < 300; round++) {
		size_t size = random_below(&seed, round % 10 ? 200 : 9000) + 1, count = 0;
		FL_AUTO_FREE char *text = fl_alloc(size, 1);
		for (size_t i = 0; i < size; i++) {
			text[i] =
				(char)(random_below(&seed, 30) ? "aZ0_-"[random_below(&seed, 5)] : (char)random_below(&seed, 256));
			count += text[i] == 'a';
		}
		assert_int_equal(fl_count_byte((fl_span){text, size}, 'a'), count);
		fl_span needle = fl_span_head(fl_span_from((fl_span){text, size}, random_below(&seed, size)), 6);
		assert_int_equal(fl_find_bytes((fl_span){text, size}, needle),
		                 (char *)memmem(text, size, needle.data, needle.size) - text);
		const char *stop = text;
		while (stop < text + size && (fl_is_alnum(*stop) || *stop == '_' || *stop == '-'))
			stop++;
		assert_ptr_equal(fl_skip_token(text, text + size), stop);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(members_keep_their_text),
		cmocka_unit_test(malformed_text_is_never_complete),
		cmocka_unit_test(nesting_has_a_limit),
		cmocka_unit_test(escapes_are_undone),
		cmocka_unit_test(vector_searches_agree_with_plain_ones),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
