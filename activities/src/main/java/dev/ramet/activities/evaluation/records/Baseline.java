package dev.ramet.activities.evaluation.records;

import java.util.List;

/**
 * The git repositories of a capture, against which a candidate's diff is taken. It is stored as JSON.
 *
 * @param complete false if it lacks one that git could not read in this fork
 */
public record Baseline(List<Repository> repositories, boolean complete) {

    /**
     * One repository.
     *
     * @param tree the id of its files at the capture
     * @param committed whether the repository has that tree itself. If not, each fork has to write it.
     */
    public record Repository(String folder, String tree, boolean committed) {}

    public boolean servesEveryFork() {
        return complete && repositories.stream().allMatch(Repository::committed);
    }
}
