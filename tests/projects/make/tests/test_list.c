#include <assert.h>
#include <stdlib.h>

#include "../src/list.h"

/* test_list LENGTH VALUE drops a value from the list 1..LENGTH. */
int main(int argc, char **argv)
{
	struct node *list = NULL;

	if (argc < 3)
		return 77;
	for (int value = atoi(argv[1]); value > 0; value--)
		list = push(list, value);
	for (list = drop(list, atoi(argv[2])); list; list = list->next)
		assert(list->value != atoi(argv[2]));
	return 0;
}
