package dev.ramet.activities.catalog;

/** A place in a listing that is ordered by age, and then by id. */
public record Position(long createdAtMillis, String id) {}
