// SPDX-License-Identifier: MIT
#include "tools/patch/integrity.h"

/*
 * Functions that only FIPS builds have. OpenSSL 3, GnuTLS, libgcrypt and NSS are not here, because
 * they hash their files.
 */
static const char *const checkers[] = {
	"BORINGSSL_integrity_test", /* AWS-LC too */
	"FIPS_incore_fingerprint",  /* OpenSSL 1.0 */
	"SymCryptModuleVerifyIntegrity", "wolfCrypt_FIPS_first", "wolfCrypt_GetCoreHash_fips",
};

bool integrity_is_checked(struct binary *binary)
{
	size_t count;
	const struct symbol *symbols = binary_symbols(binary, &count);

	/* A copy that is linked into another library often has a prefix on all its names. */
	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; symbols[i].linkage && j < G_N_ELEMENTS(checkers); j++)
			if (g_str_has_suffix(symbols[i].linkage, checkers[j]))
				return true;
	return false;
}
