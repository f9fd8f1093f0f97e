package dev.ramet.api.rest;

import java.util.Set;

/** One capability's Jersey resources under /v1. */
public record RestResources(Set<Class<?>> classes) {}
