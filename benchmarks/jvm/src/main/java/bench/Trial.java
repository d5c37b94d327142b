package bench;

/** A peer with its rules compiled and its input in memory. Runs share no state. */
interface Trial {
    /** Does the work that is timed, and returns the number of matches. */
    long run();
}
