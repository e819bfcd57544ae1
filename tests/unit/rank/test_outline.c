/* The light source scan: statements, their kinds, and function names in each language. */
#include "../../../src/rank/outline.h"
#include "support.h"

/* Every line that ends with a comment "in NAME" must lie in that function, and "in -" in none. */
static void assert_functions(const char *path, const char *source)
{
	FL_SCOPED(fl_outline) outline = fl_outline_scan(path, fl_span_of(source));
	size_t checked = 0;
	FL_EACH (line, outline.lines) {
		fl_span groups[2];
		if (!fl_pattern_match(FL_PATTERN("(?:#|//) in (\\S+)$"), line->text, groups, 2))
			continue;
		assert_span(groups[1], line->function ? line->function : "-");
		checked++;
	}
	assert_true(checked > 0);
}

static void python_functions(FL_UNUSED void **state)
{
	assert_functions("a.py", "LIMIT = 3  # in -\n"
	                         "class Cart:\n"
	                         "    size = 0  # in -\n"
	                         "    async def total(self,\n"
	                         "tax):\n"
	                         "        text = '''\n"
	                         "def fake():\n"
	                         "'''\n"
	                         "# a comment at the margin\n"
	                         "        def inner():\n"
	                         "            return 1  # in Cart.total.inner\n"
	                         "        return text  # in Cart.total\n"
	                         "print(1)  # in -\n");
}

static void c_functions(FL_UNUSED void **state)
{
	assert_functions("a.cpp", "#define OPEN {\n"
	                          "static const int table[] = { 1, 2 }; // in -\n"
	                          "static char *\n"
	                          "copy(const char *from, int (*keep)(int))\n"
	                          "{\n"
	                          "\tif (*from == '{' && strcmp(from, \"}\")) {\n"
	                          "\t\tEACH (item, list) {\n"
	                          "\t\t\tuse(item); // in copy\n"
	                          "\t\t} /* } */\n"
	                          "\t}\n"
	                          "\treturn 0; // in copy\n"
	                          "}\n"
	                          "int Cart::total(int tax) const {\n"
	                          "\treturn tax; // in Cart::total\n"
	                          "}\n");
}

static void javascript_functions(FL_UNUSED void **state)
{
	assert_functions("a.ts", "export function total({items, tax}: Cart): number {\n"
	                         "  return items.map((item) => {\n"
	                         "    return `${item}}`; // in total\n"
	                         "  });\n"
	                         "}\n"
	                         "const round = async (value: number) => {\n"
	                         "  return value; // in round\n"
	                         "};\n"
	                         "class Cart {\n"
	                         "  add(item) {\n"
	                         "    if (this.#items.has(item)) {\n"
	                         "      return; // in Cart.add\n"
	                         "    }\n"
	                         "  }\n"
	                         "}\n"
	                         "start(); // in -\n");
}

static void go_rust_and_java_functions(FL_UNUSED void **state)
{
	assert_functions("a.go", "func (c *Cart) Total(tax int) (int, error) {\n"
	                         "\tfor _, item := range c.items() {\n"
	                         "\t\ttax += item // in Total\n"
	                         "\t}\n"
	                         "}\n");
	assert_functions("a.rs", "impl<'a> Display for Cart<'a> {\n"
	                         "    pub fn total<T>(&'a self) -> Option<u32> {\n"
	                         "        match self.items() {\n"
	                         "            Some(x) => { x } // in Cart.total\n"
	                         "        }\n"
	                         "    }\n"
	                         "}\n");
	assert_functions("A.java", "public class Cart {\n"
	                           "    @Override\n"
	                           "    public int total(List<Item> items) throws IOException {\n"
	                           "        try (Reader in = open()) {\n"
	                           "            return 1; // in Cart.total\n"
	                           "        }\n"
	                           "    }\n"
	                           "}\n");
}

static void statements_span_their_lines(FL_UNUSED void **state)
{
	FL_SCOPED(fl_outline) python =
		fl_outline_scan("a.py", FL_SPAN("x = f(1,\r\n  ')')\r\ny = 1 + \\\r\n  2\r\nz = 3\r\n"));
	const uint32_t firsts[] = {1, 1, 3, 3, 5};
	for (uint32_t line = 1; line <= 5; line++)
		assert_int_equal(fl_outline_at(&python, line).first, firsts[line - 1]);
	assert_span(fl_outline_statement(&python, 2), "x = f(1,\r\n  ')')");

	FL_SCOPED(fl_outline) script = fl_outline_scan("a.js", FL_SPAN("f(1,\n  2);\ng(() => {\n  h();\n});\n"));
	assert_int_equal(fl_outline_at(&script, 2).first, 1);
	assert_int_equal(fl_outline_at(&script, 4).first, 4);
}

static void a_macro_goes_on_past_a_backslash_and_crlf(FL_UNUSED void **state)
{
	assert_functions("a.c", "#define BEGIN \\\r\n  void f() {\r\nint x; // in -\r\n");
}

static void kinds_of_statement(FL_UNUSED void **state)
{
	FL_SCOPED(fl_outline) outline = fl_outline_scan(
		"a.py",
		FL_SPAN("RATE: float = 0.2\ndef f():\n  try:\n    passes = 1\n  except E:\n    raise\n  return\n  return 1\n"));
	const enum fl_statement_kind kinds[] = {FL_STATEMENT_DEFINITION, FL_STATEMENT_CONTROL, FL_STATEMENT_CONTROL,
	                                        FL_STATEMENT_PLAIN,      FL_STATEMENT_CONTROL, FL_STATEMENT_RAISE,
	                                        FL_STATEMENT_CONTROL,    FL_STATEMENT_PLAIN};
	for (uint32_t line = 1; line <= FL_COUNT(kinds); line++)
		assert_int_equal(fl_outline_at(&outline, line).kind, kinds[line - 1]);
}

static void any_text_gives_statements_that_tile_it(FL_UNUSED void **state)
{
	static const char *const pieces[] = {"\n", "\n", "(",  ")",  "{",     "}", "\"", "'''",
	                                     "\\", "#",  "/*", "*/", "def f", " ", "x",  ":"};
	uint64_t seed = 9;
	for (int round = 0; round < 500; round++) {
		FL_SCOPED(fl_buf) text = {0};
		for (int piece = 0; piece < 60; piece++)
			fl_buf_puts(&text, pieces[random_below(&seed, FL_COUNT(pieces))]);
		FL_SCOPED(fl_outline) outline = fl_outline_scan(round % 2 ? "a.py" : "a.c", fl_buf_span(&text));
		for (uint32_t line = 1; line <= outline.lines.count; line++) {
			struct fl_outline_line shape = fl_outline_at(&outline, line);
			assert_in_range(line, shape.first, shape.last);
			assert_int_equal(fl_outline_at(&outline, shape.first).first, shape.first);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(python_functions),
		cmocka_unit_test(c_functions),
		cmocka_unit_test(javascript_functions),
		cmocka_unit_test(go_rust_and_java_functions),
		cmocka_unit_test(statements_span_their_lines),
		cmocka_unit_test(a_macro_goes_on_past_a_backslash_and_crlf),
		cmocka_unit_test(kinds_of_statement),
		cmocka_unit_test(any_text_gives_statements_that_tile_it),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
