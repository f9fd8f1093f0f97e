-- The writers' lock, so that no replica that is still serving writes in the middle of a migration.
SELECT pg_advisory_xact_lock(1918987621, 1);
