// SPDX-License-Identifier: MIT
/* The page is fixed text around the figures, which are JSON that its script puts on the screen. */
#include "tools/html/html.h"
#include "tools/html/data.h"

#define EMBED(symbol, file)                                                            \
	__asm__(".pushsection .rodata\n" #symbol ": .incbin \"tools/html/" file "\"\n" \
		".byte 0\n.popsection");                                               \
	extern const char(symbol)[] __attribute__((visibility("hidden")))

EMBED(page_html, "page.html");
EMBED(page_css, "page.css");
EMBED(page_js, "page.js");
EMBED(flame_js, "flame.js");
EMBED(table_js, "table.js");
EMBED(detail_js, "detail.js");

/* Inside a script element only '<' means anything to HTML, and JSON has it only in strings. */
static ssize_t write_escaped(void *out, const char *text, size_t size)
{
	const char *end = text + size;

	while (text < end) {
		const char *next = memchr(text, '<', end - text) ?: end;

		fwrite(text, 1, next - text, out);
		if (next < end)
			fputs("\\u003c", out);
		text = next + (next < end);
	}
	return size;
}

void html_write(struct view *view, FILE *out)
{
	g_autofree char *script =
		g_strconcat(page_js, flame_js, table_js, detail_js, "start();\n", NULL);
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	FILE *escaped = fopencookie(out, "w", (cookie_io_functions_t){ .write = write_escaped });
	g_autofree char *hash = NULL;
	uint8_t digest[32];
	size_t size = sizeof(digest);

	/* The browser is told to run this script alone, and to fetch nothing. */
	g_checksum_update(checksum, (const uint8_t *)script, -1);
	g_checksum_get_digest(checksum, digest, &size);
	hash = g_base64_encode(digest, size);
	fprintf(out,
		"<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n<style>\n%s</style>\n%s"
		"<script type=\"application/json\" id=\"data\">",
		hash, page_css, page_html);
	html_write_data(view, escaped);
	fclose(escaped);
	fprintf(out, "</script>\n<script>%s</script>\n</html>\n", script);
}
