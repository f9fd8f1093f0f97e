-- Text sorts by its bytes, as in SQLite, whatever the database's locale is. No update of a locale can then spoil an index.
DO $$
DECLARE
    change TEXT;
BEGIN
    FOR change IN
        SELECT format('ALTER TABLE %I ', relname)
               || string_agg(format('ALTER COLUMN %I TYPE TEXT COLLATE "C"', attname), ', ')
        FROM pg_class
        JOIN pg_namespace ON pg_namespace.oid = relnamespace
        JOIN pg_attribute ON attrelid = pg_class.oid
        JOIN pg_collation ON pg_collation.oid = attcollation
        WHERE nspname = current_schema() AND relkind = 'r' AND atttypid = 'text'::regtype AND collname = 'default'
        GROUP BY relname
    LOOP
        EXECUTE change;
    END LOOP;
END
$$;
