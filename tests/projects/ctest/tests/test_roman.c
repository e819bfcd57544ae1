#include <stdio.h>
#include <stdlib.h>

int roman(const char *text);

int main(int argc, char **argv)
{
	if (argc < 3)
		return 77;
	printf("%s is %d\n", argv[1], roman(argv[1]));
	return roman(argv[1]) != atoi(argv[2]);
}
