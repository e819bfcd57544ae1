/* Spellings that the recorded traces lack, each in its smallest form. */
#include "scanning.h"

static void test_older_and_other_spellings(FL_UNUSED void **state)
{
	static const struct example examples[] = {
		{"thread 'main' panicked at 'called `Option::unwrap()` on a `None` value', src/main.rs:2:5\n",
	     "panic: called `Option::unwrap()` on a `None` value @ src/main.rs:2"},
		{"thread 'a::b' panicked at 'assertion failed: `(left == right)`\n"
	     "  left: `1`,\n"
	     " right: `2`', src/lib.rs:7:9\n",
	     "[a::b] panic: assertion failed: `(left == right)` @ src/lib.rs:7"},
		{"Error: cannot start\n"
	     "\n"
	     "Caused by:\n"
	     "    0: no config\n"
	     "    1: not found\n"
	     "\n"
	     "Stack backtrace:\n"
	     "   0: shop::load\n"
	     "             at ./src/a.rs:4:5\n",
	     "Error: cannot start < no config < not found @ src/a.rs:4"},
		{"lib/a.rb:3:in 'Integer#/': divided by 0 (ZeroDivisionError)\n"
	     "\tfrom lib/a.rb:3:in 'Cart#share'\n",
	     "ZeroDivisionError: divided by 0 @ lib/a.rb:3"},
		{"Traceback (most recent call last):\n"
	     "\t1: from a.rb:9:in `<main>'\n"
	     "a.rb:2:in `f': inner (KeyError)\n"
	     "\t1: from a.rb:9:in `<main>'\n"
	     "a.rb:4:in `rescue in f': outer (IOError)\n",
	     "IOError: outer < KeyError: inner @ a.rb:2"},
		{"NoMethodError (undefined method `x' for nil):\n"
	     "\n"
	     "app/models/cart.rb:4:in `total'\n"
	     "app/controllers/c.rb:2:in `show'\n",
	     "NoMethodError: undefined method `x' for nil @ app/models/cart.rb:4"},
		{"TypeError: a is undefined\n"
	     "total@https://shop.example/js/cart.js?v=2:12:5\n"
	     "@https://shop.example/js/main.js:3:1\n",
	     "TypeError: a is undefined @ https://shop.example/js/cart.js:12"},
		{"Error: gone\n"
	     "    at Object.openSync (fs.js:476:3)\n"
	     "    at load (C:\\shop\\a.js:2:9)\n"
	     "    at Module._compile (internal/modules/cjs/loader.js:1:1)\n",
	     "Error: gone @ C:\\shop\\a.js:2"},
		{"PHP Fatal error:  Uncaught exception 'Exception' with message 'no' in /a/b.php:3\n"
	     "Stack trace:\n"
	     "#0 {main}\n",
	     "Exception: no @ /a/b.php:3"},
		{"PHP Fatal error:  Call to undefined function x() in /a/vendor/l.php on line 2\n"
	     "PHP Stack trace:\n"
	     "PHP   1. {main}() /a/m.php:0\n"
	     "PHP   2. l() /a/m.php:7\n",
	     "Fatal error: Call to undefined function x() @ /a/m.php:7"},
		{"Assertion failed: (n > 0), function pop, file queue.c, line 6.\n",
	     "assert: Assertion failed: (n > 0) @ queue.c:6"},
		{"Assertion failed: n > 0 (queue.c: pop: 6)\n", "assert: Assertion failed: n > 0 @ queue.c:6"},
		{"* thread #1, name = 'a', stop reason = signal SIGSEGV: invalid address\n"
	     "  * frame #0: 0x0000000100003f74 a`get(p=0x0) at a.c:3:12\n"
	     "    frame #1: 0x0000000100003f9c a`main at a.c:7:5\n",
	     "SIGSEGV: invalid address @ a.c:3"},
		{"Program terminated with signal SIGFPE, Arithmetic exception.\n"
	     "#0  f (n=0) at a.c:2\n"
	     "2\t  return 1/n;\n"
	     "[Current thread is 2 (LWP 7)]\n"
	     "\n"
	     "Thread 2 (LWP 7):\n"
	     "#0  f (n=0) at a.c:2\n"
	     "\n"
	     "Thread 1 (LWP 6):\n"
	     "#0  main () at a.c:9\n",
	     "SIGFPE: Arithmetic exception + Thread 1 (LWP 6) @ a.c:2"},
		{"\"main\" #1 prio=5 tid=0x1 waiting\n"
	     "   java.lang.Thread.State: BLOCKED\n"
	     "\tat a.B.c(B.java:3)\n"
	     "\t- locked <0x1> (a a.B)\n"
	     "\n"
	     "\"w\" #2 prio=5 tid=0x2\n"
	     "\tat a.B.d(B.java:8)\n",
	     "thread dump: main + w @ a/B.java:3"},
		{"Exception in thread \"main\" java.lang.OutOfMemoryError: Java heap space\n"
	     "bye\n"
	     "bye\n",
	     "java.lang.OutOfMemoryError: Java heap space"},
		{"a.OuterException: x\n"
	     "Caused by: a.InnerException: y\n"
	     "\tat a.B.c(B.kt:3)\n",
	     "a.OuterException: x < a.InnerException: y @ a/B.kt:3"},
		{"runtime error: index out of range\n"
	     "/usr/local/go/src/runtime/panic.go:114 (0x43a)\n"
	     "\tgoPanicIndex: panic(x)\n"
	     "/srv/api.go:12 (0x7bc)\n"
	     "\tshow: a[3]\n",
	     "panic: runtime error: index out of range @ /srv/api.go:12"},
		{"==================\n"
	     "WARNING: DATA RACE\n"
	     "Read at 0x00c0 by goroutine 7:\n"
	     "  main.f()\n"
	     "      /go/src/app/a.go:4 +0x3c\n"
	     "\n"
	     "Previous write at 0x00c0 by main goroutine:\n"
	     "  main.main()\n"
	     "      /go/src/app/a.go:9 +0x88\n",
	     "DATA RACE - Read at 0x00c0 by goroutine 7 + Previous write at 0x00c0 by main goroutine @ /go/src/app/a.go:4"},
		{"Traceback (most recent call last):\n"
	     "  File \"a.py\", line 1, in f\n"
	     "    g()\n"
	     "  File \"pandas/_libs/index.pyx\", line 7, in get_loc\n"
	     "KeyError: 1\n",
	     "KeyError: 1 @ a.py:1"},
	};
	assert_examples(examples, FL_COUNT(examples));
}

static void test_runners(FL_UNUSED void **state)
{
	static const struct example examples[] = {
		{"CartTest > total() FAILED\n"
	     "    java.lang.IllegalStateException at CartTest.java:9\n"
	     "        Caused by: java.lang.ArithmeticException at CartTest.java:7\n",
	     "[CartTest > total()] java.lang.IllegalStateException < java.lang.ArithmeticException @ CartTest.java:7"},
		{"--- FAIL: TestA (0.00s)\n"
	     "    a_test.go:9: \n"
	     "        \tError Trace:\t/a/a_test.go:5\n"
	     "        \t            \t/a/a_test.go:9\n"
	     "        \tError:      \tNot equal: \n"
	     "        \tTest:       \tTestA\n",
	     "[TestA] Not equal: @ /a/a_test.go:5"},
		{"=== RUN   TestA\n"
	     "    a_test.go:3: starting\n"
	     "=== RUN   TestA/x\n"
	     "    a_test.go:5: got 1\n"
	     "--- FAIL: TestA (0.00s)\n"
	     "    --- FAIL: TestA/x (0.00s)\n",
	     "[TestA/x] got 1 @ a_test.go:5"},
		{"[ RUN      ] adds\n"
	     "[  ERROR   ] --- 0x1 != 0x2\n"
	     "[   LINE   ] --- t.c:8: error: Failure!\n"
	     "[  FAILED  ] adds\n",
	     "[adds] 0x1 != 0x2 @ t.c:8"},
		{"t.c:12:test_add:FAIL: Expected 2 Was 3\n", "[test_add] Expected 2 Was 3 @ t.c:12"},
		{"t.c:12:F:core:test_add:0: Assertion 'a == 2' failed\n", "[test_add] Assertion 'a == 2' failed @ t.c:12"},
		{"----------\n"
	     "adds\n"
	     "----------\n"
	     "t.cpp:3\n"
	     "..........\n"
	     "\n"
	     "t.cpp:5: FAILED:\n"
	     "  REQUIRE( a == 2 )\n",
	     "[adds] REQUIRE( a == 2 ) @ t.cpp:5"},
		{"TEST CASE:  adds\n"
	     "\n"
	     "t.cpp:5: ERROR: CHECK( a == 2 ) is NOT correct!\n",
	     "[adds] CHECK( a == 2 ) is NOT correct! @ t.cpp:5"},
		{"File \"a.py\", line 3, in a.f\n"
	     "Failed example:\n"
	     "    f()\n"
	     "Expected:\n"
	     "    1\n"
	     "Got:\n"
	     "    2\n"
	     "**********\n",
	     "[a.f] Failed example: @ a.py:3"},
		{"  1) Failure:\n"
	     "CartTest#test_eq [t.rb:5]:\n"
	     "Expected: 2\n",
	     "[CartTest#test_eq] Expected: 2 @ t.rb:5"},
		{"==========\n"
	     "Error: test_a(T):\n"
	     "  KeyError: k\n"
	     "lib/a.rb:6:in `f'\n"
	     "==========\n",
	     "[test_a(T)] KeyError: k @ lib/a.rb:6"},
		{"not ok 1 - adds\n"
	     "  ---\n"
	     "  error: 'no'\n"
	     "  name: 'TypeError'\n"
	     "  stack: |-\n"
	     "    f (/a/b.js:2:9)\n"
	     "  ...\n",
	     "[adds] TypeError: no @ /a/b.js:2"},
		{"✖ adds (1ms)\n"
	     "  TypeError: no\n"
	     "      at f (/a/b.js:2:9)\n"
	     "\n"
	     "✖ failing tests:\n"
	     "\n"
	     "✖ adds (1ms)\n"
	     "  TypeError: no\n"
	     "      at f (/a/b.js:2:9)\n",
	     "[adds] TypeError: no @ /a/b.js:2"},
	};
	assert_examples(examples, FL_COUNT(examples));
}

static void test_records_and_mail(FL_UNUSED void **state)
{
	static const struct example examples[] = {
		{"{\"level\":\"error\",\"msg\":\"failed\",\"error\":\"no stock\",\"stacktrace\":\"main.take\\n\\t/a/m.go:8\\nmain.main\\n\\t/a/m.go:3\"}\n",
	     "no stock @ /a/m.go:8"},
		{"{\"errorMessage\": \"'k'\", \"errorType\": \"KeyError\", \"stackTrace\": [\"  File \\\"/var/task/a.py\\\", line 4, in f\\n    d[k]\\n\"]}\n",
	     "KeyError: 'k' @ /var/task/a.py:4"},
		{"{\n"
	     "  \"stack\": [\n"
	     "    \"Error: no stock\",\n"
	     "    \"    at f (/a/b.js:2:9)\"\n"
	     "  ]\n"
	     "}\n",
	     "Error: no stock @ /a/b.js:2"},
		{"{\"thrown\":{\"name\":\"a.X\",\"message\":\"x\",\"extendedStackTrace\":[{\"class\":\"a.B\",\"method\":\"c\",\"file\":\"B.java\",\"line\":3}],\"cause\":{\"commonElementCount\":1,\"name\":\"a.Y\",\"message\":\"y\"}}}\n",
	     "a.X: x < a.Y: y @ a/B.java:3"},
		{"{\"exception\":[{\"exc_type\":\"X\",\"exc_value\":\"x\",\"frames\":[{\"filename\":\"a.py\",\"lineno\":9,\"name\":\"f\"}]},{\"exc_type\":\"Y\",\"exc_value\":\"y\",\"is_cause\":true,\"frames\":[{\"filename\":\"a.py\",\"lineno\":2,\"name\":\"g\"}]}]}\n",
	     "X: x < Y: y @ a.py:2"},
		{"ERROR Error: no\\n    at f (/a/b.js:2:9)\\n    at g (/a/b.js:5:1)\n", "Error: no @ /a/b.js:2"},
		{"Content-Transfer-Encoding: quoted-printable\n"
	     "\n"
	     "a.FooError: n=3D1\n"
	     "=09at a.B.c(B.ja=\n"
	     "va:3)\n",
	     "a.FooError: n=1 @ a/B.java:3"},
		{"Error: no\n"
	     "  at f (/a/b.js:2:9)\n",
	     "Error: no @ /a/b.js:2"},
		{"##[error]Error: no\n"
	     "    at f (/a/b.js:2:9)\n",
	     "Error: no @ /a/b.js:2"},
		{"E/AndroidRuntime( 41): a.FooError: x\n"
	     "E/AndroidRuntime( 41): \tat a.B.c(B.java:3)\n",
	     "a.FooError: x @ a/B.java:3"},
		{"a.FooError: x\n"
	     "    at com.shop.orders.fulfilment.WarehouseReservations.reserve(WarehouseReserva\n"
	     "tions.java:3)\n"
	     "    at com.shop.orders.fulfilment.WarehouseReservations.reserve(WarehouseReserva\n"
	     "tions.java:9)\n",
	     "a.FooError: x @ com/shop/orders/fulfilment/WarehouseReservations.java:3"},
	};
	assert_examples(examples, FL_COUNT(examples));
}

static void test_debuggers(FL_UNUSED void **state)
{
	static const struct example examples[] = {
		{"* thread #2: tid = 0x5a, 0x0000000100003f74 a`get + 4, stop reason = EXC_BAD_ACCESS (code=1, address=0x0)\n"
	     "  * frame #0: 0x0000000100003f74 a`(anonymous namespace)::get(p=0x0) const + 4 at a.cc:3\n",
	     "EXC_BAD_ACCESS: (code=1, address=0x0) @ a.cc:3"},
		{"* thread #2, stop reason = signal SIGABRT\n"
	     "    frame #0: 0x0000000100003f74 libc.so.6`raise + 9\n"
	     "(lldb) bt all\n"
	     "  thread #1, name = 'a'\n"
	     "    frame #0: 0x0000000100003f74 a`main at a.c:9:5\n"
	     "* thread #2, stop reason = signal SIGABRT\n"
	     "  * frame #0: 0x0000000100003f74 libc.so.6`raise + 9\n"
	     "    frame #1: 0x0000000100003f74 a`work at a.c:4:2 [opt]\n"
	     "  thread #3\n"
	     "    frame #0: 0x0000000100003f74 a`idle at a.c:7:2\n",
	     "SIGABRT + thread #1 + thread #3 @ a.c:4"},
		{"* thread #1, stop reason = breakpoint 1.1\n"
	     "  * frame #0: 0x0000000100003f74 a`f at a.c:1\n"
	     "    frame #1: 0x0000000100003f74 a`main at a.c:9\n"
	     "* thread #1, stop reason = Heap buffer overflow\n"
	     "  * frame #0: a`f at a.c:2\n",
	     "Heap buffer overflow @ a.c:2"},
		{"    frame #4: 0x0000000100003f74 a`f at a.c:1\n"
	     "    frame #5: 0x0000000100003f74 a`main at a.c:9\n",
	     "(unnamed failure) @ a.c:1 (truncated)"},
		{"Program terminated with signal SIGSEGV, Segmentation fault.\n"
	     "#0  0x00007f7700001000 in strlen () at /lib64/libc.so.6\n"
	     "#1  0x0000000000401000 in greet (who=0x0) at a.c:4\n",
	     "SIGSEGV: Segmentation fault @ a.c:4"},
	};
	assert_examples(examples, FL_COUNT(examples));
}

static void test_the_jvm_and_its_tools(FL_UNUSED void **state)
{
	static const struct example examples[] = {
		{"\"Reference Handler\" #2 daemon prio=10 tid=0x1\n"
	     "   java.lang.Thread.State: RUNNABLE\n"
	     "\tat java.lang.ref.Reference.waitForReferencePendingList(java.base@17.0.2/Native Method)\n"
	     "\n"
	     "\"w\" #9 prio=5 tid=0x2\n"
	     "   java.lang.Thread.State: TIMED_WAITING (sleeping)\n"
	     "\tat java.lang.Thread.sleep(java.base@17.0.2/Native Method)\n"
	     "\tat a.B.d(B.java:8)\n",
	     "thread dump: w + Reference Handler @ a/B.java:8"},
		{"\"main\" #1 prio=5 tid=0x1\n"
	     "\tat a.B.main(B.java:20)\n"
	     "\n"
	     "Found one Java-level deadlock:\n"
	     "\"x\":\n"
	     "  which is held by \"y\"\n"
	     "\n"
	     "Java stack information for the threads listed above:\n"
	     "=====\n"
	     "\"x\":\n"
	     "\tat a.B.c(B.java:3)\n"
	     "\"y\":\n"
	     "\tat a.B.d(B.java:8)\n",
	     "deadlock: x + y @ a/B.java:3"},
		{"#31 \"order-7\" virtual\n"
	     "      java.base/java.lang.VirtualThread.park(VirtualThread.java:596)\n"
	     "      a.B.c(B.java:3)\n",
	     "thread dump: order-7 @ a/B.java:3"},
		{"CartTest > pays() FAILED\n"
	     "    org.mockito.exceptions.verification.WantedButNotInvoked at CartTest.kt:9\n",
	     "[CartTest > pays()] org.mockito.exceptions.verification.WantedButNotInvoked @ CartTest.kt:9"},
		{"CartTest > loads() FAILED\n"
	     "    java.lang.IllegalStateException\n"
	     "        Caused by: a.BeanException at Beans.java:80\n"
	     "            Caused by: a.DriverException at null:-1\n",
	     "[CartTest > loads()] java.lang.IllegalStateException < a.BeanException < a.DriverException @ Beans.java:80"},
	};
	assert_examples(examples, FL_COUNT(examples));
}

static void test_old_rust_ruby_and_ipython(FL_UNUSED void **state)
{
	static const struct example examples[] = {
		{"thread 'main' panicked at 'no value', libcore/option.rs:345:21\n"
	     "note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.\n"
	     "stack backtrace:\n"
	     "   0: std::panicking::default_hook\n"
	     "             at /checkout/src/libstd/panicking.rs:211\n"
	     "             at libstd/panicking.rs:227\n"
	     "   1: shop::total\n"
	     "             at ./src/main.rs:4\n",
	     "panic: no value @ src/main.rs:4"},
		{"thread '<main>' panicked at 'no', <std macros>:3\n", "panic: no"},
		{"IOError (no cart):\n"
	     "\n"
	     "app/a.rb:4:in 'Cart#total'\n"
	     "\n"
	     "Caused by: KeyError (no key):\n"
	     "\n"
	     "app/b.rb:2:in 'Hash#fetch'\n",
	     "IOError: no cart < KeyError: no key @ app/b.rb:2"},
		{"KeyError     Traceback (most recent call last)\n"
	     "KeyError: 1\n"
	     "\n"
	     "The above exception was the direct cause of the following exception:\n"
	     "\n"
	     "ValueError     Traceback (most recent call last)\n"
	     "File a.py:2, in f()\n"
	     "----> 2 g()\n"
	     "ValueError: x\n",
	     "ValueError: x < KeyError: 1 @ a.py:2"},
	};
	assert_examples(examples, FL_COUNT(examples));
}

static void test_what_only_looks_enveloped_or_wrapped(FL_UNUSED void **state)
{
	static const struct example examples[] = {
		{"09:15:00 a.HttpException: 502 {\"timestamp\":1,\"message\":\"down\"}\n"
	     "\tat a.B.c(B.java:3)\n",
	     "a.HttpException: 502 {\"timestamp\":1,\"message\":\"down\"} @ a/B.java:3"},
		{"2026-03-14 09:15:00 ERROR the nightly import of the stock list failed\n"
	     "KeyError: no such warehouse in the list that was given\n"
	     "/srv/shop/lib/shop/stock/importer.rb:3:in `f'\n"
	     "2026-03-14 09:15:01 INFO done\n",
	     "KeyError: no such warehouse in the list that was given @ /srv/shop/lib/shop/stock/importer.rb:3"},
	};
	assert_examples(examples, FL_COUNT(examples));
}

static void test_cut_short(FL_UNUSED void **state)
{
	static const struct example examples[] = {
		{"Traceback (most recent call last):\n"
	     "  File \"a.py\", line 1, in f\n"
	     "    g()\n",
	     "(unnamed failure) @ a.py:1 (truncated)"},
		{"    f()\n"
	     "  File \"a.py\", line 1, in f\n"
	     "    g()\n"
	     "KeyError: 1\n",
	     "KeyError: 1 @ a.py:1 (truncated)"},
		{"\tat a.B.c(B.java:3)\n"
	     "Caused by: a.Y: y\n"
	     "\tat a.B.d(B.java:7)\n",
	     "(unnamed failure) < a.Y: y @ a/B.java:7 (truncated)"},
		{"a.FooError: x\n"
	     "\tat a.B.c(B.java:3)\n"
	     "\tat a.B.d(B.ja",
	     "a.FooError: x @ a/B.java:3 (truncated)"},
		{"Error: no\n"
	     "    at f (/a/b.js:2:9)\n"
	     "    at g (/a/",
	     "Error: no @ /a/b.js:2 (truncated)"},
		{"panic: no\n"
	     "\n"
	     "goroutine 1 [running]:\n"
	     "main.f()\n"
	     "\t/a/m.go:3 +0x1\n"
	     "main.main(",
	     "panic: no @ /a/m.go:3 (truncated)"},
		{"==1==ERROR: AddressSanitizer: SEGV on unknown address\n"
	     "    #0 0x55b56c33c21d in get /a/m.c:3\n",
	     "SEGV on unknown address @ /a/m.c:3 (truncated)"},
		{"PHP Fatal error:  Uncaught Error: no in /a/b.php:3\n"
	     "Stack trace:\n"
	     "#0 /a/b.php(9): f()\n",
	     "Error: no @ /a/b.php:3 (truncated)"},
	};
	assert_examples(examples, FL_COUNT(examples));
}

static void test_a_message_is_only_a_message(FL_UNUSED void **state)
{
	static const struct example examples[] = {
		{"Traceback (most recent call last):\n  File \"a.py\", line 1, in f\n    raise Bad(why)\n"
	     "Bad: the rule failed\n  File \"rule.py\", line 7, in r\n    1 / 0\n",
	     "Bad: the rule failed @ a.py:1"},
		{"a.FooError: the script failed\nat a.Rule.run(Rule.java:7)\n\tat a.B.c(B.java:3)\n",
	     "a.FooError: the script failed @ a/B.java:3"},
		{"a.ManyError: 2 failures\n\ta.OneError: x\n\ta.TwoError: y\n\tat a.B.c(B.java:3)\n",
	     "a.ManyError: 2 failures @ a/B.java:3"},
		{"Exception in thread \"main\" a.FooError: remote:\njava.io.IOException: x\n\tat a.B.c(B.java:3)\n",
	     "a.FooError: remote: @ a/B.java:3"},
		{"Error: bad rule\n  at r (rule.js:7:1)\n    at f (/a/b.js:2:9)\n", "Error: bad rule @ /a/b.js:2"},
		{"Error: 2 problems\n  TypeError: x\n    at f (/a/b.js:2:9)\n", "Error: 2 problems @ /a/b.js:2"},
		{"PHP Fatal error:  Uncaught Error: bad in /rule.php:7 in /a/b.php:3\nStack trace:\n#0 {main}\n",
	     "Error: bad in /rule.php:7 @ /a/b.php:3"},
		{"panic: bad rule\n\t/rule.go:7\n\ngoroutine 1 [running]:\nmain.f()\n\t/a/m.go:3 +0x1\n",
	     "panic: bad rule @ /a/m.go:3"},
		{"a.rb:3:in `f': bad rule.rb:7:in `r': x (KeyError)\n\tfrom a.rb:9:in `g'\n",
	     "KeyError: bad rule.rb:7:in `r': x @ a.rb:3"},
		{"Traceback (most recent call last):\nFile \"a.py\", line 1, in f\ng()\nFile \"b.py\", line 4, in g\nreturn x\nNameError: x\n",
	     "NameError: x @ b.py:4"},
	};
	assert_examples(examples, FL_COUNT(examples));
}

static void test_only_talk(FL_UNUSED void **state)
{
	static const struct example examples[] = {
		{"It throws a TypeError: bad input, somewhere\n"
	     "in the cart, I think.\n"
	     "Maybe this:\n"
	     "at f (cart.js:2:9)\n",
	     ""},
		{"File \"stock.csv\", line 12\n", ""},
		{"panic: do not\n"
	     "thread 'main' panicked at the sight of it\n",
	     ""},
		{"2026/03/14 09:15:00 main.go:42: goroutine leak suspected\n", ""},
		{"● shop.service - Shop\n"
	     "   Active: failed\n",
	     ""},
		{"There were 3 skipped tests:\n"
	     "\n"
	     "1) ATest::testA\n"
	     "later\n"
	     "\n"
	     "/a/ATest.php:4\n",
	     ""},
		{"see a.B.c(B.java:3) for the cause\n"
	     "#1 priority (today) at noon\n",
	     ""},
		{"Meeting\n"
	     "    at 10:30:00\n"
	     "    at room 4 (floor:2)\n",
	     ""},
	};
	assert_examples(examples, FL_COUNT(examples));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_older_and_other_spellings),
		cmocka_unit_test(test_runners),
		cmocka_unit_test(test_records_and_mail),
		cmocka_unit_test(test_debuggers),
		cmocka_unit_test(test_the_jvm_and_its_tools),
		cmocka_unit_test(test_old_rust_ruby_and_ipython),
		cmocka_unit_test(test_what_only_looks_enveloped_or_wrapped),
		cmocka_unit_test(test_cut_short),
		cmocka_unit_test(test_a_message_is_only_a_message),
		cmocka_unit_test(test_only_talk),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
