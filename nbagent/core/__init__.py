"""Tools, rules, the call pipeline and the loop. Knows nothing of IPython, llama.cpp or DuckDB."""
