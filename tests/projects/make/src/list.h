struct node {
	int value;
	struct node *next;
};

struct node *push(struct node *head, int value);
struct node *drop(struct node *head, int value);
