"""Running on Spark what DuckDB would run, with the same result or a refusal."""
