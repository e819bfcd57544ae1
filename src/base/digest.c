/* SHA-256, as FIPS 180-4 defines it. None of the libraries in use offers it in every supported version. */
#include <stdio.h>

#include "faultline/base/fs.h"

struct hasher {
	uint32_t state[8];
	unsigned char block[64];
	uint64_t size;
};

static const struct hasher initial = {
	.state = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19}};

static const uint32_t round_constants[64] = {
	0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
	0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
	0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
	0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
	0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
	0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
	0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
	0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

static uint32_t rotate(uint32_t word, unsigned bits)
{
	return word >> bits | word << (32 - bits);
}

static void compress(struct hasher *hasher)
{
	uint32_t w[64];
	for (size_t i = 0; i < 16; i++) {
		const unsigned char *bytes = hasher->block + i * 4;
		w[i] = (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
	}
	for (size_t i = 16; i < 64; i++)
		w[i] = w[i - 16] + (rotate(w[i - 15], 7) ^ rotate(w[i - 15], 18) ^ w[i - 15] >> 3) + w[i - 7] +
		       (rotate(w[i - 2], 17) ^ rotate(w[i - 2], 19) ^ w[i - 2] >> 10);

	uint32_t *s = hasher->state;
	uint32_t a = s[0], b = s[1], c = s[2], d = s[3], e = s[4], f = s[5], g = s[6], h = s[7];
	for (size_t i = 0; i < 64; i++) {
		uint32_t t1 =
			h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) + round_constants[i] + w[i];
		uint32_t t2 = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
		h = g, g = f, f = e, e = d + t1, d = c, c = b, b = a, a = t1 + t2;
	}
	s[0] += a, s[1] += b, s[2] += c, s[3] += d, s[4] += e, s[5] += f, s[6] += g, s[7] += h;
}

static void absorb(struct hasher *hasher, fl_span bytes)
{
	while (bytes.size) {
		size_t filled = hasher->size % sizeof hasher->block;
		size_t size = FL_MIN(bytes.size, sizeof hasher->block - filled);
		memcpy(hasher->block + filled, bytes.data, size);
		bytes = fl_span_from(bytes, size);
		if ((hasher->size += size) % sizeof hasher->block == 0)
			compress(hasher);
	}
}

static fl_digest finish(struct hasher *hasher)
{
	uint64_t bits = hasher->size * 8;
	absorb(hasher, FL_SPAN("\x80"));
	while (hasher->size % sizeof hasher->block != 56)
		absorb(hasher, FL_SPAN("\0"));
	for (int shift = 56; shift >= 0; shift -= 8)
		absorb(hasher, (fl_span){&(char){(char)(bits >> shift)}, 1});
	fl_digest digest;
	for (size_t i = 0; i < 8; i++)
		snprintf(digest.hex + i * 8, 9, "%08x", hasher->state[i]);
	return digest;
}

fl_digest fl_digest_of(fl_span bytes)
{
	struct hasher hasher = initial;
	absorb(&hasher, bytes);
	return finish(&hasher);
}

static fl_error *absorb_block(void *hasher, fl_span block)
{
	absorb(hasher, block);
	return NULL;
}

fl_error *fl_digest_file(const char *path, fl_digest *out)
{
	struct hasher hasher = initial;
	FL_TRY(fl_file_blocks(path, absorb_block, &hasher));
	*out = finish(&hasher);
	return NULL;
}
