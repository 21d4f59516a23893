// SPDX-License-Identifier: MIT
import java.io.File;
import java.io.OutputStream;
import org.apache.fop.apps.FopFactory;
import org.apache.fop.apps.MimeConstants;
import org.apache.fop.cli.InputHandler;

/** Has FOP render the file args[0] once for each line on stdin, and answers with the nanoseconds. */
public class WarmFop {
	public static void main(String[] args) throws Exception {
		File book = new File(args[0]);
		FopFactory factory = FopFactory.newInstance(book.toURI());

		while (System.in.read() == '\n') {
			long before = System.nanoTime();
			new InputHandler(book).renderTo(factory.newFOUserAgent(), MimeConstants.MIME_PDF,
				OutputStream.nullOutputStream());
			System.out.println(System.nanoTime() - before);
		}
	}
}
