// SPDX-License-Identifier: MIT
import java.lang.reflect.Method;

/** Has FOP render the file args[0] once for each line on stdin, and answers with the nanoseconds. */
public class WarmFop {
	public static void main(String[] args) throws Exception {
		Method start = Class.forName("org.apache.fop.cli.Main").getMethod("startFOP", String[].class);
		String[] command = {"-q", args[0], "-pdf", args[1]};

		for (int next; (next = System.in.read()) >= 0;) {
			if (next != '\n')
				continue;
			long before = System.nanoTime();
			start.invoke(null, (Object) command);
			System.out.println(System.nanoTime() - before);
		}
	}
}
