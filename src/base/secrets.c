/* Recognising likely secrets. */
#include "faultline/base/secrets.h"

#include <ctype.h>

#include "faultline/base/pattern.h"

#define SECRET_WORD \
	"(?i:passw(?:or)?d|passphrase|secret|token|credentials?|(?:api|access|private|signing|secret|account)[_-]?key|authorization|cookie)"
#define BARE_VALUE "[^\\s\"'&,;()<>\\[\\]{}\\\\]"

/* In each alternative, \K starts the part that is masked. */
static const fl_pattern *secret_pattern(void)
{
	return FL_PATTERN(
		"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----\\K(?:[^-]++|-(?!----END))++"
		"|://[^\\s/:@]{0,200}+:\\K[^\\s/]{1,500}(?=@)"
		"|\\b(?:Bearer|Basic(?= \\S*[=0-9])) \\K[\\w.~+/=-]{12,}+"
		"|\\b(?:gh[pousr]_\\w{30,}+|github_pat_\\w{30,}+|glpat-[\\w-]{20,}+|xox[abeprs]-[\\w-]{10,}+|npm_\\w{30,}+"
		"|pypi-[\\w-]{40,}+|hf_\\w{30,}+|sk-[\\w-]{20,}+|[rs]k_(?:live|test)_\\w{10,}+|AIza[\\w-]{35}"
		"|A[KS]IA[0-9A-Z]{16}\\b|eyJ[\\w-]{8,4000}+\\.[\\w-]{8,}+\\.[\\w-]*+)"
		"|hooks\\.slack\\.com/services/\\K[\\w/]++"
		"|--[\\w-]{0,30}" SECRET_WORD " \\K(?!-)" BARE_VALUE "++"
		"|" SECRET_WORD "\\\\?[\"']? ?(?::|=>?) ?(?:b?\\\\?\"\\K[^\"\\\\\\n]++|b?'\\K[^'\\n]++)"
		"|" SECRET_WORD "(?:=|\"?: ?(?=\\S*\\d)|(?<=word|secret|key): ?)\\K(?!=|Bearer |Basic )" BARE_VALUE
		"++(?!\\()");
}

void fl_buf_add_masked(fl_buf *buf, fl_span text)
{
	for (fl_span secret; fl_pattern_match(secret_pattern(), text, &secret, 1) && secret.size;) {
		size_t start = (size_t)(secret.data - text.data);
		fl_buf_add(buf, fl_span_head(text, start));
		fl_buf_puts(buf, FL_MASK);
		text = fl_span_from(text, start + secret.size);
	}
	fl_buf_add(buf, text);
}

bool fl_is_secret_name(fl_span name)
{
	return fl_pattern_match(
		FL_PATTERN(SECRET_WORD
	               "(?![a-z])(?<!TOKEN(?=[A-Z]))|(?i:(?:^|_)(?:key|pass|auth|pat|dsn|salt|webhook)(?:$|_)|_pwd$)"),
		name, NULL, 0);
}

/* Words and paths change between lower case, upper case and digits far less often than random text does. */
static bool looks_random(fl_span word)
{
	size_t changes = 0;
	for (size_t i = 1; i < word.size; i++) {
		int a = (unsigned char)word.data[i - 1], b = (unsigned char)word.data[i];
		changes += isalnum(a) && isalnum(b) && (!isdigit(a) != !isdigit(b) || !isupper(a) != !isupper(b));
	}
	return changes * 4 > word.size;
}

bool fl_is_secret_value(fl_span value)
{
	return fl_pattern_match(secret_pattern(), value, NULL, 0) ||
	       fl_pattern_match(FL_PATTERN("://[^\\s/@]{16,}+@"), value, NULL, 0) ||
	       (fl_pattern_match(FL_PATTERN("^[\\w+=-][\\w+/=.-]{19,}$"), value, NULL, 0) && looks_random(value));
}
