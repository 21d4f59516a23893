// SPDX-License-Identifier: MIT
/* serve PORT URL FILE: a debuginfod server with one file. The real one cannot keep to loopback. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int listener = socket(AF_INET, SOCK_STREAM, 0), file, client;
	struct stat status;

	if (argc != 4)
		return 2;
	address.sin_port = htons(strtol(argv[1], NULL, 10));
	file = open(argv[3], O_RDONLY);
	if (fstat(file, &status) || bind(listener, (struct sockaddr *)&address, sizeof(address)) ||
	    listen(listener, 4))
		return 1;
	dprintf(STDOUT_FILENO, "listening\n");

	while ((client = accept(listener, NULL, NULL)) >= 0) {
		char request[4096] = "";
		off_t size =
			read(client, request, sizeof(request) - 1) > 0 && strstr(request, argv[2])
				? status.st_size
				: 0;

		dprintf(client, "HTTP/1.0 %s\r\nContent-Length: %ld\r\n\r\n",
			size ? "200 OK" : "404 Not Found", (long)size);
		sendfile(client, file, &(off_t){ 0 }, size);
		close(client);
	}
	return 1;
}
