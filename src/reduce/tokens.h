/* Any bytes as tokens, with brackets and markup tags paired up. No grammar is known, and nothing is refused. */
#pragma once

#include "faultline/base.h"

enum fl_token_kind {
	FL_TOKEN_OTHER, /* a word, a string, a comment, a sign, or a bracket with no partner */
	FL_TOKEN_BLANK,
	FL_TOKEN_NEWLINE,
	FL_TOKEN_OPEN,
	FL_TOKEN_CLOSE,
};

struct fl_token {
	uint32_t start; /* it ends where the next starts */
	uint32_t last;  /* the token that closes it; itself unless it opens */
	enum fl_token_kind kind;
};

/* One more token than the text has marks its end. */
typedef FL_VEC(struct fl_token) fl_tokens;

void fl_tokenise(fl_span text, fl_tokens *out);
