// SPDX-License-Identifier: MIT
package percall;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;

/** Keeps the rewriter and its copy of ASM apart from the program, which may have its own. */
final class Loader extends ClassLoader {
	private final Map<String, byte[]> files = new HashMap<>();

	private Loader(byte[] jar) throws IOException {
		super(null);
		byte[] buffer = new byte[jar.length];
		try (ZipInputStream in = new ZipInputStream(new ByteArrayInputStream(jar))) {
			for (ZipEntry entry; (entry = in.getNextEntry()) != null;) {
				int size = 0;
				for (int got; (got = in.read(buffer, size, buffer.length - size)) > 0;)
					size += got;
				files.put(entry.getName(), Arrays.copyOf(buffer, size));
			}
		}
	}

	@Override
	protected Class<?> findClass(String name) throws ClassNotFoundException {
		byte[] bytes = files.get(name.replace('.', '/').concat(".class"));
		if (bytes == null)
			throw new ClassNotFoundException(name);
		return defineClass(name, bytes, 0, bytes.length);
	}

	/** Returns the rewriter's class. */
	static Class<?> start(byte[] jar, Class<?> probe) throws IOException, ClassNotFoundException {
		bind(probe);
		return new Loader(jar).loadClass("percall.rewrite.ClassRewriter");
	}

	/** HotSpot prints a warning unless the natives of java.lang are bound from a boot class. */
	private static native void bind(Class<?> probe);
}
