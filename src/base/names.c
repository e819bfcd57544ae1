/* A hash table with open addressing that numbers byte strings. */
#include "faultline/base/names.h"

struct fl_name_slot {
	uint32_t hash;
	uint32_t number; /* 1 + the name's number; 0 in a free slot */
};

static struct fl_name_slot *slot_of(const fl_names *names, fl_span name, uint32_t hash)
{
	for (size_t at = hash;; at++) {
		struct fl_name_slot *slot = &names->slots[at & (names->slot_count - 1)];
		if (!slot->number || (slot->hash == hash && fl_span_equal(names->items[slot->number - 1], name)))
			return slot;
	}
}

static void grow(fl_names *names)
{
	size_t count = names->slot_count ? names->slot_count * 2 : 16;
	struct fl_name_slot *slots = fl_alloc(count, sizeof *slots);
	for (size_t i = 0; i < names->slot_count; i++) {
		if (!names->slots[i].number)
			continue;
		size_t at = names->slots[i].hash;
		while (slots[at & (count - 1)].number)
			at++;
		slots[at & (count - 1)] = names->slots[i];
	}
	free(names->slots);
	names->slots = slots;
	names->slot_count = count;
}

size_t fl_names_add(fl_names *names, fl_span name)
{
	if (names->count * 2 >= names->slot_count)
		grow(names);
	uint32_t hash = (uint32_t)fl_hash(name, 0);
	struct fl_name_slot *slot = slot_of(names, name, hash);
	if (!slot->number) {
		FL_PUSH(*names, (fl_span){fl_arena_copy(&names->arena, name.data, name.size), name.size});
		*slot = (struct fl_name_slot){hash, (uint32_t)names->count};
	}
	return slot->number - 1;
}

size_t fl_names_find(const fl_names *names, fl_span name)
{
	uint32_t number = names->count ? slot_of(names, name, (uint32_t)fl_hash(name, 0))->number : 0;
	return number ? number - 1 : FL_NONE;
}

void fl_names_free(fl_names *names)
{
	free(names->items);
	free(names->slots);
	fl_arena_free(&names->arena);
	*names = (fl_names){0};
}
