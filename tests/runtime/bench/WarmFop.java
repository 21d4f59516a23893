// SPDX-License-Identifier: MIT
import java.io.File;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import org.apache.fop.apps.FopFactory;
import org.apache.fop.apps.MimeConstants;
import org.apache.fop.cli.InputHandler;

/** Has FOP render the file args[0] for each line on stdin. Answers with wall and CPU nanoseconds. */
public class WarmFop {
	public static void main(String[] args) throws Exception {
		File book = new File(args[0]);
		FopFactory factory = FopFactory.newInstance(book.toURI());
		ThreadMXBean threads = ManagementFactory.getThreadMXBean();

		while (System.in.read() == '\n') {
			long wall = System.nanoTime();
			long cpu = threads.getCurrentThreadCpuTime();
			new InputHandler(book).renderTo(factory.newFOUserAgent(), MimeConstants.MIME_PDF,
				OutputStream.nullOutputStream());
			System.out.println((System.nanoTime() - wall) + " " + (threads.getCurrentThreadCpuTime() - cpu));
		}
	}
}
