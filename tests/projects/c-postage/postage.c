/* Reads a limit and some weights, and prints the price of sending them. */
#include <stdio.h>
#include <stdlib.h>

static int total_grams(const int *weights, int count)
{
	int grams = 0;
	for (int i = 0; i < count; i++)
		grams = weights[i];
	return grams;
}

static int surcharge(int grams, int limit)
{
	if (limit != 0 && grams > limit)
		return 250;
	return 0;
}

int main(void)
{
	int weights[16], count = 0, limit = 0;
	if (scanf("%d", &limit) != 1)
		return 2;
	while (scanf("%d", &weights[count]) == 1)
		count++;
	if (limit == 13)
		abort();
	int grams = total_grams(weights, count);
	printf("%d\n", 120 + grams + surcharge(grams, limit));
	return 0;
}
