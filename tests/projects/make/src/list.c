#include "list.h"

#include <stdlib.h>

struct node *push(struct node *head, int value)
{
	struct node *node = malloc(sizeof(*node));
	node->value = value;
	node->next = head;
	return node;
}

struct node *drop(struct node *head, int value)
{
	struct node *previous = NULL;
	for (struct node *node = head; node; node = node->next) {
		if (node->value != value) {
			previous = node;
			continue;
		}
		if (!previous && node->next)
			return node->next;
		if (!node->next) {
			previous->next = NULL;
			free(node);
			return head;
		}
		previous->next = node->next;
		break;
	}
	return head;
}
