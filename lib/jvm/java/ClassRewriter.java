// SPDX-License-Identifier: MIT
package percall.rewrite;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassTooLargeException;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodTooLargeException;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.AnnotationNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Chooses the methods of a class that get probes. It runs while classes are being loaded, so it
 * keeps clear of lambdas and string concatenation, whose first use loads many more.
 */
final class ClassRewriter extends ClassVisitor {
	private static final int MAJOR_VERSION_AT = 7;
	private static final int HUGE_METHOD_BYTES = 8000;
	private static final int NO_PROBES = Opcodes.ACC_ABSTRACT | Opcodes.ACC_NATIVE | Opcodes.ACC_BRIDGE;

	private final boolean isSystem;
	private final Map<String, String> refused;
	private String owner;
	private String file;
	private boolean hasFrames;
	private boolean changed;

	private ClassRewriter(ClassWriter writer, boolean isSystem, Map<String, String> refused) {
		super(Opcodes.ASM9, writer);
		this.isSystem = isSystem;
		this.refused = refused;
	}

	private static native boolean wants(String name, String signature, boolean isSystem);

	private static native long site(String name, String signature, String file, int line);

	private static native void skip(String name, String signature, String reason);

	/** Returns the class with probes, or null to leave it as it is. */
	static byte[] rewrite(byte[] bytes, boolean isSystem) {
		// ASM refuses versions newer than itself. The agent has checked that nothing else is new.
		byte version = bytes[MAJOR_VERSION_AT];
		bytes[MAJOR_VERSION_AT] = (byte) Math.min(version, Opcodes.V17);
		ClassReader reader = new ClassReader(bytes);
		Map<String, String> refused = new HashMap<>();

		for (;;) {
			ClassWriter writer = new ClassWriter(reader, 0);
			ClassRewriter rewriter = new ClassRewriter(writer, isSystem, refused);
			try {
				reader.accept(rewriter, ClassReader.EXPAND_FRAMES);
				if (!rewriter.changed)
					return null;
				byte[] result = writer.toByteArray();
				if (refuseHuge(reader, result, refused))
					continue;
				result[MAJOR_VERSION_AT] = version;
				return result;
			} catch (MethodTooLargeException e) {
				if (refused.put(e.getMethodName().concat(e.getDescriptor()),
						"probes would take it past 64 KiB of bytecode") != null)
					throw e;
			} catch (ClassTooLargeException e) {
				skip(rewriter.nameOf("*"), "", "probes would overfill its class's constant pool");
				return null;
			}
		}
	}

	/** HotSpot never compiles a huge method. Returns whether probes have made one so. */
	private static boolean refuseHuge(ClassReader before, byte[] after, Map<String, String> refused) {
		if (after.length <= HUGE_METHOD_BYTES)
			return false;
		Map<String, Integer> oldSizes = codeSizes(before);
		int known = refused.size();
		for (Map.Entry<String, Integer> method : codeSizes(new ClassReader(after)).entrySet()) {
			if (method.getValue() > HUGE_METHOD_BYTES && oldSizes.get(method.getKey()) <= HUGE_METHOD_BYTES)
				refused.put(method.getKey(), "probes would make it too large for the JIT compilers");
		}
		return refused.size() > known;
	}

	/** Goes through the class file's fields and methods (JVMS 4.1), since ASM keeps sizes to itself. */
	private static Map<String, Integer> codeSizes(ClassReader in) {
		Map<String, Integer> sizes = new HashMap<>();
		char[] buffer = new char[in.getMaxStringLength()];
		int at = in.header + 8 + 2 * in.readUnsignedShort(in.header + 6);

		for (int table = 0; table < 2; table++) {
			int members = in.readUnsignedShort(at);
			for (at += 2; members > 0; members--) {
				int member = at;
				int attributes = in.readUnsignedShort(at + 6);
				for (at += 8; attributes > 0; attributes--, at += 6 + in.readInt(at + 2)) {
					if (in.readUTF8(at, buffer).equals("Code"))
						sizes.put(in.readUTF8(member + 2, buffer).concat(in.readUTF8(member + 4, buffer)),
							in.readInt(at + 10));
				}
			}
		}
		return sizes;
	}

	private String nameOf(String method) {
		return owner.replace('/', '.').concat(".").concat(method);
	}

	@Override
	public void visit(int version, int access, String name, String signature, String parent, String[] interfaces) {
		owner = name;
		hasFrames = (version & 0xffff) > Opcodes.V1_6;
		super.visit(version, access, name, signature, parent, interfaces);
	}

	@Override
	public void visitSource(String source, String debug) {
		file = source;
		super.visitSource(source, debug);
	}

	@Override
	public MethodVisitor visitMethod(int access, String name, String descriptor, String signature, String[] thrown) {
		final MethodVisitor out = super.visitMethod(access, name, descriptor, signature, thrown);
		final String fullName = nameOf(name);

		if ((access & NO_PROBES) != 0 || owner.contains("$$Lambda") || !wants(fullName, descriptor, isSystem))
			return out;
		return new MethodNode(Opcodes.ASM9, access, name, descriptor, signature, thrown) {
			@Override
			public void visitEnd() {
				String reason = reasonToSkip(this);
				long site = reason == null ? site(fullName, desc, file, firstLine(this)) : 0;
				if (reason != null)
					skip(fullName, desc, reason);
				if (site != 0) {
					new MethodRewriter(owner, this, hasFrames).addProbes(site);
					changed = true;
				}
				accept(out);
			}
		};
	}

	private String reasonToSkip(MethodNode method) {
		if (method.name.equals("finalize") && method.desc.equals("()V") && isEmpty(method))
			return "a finalizer that is not empty would keep objects alive for longer";
		if (isSystem && (owner.equals("java/lang/Object") || isSpecial(method.visibleAnnotations)))
			return "the VM treats it specially, or has its own code for it";
		if (method.maxLocals > 0xffff - 2 || method.maxStack > 0xffff - 4)
			return "it has no room for another local variable";
		return refused.get(method.name.concat(method.desc));
	}

	private static boolean isSpecial(List<AnnotationNode> annotations) {
		if (annotations == null)
			return false;
		for (AnnotationNode annotation : annotations) {
			String type = annotation.desc;
			if (type.endsWith("IntrinsicCandidate;") || type.endsWith("/ChangesCurrentThread;")
					|| type.contains("/Jvmti") || type.endsWith("/Hidden;"))
				return true;
		}
		return false;
	}

	private static boolean isEmpty(MethodNode method) {
		AbstractInsnNode first = MethodRewriter.instructionAt(method.instructions.getFirst());
		return first.getOpcode() == Opcodes.RETURN;
	}

	private static int firstLine(MethodNode method) {
		for (AbstractInsnNode node = method.instructions.getFirst(); node != null; node = node.getNext()) {
			if (node instanceof LineNumberNode)
				return ((LineNumberNode) node).line;
		}
		return 0;
	}
}
