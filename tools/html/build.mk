# SPDX-License-Identifier: MIT
$(B)/tools/html/html.o: $(wildcard tools/html/*.js) tools/html/page.css tools/html/page.html
