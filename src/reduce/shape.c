/* From tokens to nested lists. */
#include "shape.h"

#include "tokens.h"

struct builder {
	fl_span text;
	const struct fl_token *tokens;
	enum fl_grain grain;
	fl_shape *shape;
};

/* An item as tokens, before the lines indented under it are joined to it. */
struct piece {
	uint32_t first;
	uint32_t end;
	uint32_t indent;
	bool has_comma;
};
typedef FL_VEC(struct piece) pieces;

/* Where a list lies. */
struct level {
	unsigned depth;
	size_t nest;
};

static char byte_of(const struct builder *builder, uint32_t token)
{
	return builder->text.data[builder->tokens[token].start];
}

static bool is_space(const struct builder *builder, uint32_t token)
{
	return builder->tokens[token].kind == FL_TOKEN_BLANK || builder->tokens[token].kind == FL_TOKEN_NEWLINE;
}

static uint32_t skip_space(const struct builder *builder, uint32_t token, uint32_t end)
{
	while (token < end && is_space(builder, token))
		token++;
	return token;
}

/* The token after this one and all that it encloses. */
static uint32_t after(const struct builder *builder, uint32_t token)
{
	return builder->tokens[token].last + 1;
}

static struct fl_range range_of(const struct builder *builder, uint32_t first, uint32_t end)
{
	return (struct fl_range){builder->tokens[first].start, builder->tokens[end].start};
}

/* Commas part the items if there is no semicolon, and no line ends between two things without one. */
static bool is_comma_list(const struct builder *builder, uint32_t first, uint32_t end)
{
	bool has_comma = false, in_item = false, line_ended = false;
	for (uint32_t token = first; token < end; token = after(builder, token)) {
		char byte = byte_of(builder, token);
		if (is_space(builder, token)) {
			line_ended |= in_item && byte == '\n';
			continue;
		}
		if (byte == ';' || (line_ended && byte != ','))
			return false;
		has_comma |= byte == ',';
		in_item = byte != ',';
		line_ended = false;
	}
	return has_comma;
}

static void split_at_commas(const struct builder *builder, uint32_t first, uint32_t end, pieces *out)
{
	for (uint32_t token = first; token < end; token = after(builder, token))
		if (byte_of(builder, token) == ',') {
			FL_PUSH(*out, (struct piece){.first = first, .end = token + 1, .has_comma = true});
			first = token + 1;
		}
	if (skip_space(builder, first, end) < end)
		FL_PUSH(*out, (struct piece){.first = first, .end = end});
	else if (out->count)
		out->items[out->count - 1].has_comma = false; /* this list may end in a comma */
}

static void split_into_tokens(const struct builder *builder, uint32_t first, uint32_t end, pieces *out)
{
	for (uint32_t token = first, next; token < end; token = next) {
		next = after(builder, token);
		next += next < end && builder->tokens[next].kind == FL_TOKEN_BLANK;
		FL_PUSH(*out, (struct piece){.first = token, .end = next});
	}
}

/* A statement ends with a semicolon, a block or its line; but a block on the next line is still its own. */
static uint32_t statement_end(const struct builder *builder, uint32_t token, uint32_t end)
{
	while (token < end) {
		char byte = byte_of(builder, token);
		bool is_block = builder->tokens[token].kind == FL_TOKEN_OPEN && (byte == '{' || byte == '<');
		token = after(builder, token);
		uint32_t next = token + (token < end && builder->tokens[token].kind == FL_TOKEN_BLANK);
		char following = (char)(next < end ? byte_of(builder, next) : '\0');
		if (byte == ';' || (is_block && following != ';' && following != ','))
			return following == '\n' ? next + 1 : token;
		if (byte == '\n' && following != '{')
			return token;
	}
	return end;
}

static void split_into_statements(const struct builder *builder, uint32_t first, uint32_t end, pieces *out)
{
	for (uint32_t indent = 0, content; (content = skip_space(builder, first, end)) < end;) {
		uint32_t line = content - (content > 0 && builder->tokens[content - 1].kind == FL_TOKEN_BLANK);
		if (line == 0 || builder->tokens[line - 1].kind == FL_TOKEN_NEWLINE)
			indent = builder->tokens[content].start - builder->tokens[line].start;
		uint32_t next = statement_end(builder, content, end);
		FL_PUSH(*out, (struct piece){.first = first, .end = next, .indent = indent});
		first = next;
	}
}

static void add_contents(const struct builder *builder, uint32_t first, uint32_t end, struct level level);

static void add_brackets(const struct builder *builder, const struct piece *piece, struct fl_range item,
                         struct level level)
{
	for (uint32_t token = piece->first; token < piece->end; token = after(builder, token)) {
		uint32_t last = builder->tokens[token].last;
		if (last == token)
			continue;
		FL_PUSH(builder->shape->nests, (struct fl_nest){.item = {item.start, item.end - piece->has_comma},
		                                                .outer = range_of(builder, token, last + 1),
		                                                .inner = range_of(builder, token + 1, last),
		                                                .parent = level.nest});
		add_contents(builder, token + 1, last, (struct level){level.depth + 1, builder->shape->nests.count - 1});
	}
}

/* The first piece after `heading` that is not indented under it. */
static size_t block_end(const struct piece *all, size_t count, size_t heading)
{
	size_t next = heading + 1;
	while (next < count && all[next].indent > all[heading].indent)
		next++;
	return next;
}

static void add_list(const struct builder *builder, const struct piece *all, size_t count, struct level level)
{
	fl_shape *shape = builder->shape;
	if (!count || level.depth >= FL_SHAPE_DEPTH_LIMIT)
		return;
	size_t first = shape->items.count;
	for (size_t i = 0, next; i < count; i = next) {
		next = block_end(all, count, i);
		FL_PUSH(shape->items, (struct fl_item){range_of(builder, all[i].first, all[next - 1].end), all[i].has_comma});
	}
	FL_PUSH(shape->lists, (struct fl_item_list){first, shape->items.count - first, level.depth});
	for (size_t i = 0, next; i < count; i = next) {
		next = block_end(all, count, i);
		struct fl_range item = range_of(builder, all[i].first, all[next - 1].end);
		add_brackets(builder, &all[i], item, level);
		if (next == i + 1)
			continue;
		FL_PUSH(shape->nests, (struct fl_nest){.item = item,
		                                       .inner = range_of(builder, all[i + 1].first, all[next - 1].end),
		                                       .parent = level.nest,
		                                       .indent = all[i + 1].indent - all[i].indent});
		add_list(builder, all + i + 1, next - i - 1, (struct level){level.depth + 1, level.nest});
	}
}

static void add_contents(const struct builder *builder, uint32_t first, uint32_t end, struct level level)
{
	FL_AUTO_VEC pieces found = {0};
	if (builder->grain == FL_GRAIN_TOKENS)
		split_into_tokens(builder, first, end, &found);
	else if (is_comma_list(builder, first, end))
		split_at_commas(builder, first, end, &found);
	else
		split_into_statements(builder, first, end, &found);
	add_list(builder, found.items, found.count, level);
}

void fl_shape_of(fl_span text, enum fl_grain grain, fl_shape *out)
{
	FL_AUTO_VEC fl_tokens tokens = {0};
	fl_tokenise(text, &tokens);
	struct builder builder = {text, tokens.items, grain, out};
	add_contents(&builder, 0, (uint32_t)tokens.count - 1, (struct level){0, FL_NONE});
}

void fl_shape_free(fl_shape *shape)
{
	free(shape->items.items);
	free(shape->lists.items);
	free(shape->nests.items);
}
