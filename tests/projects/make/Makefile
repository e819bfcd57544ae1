CFLAGS = -O2 -Wall -Werror

tests/test_list: tests/test_list.o src/list.o

check: tests/test_list
	@status=0; for case in "3 1" "3 2" "1 1" "3 9"; do tests/test_list $$case || status=1; done; exit $$status
