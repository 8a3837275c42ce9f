"""The built-in tools, a module a category. Each imports its libraries when it runs."""
