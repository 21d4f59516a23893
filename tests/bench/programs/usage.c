// SPDX-License-Identifier: MIT
/* usage FILE COMMAND...: runs the command, and adds a line with its CPU seconds to the file. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct rusage used;
	pid_t child = argc > 2 ? fork() : -1;
	FILE *file;
	int status;

	if (!child) {
		execvp(argv[2], argv + 2);
		_exit(127);
	}
	if (child < 0 || wait4(child, &status, 0, &used) < 0)
		return 126;
	file = fopen(argv[1], "a");
	if (!file)
		return 126;
	fprintf(file, "%f\n",
		used.ru_utime.tv_sec + used.ru_stime.tv_sec +
			(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6);
	return fclose(file) || status;
}
