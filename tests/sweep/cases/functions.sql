-- The example of every function, so that a new one is swept as soon as it exists.

-- cases
SELECT CASE WHEN example LIKE 'SELECT %' THEN example ELSE 'SELECT ' || example END
FROM tarn_functions() WHERE example IS NOT NULL;
