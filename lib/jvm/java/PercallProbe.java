// SPDX-License-Identifier: MIT
package java.lang;

/**
 * What rewritten methods call. It is in java.lang because every class loader and every module can
 * see that package, including those that hide all others.
 *
 * The last argument is always null. For a native that takes only numbers, HotSpot up to JDK 15
 * opens the library again to look for a faster variant, and prints a warning if the file is gone.
 */
public final class PercallProbe {
	private PercallProbe() {
	}

	/** Opens a call, and returns its place among the thread's open calls. */
	public static native long enter(long site, Object none);

	/** Closes the call at that place, and any above it. */
	public static native void exit(long place, Object none);

	/** The call at that place ends by an exception. */
	public static native void thrown(long place, Object none);

	/** The constructor at that place now calls super() or this(), which the number stands for. */
	public static native void delegate(long place, int constructor, Object none);

	/** Opens a call of the constructor that the number stands for. */
	public static native long construct(long site, int constructor, Object none);

	/** The call at that place has caught an exception: closes any above it. */
	public static native void caught(long place, Object none);
}
