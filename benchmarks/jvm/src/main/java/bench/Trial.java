package bench;

/** A peer with its rules compiled and its input in memory. Runs share no state. */
interface Trial {
    /** The number of matches, and the sum of one of their fields if the trial has one. */
    record Found(long matches, long total) {}

    /** Makes anew, off the clock, the input that a run changes. */
    default void prepare() throws Exception {}

    /** Does the work that is timed. */
    Found run() throws Exception;
}
