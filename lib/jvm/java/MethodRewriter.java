// SPDX-License-Identifier: MIT
package percall.rewrite;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.commons.AnalyzerAdapter;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TryCatchBlockNode;
import org.objectweb.asm.tree.VarInsnNode;

/**
 * Turns a method into this, with caught(place) at the start of its own exception handlers:
 *
 * <pre>
 * long place = enter(site);
 * try { ... } finally { exit(place); }
 * </pre>
 *
 * No handler may cover a constructor's call of super() or this(). It is announced instead, so that
 * the callee, if it ends by an exception, closes both.
 *
 * The stack map frames are extended and never computed, which would take loading other classes.
 */
final class MethodRewriter {
	private static final String PROBE = "java/lang/PercallProbe";

	/** The verifier wants a handler for each state of "this", and none over super() itself. */
	private enum Region { ORDINARY, BEFORE_SUPER, UNCOVERED }

	private final String owner;
	private final MethodNode method;
	private final InsnList code;
	private final boolean hasFrames;
	private final int place;
	private final LabelNode[] handlers = new LabelNode[Region.values().length];

	MethodRewriter(String owner, MethodNode method, boolean hasFrames) {
		this.owner = owner;
		this.method = method;
		this.code = method.instructions;
		this.hasFrames = hasFrames;
		this.place = method.maxLocals;
	}

	/** The first real instruction from that node on, past labels, lines and frames. */
	static AbstractInsnNode instructionAt(AbstractInsnNode node) {
		while (node.getOpcode() < 0)
			node = node.getNext();
		return node;
	}

	void addProbes(long site) {
		List<AbstractInsnNode> catches = catchStarts();
		AbstractInsnNode[] nodes = code.toArray();

		cover(nodes);
		for (AbstractInsnNode start : catches)
			code.insertBefore(start, probe("caught"));
		for (AbstractInsnNode node : nodes) {
			if (node.getOpcode() >= Opcodes.IRETURN && node.getOpcode() <= Opcodes.RETURN)
				code.insertBefore(node, probe("exit"));
			else if (node instanceof FrameNode)
				((FrameNode) node).local = withPlace(((FrameNode) node).local);
		}
		addHandler(Region.ORDINARY);
		addHandler(Region.BEFORE_SUPER);

		code.insert(new VarInsnNode(Opcodes.LSTORE, place));
		if (method.name.equals("<init>"))
			code.insert(call("construct", "J", new LdcInsnNode(site), constructorNumber(owner, method.desc)));
		else
			code.insert(call("enter", "J", new LdcInsnNode(site), null));
		method.maxLocals += 2;
		method.maxStack = Math.max(method.maxStack, 1) + 4;
	}

	private static LdcInsnNode constructorNumber(String owner, String descriptor) {
		return new LdcInsnNode(owner.concat(descriptor).hashCode());
	}

	/** A call of a probe, whose arguments are a long, perhaps a constructor's number, and null. */
	private static InsnList call(String name, String result, AbstractInsnNode first, LdcInsnNode number) {
		String arguments = number == null ? "(JLjava/lang/Object;)" : "(JILjava/lang/Object;)";
		InsnList call = new InsnList();

		call.add(first);
		if (number != null)
			call.add(number);
		call.add(new InsnNode(Opcodes.ACONST_NULL));
		call.add(new MethodInsnNode(Opcodes.INVOKESTATIC, PROBE, name, arguments.concat(result), false));
		return call;
	}

	private InsnList probe(String name) {
		return call(name, "V", new VarInsnNode(Opcodes.LLOAD, place), null);
	}

	private void announce(MethodInsnNode callee) {
		if (!callee.owner.equals("java/lang/Object"))
			code.insertBefore(callee, call("delegate", "V", new VarInsnNode(Opcodes.LLOAD, place),
				constructorNumber(callee.owner, callee.desc)));
	}

	/**
	 * Leaves out handlers that cover themselves, as those of "synchronized" do: a call there stops
	 * C1 from compiling the method, and would loop for ever on a full stack. Frames name an object
	 * that is not initialised yet by the label of its "new", so nothing may come between those.
	 */
	private List<AbstractInsnNode> catchStarts() {
		Set<LabelNode> left = new HashSet<>();
		List<AbstractInsnNode> starts = new ArrayList<>();

		for (TryCatchBlockNode block : method.tryCatchBlocks) {
			int at = code.indexOf(block.handler);
			if (at >= code.indexOf(block.start) && at < code.indexOf(block.end))
				left.add(block.handler);
		}
		for (TryCatchBlockNode block : method.tryCatchBlocks) {
			AbstractInsnNode start = instructionAt(block.handler);
			if (left.add(block.handler) && start.getOpcode() != Opcodes.NEW)
				starts.add(start);
		}
		return starts;
	}

	/** Puts the code under handlers that come after all its own. */
	private void cover(AbstractInsnNode[] nodes) {
		AnalyzerAdapter state = null;
		Region current = Region.UNCOVERED;
		LabelNode start = null;

		if (hasFrames && method.name.equals("<init>"))
			state = new AnalyzerAdapter(owner, method.access, method.name, method.desc, null);
		for (AbstractInsnNode node : nodes) {
			Region region = node.getOpcode() < 0 ? current : regionOf(node, state);
			if (state != null && delegates(node, state))
				announce((MethodInsnNode) node);
			if (region != current) {
				LabelNode border = new LabelNode();
				code.insertBefore(node, border);
				addRange(current, start, border);
				start = border;
				current = region;
			}
			if (state != null)
				node.accept(state);
		}
		LabelNode end = new LabelNode();
		code.add(end);
		addRange(current, start, end);
	}

	private static boolean delegates(AbstractInsnNode node, AnalyzerAdapter state) {
		if (node.getOpcode() != Opcodes.INVOKESPECIAL || state.stack == null)
			return false;
		int arguments = Type.getArgumentsAndReturnSizes(((MethodInsnNode) node).desc) >> 2;
		return state.stack.get(state.stack.size() - arguments) == Opcodes.UNINITIALIZED_THIS;
	}

	private static Region regionOf(AbstractInsnNode node, AnalyzerAdapter state) {
		if (state == null)
			return Region.ORDINARY;
		if (state.locals == null)
			return Region.UNCOVERED;
		if (!state.locals.contains(Opcodes.UNINITIALIZED_THIS) && !state.stack.contains(Opcodes.UNINITIALIZED_THIS))
			return Region.ORDINARY;
		if (delegates(node, state))
			return Region.UNCOVERED;
		boolean storesThis = node instanceof VarInsnNode && ((VarInsnNode) node).var == 0
				&& node.getOpcode() != Opcodes.ALOAD;
		return state.locals.indexOf(Opcodes.UNINITIALIZED_THIS) == 0 && !storesThis
				? Region.BEFORE_SUPER : Region.UNCOVERED;
	}

	private void addRange(Region region, LabelNode start, LabelNode end) {
		if (region == Region.UNCOVERED)
			return;
		if (handlers[region.ordinal()] == null)
			handlers[region.ordinal()] = new LabelNode();
		method.tryCatchBlocks.add(new TryCatchBlockNode(start, end, handlers[region.ordinal()], null));
	}

	private void addHandler(Region region) {
		if (handlers[region.ordinal()] == null)
			return;
		List<Object> locals = new ArrayList<>();
		if (region == Region.BEFORE_SUPER)
			locals.add(Opcodes.UNINITIALIZED_THIS);
		Object[] all = withPlace(locals).toArray();

		code.add(handlers[region.ordinal()]);
		if (hasFrames)
			code.add(new FrameNode(Opcodes.F_NEW, all.length, all, 1, new Object[] {"java/lang/Throwable"}));
		code.add(probe("thrown"));
		code.add(new InsnNode(Opcodes.ATHROW));
	}

	private List<Object> withPlace(List<Object> locals) {
		List<Object> result = new ArrayList<>(locals);
		int slots = 0;

		for (Object type : locals)
			slots += type == Opcodes.LONG || type == Opcodes.DOUBLE ? 2 : 1;
		for (; slots < place; slots++)
			result.add(Opcodes.TOP);
		result.add(Opcodes.LONG);
		return result;
	}
}
