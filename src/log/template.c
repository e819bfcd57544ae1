/*
 * Merging shapes into templates. Shapes that are equal but for one word are siblings. That word is a value if it stands
 * where values do (after "=", in quotes), or if it takes many forms in a long enough context. The rule is wary, because
 * "request received" and "request completed" must stay two steps of a request.
 */
#include "template.h"

enum { MOST_WORDS = 100, ROUNDS = 4 };

/* A word of a shape, filed under all the rest of that shape. */
struct slot {
	uint64_t context;
	uint32_t shape;
	uint16_t start, size;
};

static int compare_slots(const void *left, const void *right)
{
	const struct slot *a = left, *b = right;
	return a->context != b->context ? FL_ORDER(a->context, b->context) : FL_ORDER(a->shape, b->shape);
}

static bool is_slot_byte(char byte)
{
	return !fl_is_one_of(byte, " =,:;()[]{}\"'|");
}

typedef FL_VEC(struct slot) slots;

static void add_slot(slots *all, fl_span shape, uint32_t number, size_t start, size_t end)
{
	uint64_t context = fl_hash(fl_span_from(shape, end), fl_hash(fl_span_head(shape, start), 0));
	FL_PUSH(*all, (struct slot){context, number, (uint16_t)start, (uint16_t)(end - start)});
}

/* Each word is a slot, and so is each run between blanks that is partly masked, such as "localhost:<*>". */
static void add_slots(slots *all, fl_span shape, uint32_t number)
{
	size_t run = 0;
	for (size_t at = 0, words = 0; at <= shape.size && words < MOST_WORDS; at++) {
		size_t start = at;
		while (at < shape.size && is_slot_byte(shape.data[at]))
			at++;
		if (at > start && ++words)
			add_slot(all, shape, number, start, at);
		if (at < shape.size && shape.data[at] != ' ')
			continue;
		fl_span whole = {shape.data + run, at - run};
		whole.size -= whole.size && fl_is_one_of(whole.data[whole.size - 1], ",:;");
		if (whole.size > strlen(WILDCARD) && fl_span_has(whole, WILDCARD) && !fl_span_has(whole, "=") &&
		    (run != start || whole.size != at - start))
			add_slot(all, shape, number, run, run + whole.size);
		run = at + 1;
	}
}

static size_t count_fixed_words(fl_span text)
{
	size_t count = 0;
	for (size_t at = 0; at < text.size; at++)
		count += fl_is_letter(text.data[at]) && (at == 0 || !is_slot_byte(text.data[at - 1]));
	return count;
}

static bool follows_noun(fl_span before)
{
	static const char *const nouns[] = {"user ",    "User ",  "username ", "host ",
	                                    "account ", "named ", "tenant ",   "customer "};
	for (size_t i = 0; i < FL_COUNT(nouns); i++) {
		if (fl_span_ends(before, nouns[i]))
			return true;
	}
	return false;
}

/* Words that choose between outcomes: templates that differ in one are different events. */
static bool is_outcome(fl_span word)
{
	static const char *const outcomes[] = {"true", "false", "null", "GET", "POST", "PUT", "DELETE", "PATCH"};
	for (size_t i = 0; i < FL_COUNT(outcomes); i++) {
		if (fl_span_is(word, outcomes[i]))
			return true;
	}
	return word.size > 4 && fl_is_letter(word.data[0]) && (fl_span_ends(word, "ed") || fl_span_ends(word, "ing"));
}

/* A country, a currency or the like. */
static bool is_code(fl_span word)
{
	return (word.size == 2 || word.size == 3) && fl_is_upper(word.data[0]) && fl_is_upper(word.data[word.size - 1]);
}

static bool acts_as_value(const fl_span *shapes, const struct slot *siblings, size_t count)
{
	fl_span shape = shapes[siblings->shape];
	fl_span before = fl_span_head(shape, siblings->start),
			after = fl_span_from(shape, siblings->start + siblings->size);
	size_t fixed = count_fixed_words(before) + count_fixed_words(after), masked = 0, partly = 0, outcomes = 0,
		   codes = 0;
	for (size_t i = 0; i < count; i++) {
		fl_span word = {shapes[siblings[i].shape].data + siblings[i].start, siblings[i].size};
		masked += fl_span_is(word, WILDCARD);
		partly += fl_span_has(word, WILDCARD);
		codes += is_code(word);
		outcomes += is_outcome(word);
	}
	char last = before.size ? before.data[before.size - 1] : ' ', next = fl_span_at(after, 0);
	if (!fixed || next == '=' || outcomes * 2 > count)
		return false;
	if (last == '=' || (fl_is_one_of(last, "\"'") && next == last))
		return true;
	if (fixed < 2)
		return count >= 10 && before.size;
	if (masked)
		return fixed >= 3 || count >= 3 || partly == count;
	return count >= (follows_noun(before) || codes == count ? 3U : fixed >= 4 ? 4U : 6U);
}

/* Replaces one word of each shape that has a value there, and says whether any was. */
static bool mask_values(const fl_names *shapes, fl_names *next, uint32_t *next_of)
{
	FL_AUTO_VEC slots all = {0};
	FL_AUTO_FREE struct choice {
		const struct slot *slot;
		size_t siblings;
	} *chosen = fl_alloc(shapes->count, sizeof(*chosen));
	for (size_t i = 0; i < shapes->count; i++)
		add_slots(&all, shapes->items[i], (uint32_t)i);
	FL_SORT(all, compare_slots);
	for (size_t first = 0, end = 0; first < all.count; first = end) {
		while (end < all.count && all.items[end].context == all.items[first].context)
			end++;
		if (end - first < 2 || !acts_as_value(shapes->items, all.items + first, end - first))
			continue;
		for (const struct slot *slot = all.items + first; slot < all.items + end; slot++) {
			bool masked = fl_span_is((fl_span){shapes->items[slot->shape].data + slot->start, slot->size}, WILDCARD);
			struct choice *choice = &chosen[slot->shape];
			if (!masked && (end - first > choice->siblings ||
			                (end - first == choice->siblings && slot->start < choice->slot->start)))
				*choice = (struct choice){slot, end - first};
		}
	}
	FL_SCOPED(fl_buf) text = {0};
	bool changed = false;
	for (size_t i = 0; i < shapes->count; i++) {
		const struct slot *slot = chosen[i].slot;
		fl_span shape = shapes->items[i];
		if (slot) {
			fl_buf_resize(&text, 0);
			fl_buf_printf(&text, "%.*s" WILDCARD "%s", slot->start, shape.data, shape.data + slot->start + slot->size);
			shape = fl_buf_span(&text);
			changed = true;
		}
		next_of[i] = (uint32_t)fl_names_add(next, shape);
	}
	return changed;
}

void fl_templates_mine(const fl_span *shapes, size_t count, uint32_t *template_of_shape, fl_names *texts)
{
	FL_AUTO_FREE uint32_t *next_of = fl_alloc(count, sizeof(*next_of));
	for (size_t i = 0; i < count; i++)
		template_of_shape[i] = (uint32_t)fl_names_add(texts, shapes[i]);
	for (int round = 0, changed = true; changed && round < ROUNDS; round++) {
		fl_names next = {0};
		changed = mask_values(texts, &next, next_of);
		fl_names_free(texts);
		*texts = next;
		for (size_t i = 0; i < count; i++)
			template_of_shape[i] = next_of[template_of_shape[i]];
	}
}
