// SPDX-License-Identifier: MIT
import java.io.BufferedReader;
import java.io.InputStreamReader;

/** For each number on stdin, makes that many calls of step. Answers with the sum so far. */
public class Server {
	static long sum;

	static void step(int n) {
		sum += n % 7;
	}

	static void serve(int count) {
		for (int i = 0; i < count; i++)
			step(i);
	}

	public static void main(String[] args) throws Exception {
		BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
		for (String line; (line = in.readLine()) != null;) {
			serve(Integer.parseInt(line));
			System.out.println(sum);
		}
	}
}
