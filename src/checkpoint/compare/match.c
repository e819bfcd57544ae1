/* Cancelling equal rows of the two sides by their hashes, as multisets, in linear time. */
#include "comparison.h"

/* The table is far larger than any cache, so each slot is asked for this many rows before it is used. */
#define LOOK_AHEAD 16

struct slot {
	uint64_t hash;
	uint32_t first;   /* 1 + the first intended row with that hash; 0 in a free slot */
	uint32_t balance; /* how many such rows are not yet matched */
};

struct multiset {
	struct slot *slots;
	size_t size;
};

static inline size_t home_of(const struct multiset *set, uint64_t hash)
{
	return (size_t)(((hash >> 32) * set->size) >> 32);
}

static inline struct slot *slot_of(const struct multiset *set, const struct profile *side, size_t row)
{
	if (row + LOOK_AHEAD < side->rows)
		__builtin_prefetch(&set->slots[home_of(set, side->hashes.items[row + LOOK_AHEAD])]);
	uint64_t hash = side->hashes.items[row];
	size_t at = home_of(set, hash);
	while (set->slots[at].first && set->slots[at].hash != hash)
		at = at + 1 == set->size ? 0 : at + 1;
	return &set->slots[at];
}

static void add_intended(comparison *c, struct multiset *set)
{
	const struct profile *side = &c->sides[INTENDED];
	for (size_t row = 0; row < side->rows; row++) {
		struct slot *slot = slot_of(set, side, row);
		if (!slot->first)
			*slot = (struct slot){.hash = side->hashes.items[row], .first = (uint32_t)row + 1};
		if (slot->balance++)
			FL_PUSH(c->duplicates, (struct duplicate){(uint32_t)row, slot->first - 1});
	}
}

static void take_observed(comparison *c, struct multiset *set)
{
	const struct profile *side = &c->sides[OBSERVED];
	for (size_t row = 0; row < side->rows; row++) {
		struct slot *slot = slot_of(set, side, row);
		if (slot->balance) {
			slot->balance--;
			continue;
		}
		c->unmatched[OBSERVED]++;
		c->states[OBSERVED][row] = ROW_UNMATCHED | (slot->first ? ROW_TWIN : 0);
		if (slot->first)
			c->partner[row] = slot->first - 1;
	}
}

/* Of several equal rows, the first ones count as unmatched. */
static void mark_intended(comparison *c, struct multiset *set)
{
	const struct profile *side = &c->sides[INTENDED];
	for (size_t row = 0; row < side->rows; row++) {
		struct slot *slot = slot_of(set, side, row);
		if (slot->balance) {
			slot->balance--;
			c->states[INTENDED][row] = ROW_UNMATCHED;
		}
	}
}

static size_t first_moved(const comparison *c)
{
	const struct profile *sides = c->sides;
	for (size_t row = 0; row < FL_MIN(sides[INTENDED].rows, sides[OBSERVED].rows); row++) {
		bool both_unmatched = c->states[INTENDED][row] & c->states[OBSERVED][row] & ROW_UNMATCHED;
		if (sides[INTENDED].hashes.items[row] != sides[OBSERVED].hashes.items[row] && !both_unmatched)
			return row;
	}
	return FL_NONE;
}

void fl_comparison_match(comparison *c)
{
	struct profile *sides = c->sides;
	for (size_t side = 0; side < 2; side++)
		c->states[side] = fl_alloc(sides[side].rows + 1, 1);
	c->partner = fl_alloc(sides[OBSERVED].rows + 1, sizeof(*c->partner));

	struct multiset set = {.size = sides[INTENDED].rows + sides[INTENDED].rows / 2 + 1};
	set.slots = fl_alloc(set.size, sizeof(*set.slots));
	add_intended(c, &set);
	take_observed(c, &set);
	c->unmatched[INTENDED] = sides[INTENDED].rows - (sides[OBSERVED].rows - c->unmatched[OBSERVED]);
	if (c->unmatched[INTENDED])
		mark_intended(c, &set);
	free(set.slots);

	c->first_moved = c->rules->ordered ? first_moved(c) : FL_NONE;
	for (size_t side = 0; side < 2; side++) {
		free(FL_TAKE(sides[side].hashes.items));
		sides[side].hashes.count = sides[side].hashes.capacity = 0;
	}
}
