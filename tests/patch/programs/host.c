// SPDX-License-Identifier: MIT
/*
 * Calls its linked library, then loads, runs and unloads each one named. "fork" goes on in a child.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int linked_work(int x);

static __attribute__((noinline)) int forward(int x)
{
	return linked_work(x);
}

int main(int argc, char **argv)
{
	for (int i = 0; i < 20; i++)
		printf("%d\n", forward(i));
	for (int i = 1; i < argc; i++) {
		void *plugin;
		int status;

		fflush(stdout);
		if (!strcmp(argv[i], "fork")) {
			if (fork())
				return wait(&status) < 0 || status;
			continue;
		}
		plugin = dlopen(argv[i], RTLD_LAZY);
		if (!plugin)
			return puts(dlerror());
		printf("%d\n", ((int (*)(int))dlsym(plugin, "run"))(100));
		dlclose(plugin);
	}
	return 0;
}
