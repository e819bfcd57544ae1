/* The shape of a trace: the order of its links, the frames that they share, and folded recursion. Nothing recurses. */
#include "scanner.h"

enum {
	/* Shared frames are restored for this many links at each end of a trace, which keeps a deep one linear. */
	RESTORED_LINKS = 32,
	/* And this many for each: as many as the JVM records by default. */
	RESTORED_FRAMES = 1024,
	LONGEST_CYCLE = 64,
};

struct family {
	size_t last_child, previous_sibling;
	size_t next_in_chain; /* its first member, else its cause */
};

static bool leads_on(enum fl_relation relation)
{
	return relation == FL_LINK_CAUSE || relation == FL_LINK_CONTEXT || relation == FL_LINK_MEMBER;
}

/* Returns the outermost link. */
static size_t find_families(const struct draft *draft, struct family *families)
{
	const struct draft_link *links = draft->links.items;
	size_t outermost = FL_NONE;
	for (size_t i = 0; i < draft->links.count; i++)
		families[i] = (struct family){FL_NONE, FL_NONE, FL_NONE};
	for (size_t i = 0; i < draft->links.count; i++) {
		if (links[i].parent == FL_NONE) {
			outermost = i;
			continue;
		}
		struct family *parent = &families[links[i].parent];
		families[i].previous_sibling = parent->last_child;
		parent->last_child = i;
		size_t rival = parent->next_in_chain;
		bool wins =
			rival == FL_NONE || (links[i].relation == FL_LINK_MEMBER && links[rival].relation != FL_LINK_MEMBER);
		if (leads_on(links[i].relation) && wins)
			parent->next_in_chain = i;
	}
	return outermost;
}

void order_links(const struct draft *draft, link_order *out)
{
	FL_AUTO_FREE struct family *families = fl_alloc(draft->links.count, sizeof(*families));
	FL_AUTO_VEC link_order waiting = {0};
	size_t outermost = find_families(draft, families);
	if (outermost != FL_NONE)
		FL_PUSH(waiting, (struct ordered_link){outermost, 0, false});
	while (waiting.count) {
		struct ordered_link next = waiting.items[--waiting.count];
		const struct family *family = &families[next.link];
		FL_PUSH(*out, next);
		if (family->next_in_chain != FL_NONE)
			FL_PUSH(waiting, (struct ordered_link){family->next_in_chain, next.depth, false});
		for (size_t child = family->last_child; child != FL_NONE; child = families[child].previous_sibling)
			if (child != family->next_in_chain)
				FL_PUSH(waiting, (struct ordered_link){child, next.depth + 1, true});
	}
}

/* Counted from the outermost frame, a link has its own frames above `shared`, and its parent's below. */
static void restore(struct draft *draft, size_t index)
{
	struct draft_link *link = &draft->links.items[index];
	size_t room = RESTORED_FRAMES;
	for (size_t at = link->parent; room && link->shared && at != FL_NONE; at = draft->links.items[at].parent) {
		const struct draft_link *outer = &draft->links.items[at];
		if (link->shared <= outer->shared)
			continue;
		size_t wanted = link->shared - outer->shared;
		size_t known = FL_MIN(wanted, outer->frames.count);
		size_t restored = FL_MIN(known, room);
		for (size_t i = 0; i < restored; i++)
			FL_PUSH(link->frames, outer->frames.items[outer->frames.count - known + i]);
		room -= restored;
		link->omitted += wanted - restored;
		link->shared = outer->shared;
	}
}

void restore_shared_frames(struct draft *draft, const link_order *order)
{
	for (size_t i = 0; i < order->count; i++)
		if (i < RESTORED_LINKS || i + RESTORED_LINKS >= order->count)
			restore(draft, order->items[i].link);
}

static bool same_call(const struct fl_frame *a, const struct fl_frame *b)
{
	return a->line == b->line && a->file == b->file && a->function == b->function;
}

static size_t fold_repeats(struct fl_frame *frames, size_t count)
{
	size_t kept = 0;
	for (size_t i = 0; i < count; i++) {
		struct fl_frame *last = kept ? &frames[kept - 1] : NULL;
		if (last && same_call(last, &frames[i]))
			last->repeats = (uint32_t)FL_MIN((uint64_t)last->repeats + frames[i].repeats, INT32_MAX);
		else
			frames[kept++] = frames[i];
	}
	return kept;
}

/* How many times the `length` frames at the start follow one another. */
static size_t count_turns(const struct fl_frame *frames, size_t count, size_t length)
{
	size_t same = length;
	while (same < count && same_call(&frames[same], &frames[same - length]) &&
	       frames[same].repeats == frames[same - length].repeats)
		same++;
	return same / length;
}

size_t fold_frames(struct fl_frame *frames, size_t count)
{
	count = fold_repeats(frames, count);
	size_t kept = 0;
	for (size_t at = 0; at < count;) {
		size_t length = 1, turns = 1;
		for (size_t tried = 2; turns == 1 && tried <= FL_MIN(LONGEST_CYCLE, (count - at) / 2); tried++)
			if ((turns = count_turns(frames + at, count - at, tried)) > 1)
				length = tried;
		for (size_t i = 0; i < length; i++) {
			struct fl_frame frame = frames[at + i];
			frame.repeats = (uint32_t)FL_MIN((uint64_t)frame.repeats * turns, INT32_MAX);
			frame.cycle = !i && turns > 1 ? (uint32_t)length : 0;
			frame.turns = frame.cycle ? (uint32_t)turns : 0;
			frames[kept++] = frame;
		}
		at += length * turns;
	}
	return kept;
}
