package dev.ramet.api.access;

import dev.ramet.activities.audit.Actor;

/** The holder of a good credential: what they may do, and their name in the audit log. */
public record Identity(Caller caller, Actor actor) {}
