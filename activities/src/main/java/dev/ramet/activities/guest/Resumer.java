package dev.ramet.activities.guest;

import dev.ramet.activities.catalog.Sandbox;

/** Resumes a paused sandbox on behalf of a call. Calls that read the sandbox in the same state share one resume. */
public interface Resumer {
    /** Returns once it has been resumed, or throws why not. */
    void resume(Sandbox paused);
}
