static int digit(char letter)
{
	switch (letter) {
	case 'I':
		return 1;
	case 'V':
		return 5;
	case 'X':
		return 10;
#ifdef WITH_FIFTY
	case 'L':
		return 500;
#endif
	default:
		return 0;
	}
}

int roman(const char *text)
{
	int total = 0;
	for (; *text; text++) {
		if (digit(text[0]) < digit(text[1]))
			total -= digit(*text);
		else
			total += digit(*text);
	}
	return total;
}
