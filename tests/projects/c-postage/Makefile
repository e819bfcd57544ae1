postage: postage.c
	$(CC) -O2 -o $@ postage.c
